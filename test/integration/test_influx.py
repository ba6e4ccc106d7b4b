"""The sink, against a real InfluxDB."""

import contextlib
import http.server
import json
import queue
import shutil
import ssl
import struct
import threading
import urllib.parse
import urllib.request

import lab
import pytest
from api_client import HOT, Site
from harness import HOST, PATIENCE, ROOT, groundgate
from past import DEFINITIONS, START, timed
from test_access import make_certificate

INFLUXD = shutil.which("influxd") or ROOT / "build/influxdb/usr/bin/influxd"
TOKEN = {"GROUNDGATE_INFLUX_TOKEN": "writer:s3cret"}


class Influx:
    def __init__(self, bench):
        self.bench, self.port, folder = bench, bench.new_port(), bench.folder / "influx"
        self.url, self.config = f"http://{HOST}:{self.port}/write?db=lab", bench.folder / "influx.conf"
        self.config.write_text(
            f"""reporting-disabled = true
            bind-address = "{HOST}:0"
            [meta]
            dir = "{folder}/meta"
            [data]
            dir = "{folder}/data"
            wal-dir = "{folder}/wal"
            [monitor]
            store-enabled = false
            [http]
            bind-address = "{HOST}:{self.port}"
            auth-enabled = true
            """
        )
        self.start()
        self.query("CREATE USER writer WITH PASSWORD 's3cret' WITH ALL PRIVILEGES")
        self.query("CREATE DATABASE lab")

    def start(self):
        self.process = self.bench.spawn(INFLUXD, "-config", self.config)
        self.process.wait_for("Listening for signals")

    def post(self, path, body, **parameters):
        query = urllib.parse.urlencode({"db": "lab", "u": "writer", "p": "s3cret"} | parameters)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{HOST}:{self.port}/{path}?{query}", body, PATIENCE) as response:
            return response.read()

    def query(self, text):
        """Its rows."""
        [result] = json.loads(self.post("query", b"", q=text, epoch="ns"))["results"]
        assert "error" not in result
        return [dict(zip(series["columns"], row)) for series in result.get("series", []) for row in series["values"]]

    def numbers(self):
        return [row["N"] for row in self.query("SELECT N FROM LAB__NUMBERED")]


@pytest.fixture
def influx(bench):
    return Influx(bench)


def start(bench, redis, influx, *flags, **options):
    return Site(bench, redis, "--influx", influx.url, *flags, **{"variables": TOKEN} | options)


def caught_up(site):
    return site.gateway.wait_for_status(lambda it: it["influx"]["waiting_bytes"] == 0)["influx"]


def test_every_sample_arrives_once_though_the_database_and_the_gateway_are_killed(bench, redis, influx):
    site = start(bench, redis, influx, "--journal-mb", 4)
    site.deliver(lab.numbered(range(10_000)), 10_000)
    influx.process.wait_for("POST /write")
    site.instrument.send(lab.numbered(range(10_000, 20_000)))
    influx.process.kill()
    site.instrument.send(lab.numbered(range(20_000, 30_000)))
    assert lab.numbers_in(redis, 30_000) == list(range(30_000))
    site.gateway.wait_for("; trying again")
    assert "not writing" in site.gateway.tool("status").stdout

    influx.start()
    influx.process.wait_for("POST /write")
    site.gateway.kill()
    site = start(bench, redis, influx)
    site.deliver(lab.numbered([30_000]))
    assert (caught_up(site)["missed"], influx.numbers()) == (0, list(range(30_001)))


