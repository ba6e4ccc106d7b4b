"""The demo plugin against the simulator, whose clock the tests step."""

import json
import re
import shutil
import socket

import pytest
from harness import GROUNDGATE, HOST, PATIENCE, ROOT, groundgate, strict_json
from offline import left_out


@pytest.fixture
def stepped(bench, redis):
    """The gateway, and step(seconds)."""
    simulator = bench.spawn(GROUNDGATE, "sim", "--stepped", "--inst-port=0", "--inst2-port=0", "--step-port=0")
    ports = json.loads(simulator.wait_for("step_port"))
    variables = [f"--var={name}={ports[name]}" for name in ("inst_port", "inst2_port")]
    gateway = bench.run(redis.url, *variables, plugin=ROOT / "tools/demo/plugin")
    gateway.wait_for(": connected", times=2)
    control = bench.enter_context(socket.create_connection((HOST, ports["step_port"]), PATIENCE))
    replies = bench.enter_context(control.makefile())

    def step(seconds):
        control.sendall(f"step({seconds})\n".encode())
        return json.loads(replies.readline())

    assert step(0)["INST"]["clients"] == 1
    return gateway, step


def test_the_stream_runs_at_its_rate_from_start_to_stop(stepped, redis):
    gateway, step = stepped
    assert gateway.tool("cmd", "INST START_STREAM with RATE 1000").returncode == 0
    assert gateway.tool("cmd", "INST2 START_STREAM with RATE 10, PACKET_TYPES BOTH").returncode == 0
    reply = step(2)
    assert reply["INST"]["sent"] == {"HEALTH_STATUS": 4, "THROUGHPUT_STATUS": 2000}
    assert reply["INST2"]["sent"] == {"POINTING": 4, "POWER": 4, "THROUGHPUT_JSON": 10, "THROUGHPUT_STATUS": 10}
    streamed = redis.values("THROUGHPUT_STATUS", 2000, "INST")
    assert [values["SEQ"] for values in streamed] == list(range(1, 2001))
    assert streamed[-1]["PACKET_RATE__F"] == "1000.0 Hz" and streamed[-1]["PACKET_TIMESECONDS"] == 1_800_000_002
    assert [values["SEQ"] for values in redis.values("THROUGHPUT_JSON", 10, "INST2")] == list(range(1, 11))

    script = "INST STOP_STREAM\nINST RESET_STATS\nINST GET_STATS\nINST GET_STATS_NO_MSG\n"
    assert gateway.tool("cmd", "-", stdin=script).returncode == 0
    assert step(0.25)["INST"] == {"clients": 1, "commands": 4, "sent": {"THROUGHPUT_STATUS": 2}, "bytes": 112}
    last = redis.values("THROUGHPUT_STATUS", 2002, "INST")[-1]
    assert (last["SEQ"], last["COMMANDS"], last["WANTED_RATE"]) == (2, 2, 0)
    assert "No losses." in gateway.tool("status").stdout
    assert "error" in step(-1)


def test_commands_change_the_housekeeping(stepped, redis):
    gateway, step = stepped
    script = "INST SET_HEATER with SETPOINT 40\nINST OPEN_COVER\nINST2 POINT with AZIMUTH 90\n"
    assert gateway.tool("cmd", "-", "--confirm", stdin=script).returncode == 0
    step(60)
    health = redis.values("HEALTH_STATUS", 120, "INST")[-1]
    assert (health["COVER__C"], health["DETECTOR_TEMP__L"], health["ACCEPTED"]) == ("OPEN", "YELLOW_HIGH", 2)
    pointing = redis.values("POINTING", 120, "INST2")
    assert (pointing[0]["STATUS__C"], pointing[-1]["STATUS__C"], pointing[-1]["AZIMUTH"]) == ("SLEWING", "TRACKING", 90)


def test_a_noop_is_accepted_and_stopping_a_task_that_does_not_exist_fails_with_an_event(bench, stepped, redis):
    gateway, step = stepped
    step(0.5)
    redis.values("HEALTH_STATUS", 1, "INST")
    for text, status, stage in [("INST NOOP", 0, "accepted"), ("INST STOP_TASK with NAME NONE", 1, "failed")]:
        tool = bench.spawn(GROUNDGATE, "cmd", "--until", "accepted", text, *gateway.place)
        tool.wait_for("written")
        step(0.5)
        assert tool.wait() == status and tool.lines[-1].startswith(stage)
    gateway.wait_for("ERROR INST event ERROR: Cannot stop NONE: no such task is running")


