"""/metrics, /healthz, /readyz and the log as JSON."""

import datetime
import re
import shutil
import subprocess

import lab
import pytest
from api_client import HOT, PASSWORDS, Site
from harness import strict_json

NAME = r"[a-z_][a-z0-9_]*"
LABEL = rf'{NAME}="(?:[^"\\\n]|\\["\\n])*"'
SAMPLE = re.compile(rf"groundgate_({NAME})(\{{{LABEL}(?:,{LABEL})*\}})? (\S+)")
SUFFIXES = {"counter": [""], "gauge": [""], "histogram": ["_bucket", "_sum", "_count"]}


def parse(text):
    """Checks Prometheus's text format and its rules for names, and gives the samples without their prefix."""
    assert text.startswith("# HELP ") and text.endswith("\n")
    samples, families = {}, set()
    for family in text.split("# HELP ")[1:]:
        description, declaration, *lines = family.splitlines()
        name, kind = re.fullmatch(rf"# TYPE groundgate_({NAME}) (\w+)", declaration).groups()
        assert re.fullmatch(rf"groundgate_{name} \S.*", description) and name not in families
        assert name.endswith("_total") == (kind == "counter")
        families.add(name)
        for line in lines:
            own_name, labels, value = SAMPLE.fullmatch(line).groups("")
            assert own_name in [name + suffix for suffix in SUFFIXES[kind]] and own_name + labels not in samples
            samples[own_name + labels] = float(value)
        if kind == "histogram":
            buckets = [count for key, count in samples.items() if key.startswith(f"{name}_bucket")]
            assert buckets == sorted(buckets) and samples[f'{name}_bucket{{le="+Inf"}}'] == samples[f"{name}_count"]
    return samples


@pytest.fixture
def busy(bench, redis):
    """It has had three packets, one of them unknown, and two commands, one of them refused."""
    port = bench.new_port()
    site = Site(bench, redis, more=f"ROUTER TOOLS tcpip_server_interface.rb {port} {port} 10 nil BURST\nMAP_TARGET LAB")
    site.deliver(HOT + "037f00", 2)
    redis.values("HK", 1)
    site.api.call("cmd", "LAB HEAT")
    site.api.refusal("cmd", "LAB HEAT with WATTS 101")
    site.deliver(lab.numbered([1]))
    return site


def test_the_metrics_count_what_happened(busy):
    samples = parse(busy.api.fetch("/metrics")[1])
    expected = {
        'link_up{link="LAB_INT"}': 1,
        'link_received_packets_total{link="LAB_INT"}': 3,
        'link_received_bytes_total{link="LAB_INT"}': 14,
        'link_sent_packets_total{link="LAB_INT"}': 1,
        'link_sent_bytes_total{link="LAB_INT"}': 4,
        'link_received_packets_total{link="TOOLS"}': 0,
        'link_losses_total{link="LAB_INT",reason="unknown"}': 1,
        'commands_total{outcome="written"}': 1,
        'commands_total{outcome="refused"}': 1,
        'commands_total{outcome="uncertain"}': 0,
        "command_duration_seconds_count": 1,
        "items_out_of_limits": 1,
        "redis_up": 1,
    }
    assert {key: samples[key] for key in expected} == expected
    assert samples["published_packets_total"] + samples["backlog_packets"] >= 4
    assert samples["publish_duration_seconds_count"] > 0 and samples["journal_bytes"] > 0


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")
def test_promtool_finds_nothing_wrong(busy):
    text = busy.api.fetch("/metrics")[1]
    done = subprocess.run(["promtool", "check", "metrics"], input=text, text=True, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_without_redis_it_is_healthy_but_not_ready_and_shows_its_backlog(bench):
    site = Site(bench, bench.new_redis())
    site.deliver(HOT)
    assert site.api.fetch("/healthz") == site.api.fetch("/readyz") == site.api.fetch("/openc3-api/ping") == (200, "OK")
    live = site.new_live().subscribe(packets=["LAB NUMBERED"])
    site.redis.values("HK", 1)
    site.redis.process.kill()
    site.gateway.wait_for("trying again")
    site.instrument.send(lab.numbered([1]))
    live.receive()
    assert (site.api.fetch("/healthz"), site.api.fetch("/readyz")) == ((200, "OK"), (503, "Redis is not connected"))
    samples = parse(site.api.fetch("/metrics")[1])
    assert (
        samples["redis_up"] == 0
        and min(samples[key] for key in ("backlog_packets", "backlog_lag_seconds", "redis_faults_total")) > 0
    )
    site.redis.start()
    site.gateway.wait_for("connected to Redis again")
    site.redis.values("NUMBERED", 1)
    assert site.api.fetch("/readyz") == (200, "OK")


def test_probes_need_no_password_and_metrics_take_either(bench, redis):
    site = Site(bench, redis, variables=PASSWORDS)
    site.deliver(HOT)
    api = site.new_api()
    assert [api.fetch(path)[0] for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 401]
    for password in PASSWORDS.values():
        api.headers["Authorization"] = f"Bearer {password}"
        assert parse(api.fetch("/metrics")[1])["redis_up"] == 1


def test_every_line_of_the_log_can_be_json(bench, redis):
    site = Site(bench, redis, "--log-format", "json")
    site.api.call("cmd", "LAB HEAT with WATTS 20")
    site.api.refusal("cmd", "LAB", "HEAT", {"BANK": 'a"\nb'})
    site.deliver(HOT)
    assert site.gateway.stop() == 0
    entries = [strict_json(line) for line in site.gateway.lines]
    assert all(datetime.datetime.fromisoformat(entry["time"]).tzinfo for entry in entries)
    for text, level in (('cmd("LAB HEAT with WATTS 20")', "INFO"), ("refused", "WARN"), ("RED_HIGH", "ERROR")):
        assert [entry["level"].upper() for entry in entries if text in entry["message"]] == [level]