def test_chosen_packets_have_their_converted_values_states_and_own_times(bench, redis, influx):
    chosen = ("--influx-packet", "lab hk", "--influx-packet", "LAB TIMED")
    site = start(bench, redis, influx, *chosen, definitions=DEFINITIONS)
    site.deliver(bytes.fromhex(HOT) + timed(START) + lab.numbered([1]), 3)
    (dump := bench.folder / "dump.bin").write_bytes(timed(START, 9))
    assert groundgate("ingest", dump, "--target", "LAB", "--data-dir", site.gateway.data).returncode == 0

    assert caught_up(site)["written"] == 3
    [row] = influx.query("SELECT * FROM LAB__HK")
    assert (row["TEMP"], row["MODE"], row["MODE__TEXT"], row["RECEIVED_COUNT"]) == (60, 1, "RUN", 1)
    assert row["time"] == site.gateway.exported("--packet", "HK")[0]["received_time"]
    rows = influx.query("SELECT * FROM LAB__TIMED")
    assert {(row["time"], row["VOLTS"], row["CELLS__1"], row["stored"]) for row in rows} == {
        (START * 10**9, 8, 8, None),
        (START * 10**9, 9, 9, "true"),
    }
    assert influx.numbers() == []


def test_a_clock_that_goes_back_is_told(bench, redis, influx):
    site = start(bench, redis, influx, definitions=DEFINITIONS)
    site.deliver(b"".join(timed(START + second) for second in (0, 1, 1, 0, 1)), 5)
    assert caught_up(site)["backsteps"] == 1
    site.gateway.wait_for("the time of LAB TIMED has gone back")


def test_text_from_an_instrument_stays_text(bench, redis, influx):
    site = start(bench, redis, influx)
    text = b'a"\\ b,c=1 1\nLAB__FORGED N=1 1\xff\\'
    site.deliver(struct.pack(">BBI", 6 + len(text), 2, 7) + text)
    assert caught_up(site)["rejected"] == 0
    assert (
        influx.query("SELECT * FROM LAB__NUMBERED")[0]["PADDING__TEXT"] == 'a"\\ b,c=1 1\\x0aLAB__FORGED N=1 1\\xff\\'
    )
    assert [row["name"] for row in influx.query("SHOW MEASUREMENTS")] == ["LAB__NUMBERED"]


def test_what_is_rejected_is_told_and_costs_no_other_packet(bench, redis, influx):
    influx.post("write", b'LAB__HK TEMP="text"')
    site = start(bench, redis, influx)
    site.deliver(lab.numbered([1]) + bytes.fromhex(HOT) + lab.numbered([2]), 3)

    assert "field type conflict" in site.gateway.wait_for("1 packets of LAB HK are rejected")
    counts = caught_up(site)
    assert (counts["written"], counts["rejected"], influx.numbers()) == (2, 1, [1, 2])
    assert 'groundgate_influx_packets_total{outcome="rejected"} 1\n' in site.api.fetch("/metrics")[1]


def test_a_wrong_token_loses_nothing_and_is_never_shown(bench, redis, influx):
    site = start(bench, redis, influx, variables={"GROUNDGATE_INFLUX_TOKEN": "writer:wr0ng"})
    site.deliver(lab.numbered([1]))
    site.gateway.wait_for("it answered 401")
    assert "wr0ng" not in json.dumps(site.gateway.status()) + "".join(site.gateway.lines)
    site.gateway.stop()
    assert (caught_up(start(bench, redis, influx))["written"], influx.numbers()) == (1, [1])


def test_a_database_that_hangs_slows_no_link_and_what_the_cap_overtakes_is_counted(bench, redis, influx):
    site = start(bench, redis, influx, "--journal-mb", 1)
    influx.process.freeze()
    site.deliver(lab.noisy(range(30_000)), 30_000)
    site.gateway.compacted()
    influx.process.thaw()

    counts, numbers = caught_up(site), influx.numbers()
    assert counts["missed"] > 0 and counts["missed"] + counts["written"] == 30_000 == numbers[-1] + 1
    # A write that timed out counts as missed, though the database may have taken it on waking.
    assert len(set(numbers)) == len(numbers) >= counts["written"]
    site.gateway.wait_for("were deleted or unreadable before they could be written")
    influx.process.freeze()
    site.deliver(lab.numbered([1]))
    assert site.gateway.stop() == 0