def test_the_interlock_turns_the_heater_down(stepped, redis):
    gateway, step = stepped
    assert gateway.tool("cmd", "INST SET_HEATER with SETPOINT 60").returncode == 0
    step(10)
    gateway.wait_for("SET_HEATER with SETPOINT 20")
    step(60)
    assert redis.values("HEALTH_STATUS", 140, "INST")[-1]["DETECTOR_TEMP__L"] == "GREEN"
    assert "DETECTOR_TEMP  RED_HIGH" in gateway.tool("alarms").stdout


def test_housekeeping_crosses_its_limits_now_and_then(stepped, redis):
    step = stepped[1]
    step(300)
    states = [values.get("RADIATOR_TEMP__L") for values in redis.values("HEALTH_STATUS", 600, "INST")]
    assert {"YELLOW_HIGH", "RED_HIGH"} < set(states) and states.count("GREEN") > 400


def test_tlm_shows_current_values_and_follows_them(bench, stepped, redis):
    gateway, step = stepped
    assert "not received yet" in gateway.tool("tlm", "inst").stdout
    follower = bench.spawn(GROUNDGATE, "tlm", "INST", "HEALTH_STATUS", "MODE", "--follow", "--json", *gateway.place)
    follower.wait_for('"MODE":null')
    step(1)
    assert strict_json(follower.wait_for("STANDBY", times=2)) == {
        "target_name": "INST",
        "packet_name": "HEALTH_STATUS",
        "values": {"MODE": 1, "MODE__C": "STANDBY", "MODE__L": "GREEN"},
        "quality": {"packet": "live", "why": "", "items": {}},
    }
    redis.wait_for_link("INST_INT", rxcnt=2)
    rows = [line.split() for line in gateway.tool("tlm", "INST", "HEALTH_STATUS").stdout.splitlines()]
    assert ["MODE", "STANDBY", "GREEN"] in rows and ["SETPOINT", "20.0", "C"] in rows
    assert "did you mean MODE?" in gateway.tool("tlm", "INST", "HEALTH_STATUS", "MDOE").stderr


def test_the_demo_shows_live_values_that_a_command_changes(bench):
    demo = bench.spawn(GROUNDGATE, "demo", "--data-dir", bench.folder, "--http", "127.0.0.1:0")
    demo.wait_for("MODE STANDBY")
    assert groundgate("cmd", "INST SET_MODE with MODE SCIENCE", "--data-dir", bench.folder).returncode == 0
    demo.wait_for("MODE SCIENCE  COVER CLOSED")
    assert demo.stop() == 0
    assert not demo.matching("warning")


def test_the_radio_demo_gets_a_command_through_to_completion(bench):
    demo = bench.spawn(GROUNDGATE, "demo", "--radio", "--data-dir", bench.folder, "--http", "off")
    demo.wait_for("COP-1 is active")
    assert groundgate("cmd", "INST SET_MODE with MODE SCIENCE", "--data-dir", bench.folder).returncode == 0
    demo.wait_for("MODE SCIENCE  COVER CLOSED")
    assert demo.stop() == 0


def test_the_space_links_in_the_manual_load(tmp_path):
    blocks = re.findall(r"```\n(INTERFACE .*?)```", (ROOT / "docs/space-link.md").read_text(), re.S)
    (tmp_path / "targets").symlink_to(ROOT / "tools/demo/plugin/targets")
    assert len(blocks) == 3
    for block in blocks:
        (tmp_path / "plugin.txt").write_text(f"TARGET INST INST\n{block}")
        assert left_out(tmp_path) == {}


def test_the_lines_in_the_manual_fit_the_demo(tmp_path):
    blocks = re.findall(
        r"```\n((?:SELECT_COMMAND|ON_LIMIT) INST .*?)```", (ROOT / "docs/operating.md").read_text(), re.S
    )
    plugin = shutil.copytree(ROOT / "tools/demo/plugin", tmp_path / "plugin")
    (plugin / "operations.txt").write_text("".join(blocks))
    assert len(blocks) == 2 and left_out(plugin) == {}