def test_a_new_sink_starts_now_unless_it_is_told_to_go_back(bench, redis, influx):
    site = Site(bench, redis)
    site.deliver(lab.numbered([1]))
    between = site.api.console("status")["time"]
    site.deliver(lab.numbered([2]))
    for flags, expected in (((), [3]), (("--influx-from", between), [2, 3, 3])):
        site.gateway.stop()
        with contextlib.suppress(FileNotFoundError):
            (site.gateway.data / "influx-cursor").unlink()
        site = start(bench, redis, influx, *flags)
        site.deliver(lab.numbered([3]))
        caught_up(site)
        assert influx.numbers() == expected


def test_a_file_that_cannot_be_opened_for_a_while_is_waited_for(bench, redis, influx):
    site = start(bench, redis, influx, "--journal-mb", 1)
    influx.process.kill()
    site.deliver(lab.numbered(range(5000)), 5000)
    site.gateway.compacted()
    file = min(site.gateway.data.glob("journal/archive/*.tlm"))
    kept = file.rename(bench.folder / "kept")
    file.symlink_to(file)
    site.gateway.wait_for_status(lambda it: "cannot open" in it["influx"]["problem"])
    influx.start()
    kept.rename(file)
    assert (caught_up(site)["missed"], influx.numbers()) == (0, list(range(5000)))


def test_names_that_differ_only_in_punctuation_stay_apart(bench, redis, influx):
    items = "".join(f"APPEND_ITEM {name} 8 UINT\n" for name in ("LEN", "V.A", "V_A", "W.B"))
    site = start(bench, redis, influx, definitions=f"TELEMETRY LAB ODD BIG_ENDIAN\n{items}")
    site.deliver(bytes([4, 1, 2, 3]))
    caught_up(site)
    [row] = influx.query("SELECT * FROM LAB__ODD")
    assert (row["V_A"], row["W_B"], [value for name, value in row.items() if name.startswith("V_A_")]) == (2, 3, [1])


def test_tls_needs_a_trusted_certificate_and_carries_a_bearer_token(bench, redis):
    heard = queue.Queue()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            heard.put((self.headers["Authorization"], self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    certificate, key = make_certificate(bench.folder, "database")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = bench.enter_context(http.server.HTTPServer((HOST, 0), Handler))
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    bench.callback(server.shutdown)
    flags, token = ("--influx", f"https://{HOST}:{server.server_port}/write"), {"GROUNDGATE_INFLUX_TOKEN": "abc"}

    site = Site(bench, redis, *flags, variables=token)
    site.deliver(lab.numbered([7]))
    site.gateway.wait_for("certificate verify failed")
    site.gateway.stop()
    assert heard.empty()
    Site(bench, redis, *flags, variables=token | {"SSL_CERT_FILE": str(certificate)})
    authorization, body = heard.get(timeout=PATIENCE)
    assert authorization == "Bearer abc" and b",N=7.0," in body


def test_a_cursor_of_format_1_is_taken_up(bench, redis, influx):
    shutil.copytree(ROOT / "test/integration/journals/format-2", bench.folder / "data/journal")
    shutil.copy(ROOT / "test/integration/cursors/format-1", bench.folder / "data/influx-cursor")
    assert (caught_up(start(bench, redis, influx))["missed"], influx.numbers()) == (0, [1, 2, 3])


@pytest.mark.parametrize(
    "flags, words",
    [
        (("--influx", "127.0.0.1:1"), "--influx takes the URL that writes go to"),
        (("--influx", "http://user:password@127.0.0.1:1/write"), "GROUNDGATE_INFLUX_TOKEN"),
        (("--influx", "http://127.0.0.1:1/write?db=a&precision=s"), "leave out precision=s"),
        (("--influx", "http://127.0.0.1:1/write", "--influx-packet", "LAB HKK"), "did you mean HK?"),
    ],
)
def test_a_mistake_in_its_options_stops_the_start(bench, redis, flags, words):
    bench.write_plugin()
    gateway = bench.run(redis.url, *flags)
    assert gateway.wait() != 0 and gateway.matching(words)
