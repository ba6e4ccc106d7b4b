"""`--publish packed`, and the PUBLISH lines of `operations.txt`."""

import json
import re
import struct

import lab
import pytest
from harness import GROUNDGATE, ROOT, groundgate, strict_json

VARIED = (
    lab.DEFINITIONS
    + r"""
TELEMETRY LAB VARIED BIG_ENDIAN
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 3
  APPEND_ITEM SECONDS 32 UINT
  APPEND_ITEM LEVEL 32 FLOAT
    LIMITS DEFAULT 2 ENABLED 0 1 8 9
  APPEND_ITEM MODE 8 UINT
    STATE 'SAY "HI"' 0
  APPEND_ITEM SECRET 8 UINT
    HIDDEN
  APPEND_ARRAY_ITEM SAMPLES 8 INT 16
    POLY_READ_CONVERSION 0 2
  APPEND_ITEM TEXT 0 STRING
  ITEM PACKET_TIME 0 0 DERIVED
    READ_CONVERSION unix_time_conversion.py SECONDS
"""
)


def varied(seconds, level, mode, text):
    return struct.pack(">BBIfBBbb", 14 + len(text), 3, seconds, level, mode, 9, -1, 3) + text


def test_a_packed_stream_has_what_cosmoss_two_have_but_for_the_formatted_text(bench, redis):
    gateway, instrument = bench.connect(redis, "--publish", "packed", definitions=VARIED)
    packets = [varied(100, 5, 0, b"plain"), varied(101, float("nan"), 1, b'\xff"\n'), varied(102, 9.5, 0, b"")]
    packets += [varied(103, 9.5, 0, b"x"), bytes.fromhex("040300ff")]
    instrument.send(b"".join(packets) + bytes.fromhex("0263") + lab.housekeeping(60))
    assert lab.packed_rows(redis, "HK", 1)[0]["TEMP__L"] == "RED_HIGH"
    rows = lab.packed_rows(redis, "VARIED", 5)
    assert [row.pop("buffer") for row in rows] == packets
    assert rows[0]["SAMPLES__C"] == [-2, 6] and rows[0]["MODE__C"] == 'SAY "HI"' and "SECRET" not in rows[0]
    assert [row["LEVEL__L"] for row in (rows[0], rows[3])] == [None, "RED_HIGH"]

    assert gateway.tool("replay", "--speed", 0, "--packet", "VARIED").returncode == 0
    for row, entry in zip(rows, redis.read("REPLAY__DECOM__{LAB}__VARIED", 5), strict=True):
        wanted = {"LEVEL__L": None} | strict_json(entry["json_data"])
        assert row == {key: value for key, value in wanted.items() if not re.search("__F$|FORMATTED$|_TIME$", key)}

    assert redis.current("HK")["TEMP__F"] == "60.0 C"
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    redis.read("DEFAULT__DECOMCMD__{LAB}__PING", 1)
    events = [json.loads(fields[b"event"]) for _, fields in redis.client.xrange("DEFAULT__openc3_limits_events")]
    assert ("TEMP", "RED_HIGH") in [(event["item_name"], event["new_limits_state"]) for event in events]
    assert redis.client.keys("DEFAULT__DECOM__*") == []
    assert redis.client.keys("DEFAULT__TELEMETRY__*") == [b"DEFAULT__TELEMETRY__{UNKNOWN}__UNKNOWN"]


def test_stored_and_injected_packets_and_new_definitions_are_told_apart(bench, redis):
    gateway, instrument = bench.connect(redis, "--publish", "packed")
    instrument.send(lab.numbered([0]))
    lab.packed_rows(redis, "NUMBERED", 1)
    for number, stored in [(1, False), (2, True)]:
        order = {"target_name": "LAB", "packet_name": "NUMBERED", "item_hash": {"N": number}, "stored": stored}
        assert redis.direct("inject_tlm", order) == "SUCCESS"
    instrument.send(lab.numbered([3]))
    lab.packed_rows(redis, "NUMBERED", 4)
    bench.reload_with(gateway, lab.DEFINITIONS.replace("APPEND_ITEM N 32", "APPEND_ITEM RENAMED 32"))
    instrument.send(lab.numbered([4]))
    lab.packed_rows(redis, "NUMBERED", 5)

    # A restore has them all in one batch.
    assert gateway.stop() == 0
    redis.client.flushall()
    bench.run(redis.url, "--publish", "packed")
    rows = lab.packed_rows(redis, "NUMBERED", 5)
    entries = redis.read(lab.PACKED, 4)
    assert [(entry["count"], entry["stored"] == "true") for entry in entries] == [
        ("2", False),
        ("1", True),
        ("1", False),
        ("1", False),
    ]
    assert [row.get("N") for row in rows] == [0, 1, 2, 3, None] and rows[4]["RENAMED"] == 4
    assert [row["extra"] for row in rows[:2]] == [None, {"injected": True}] and "extra" not in rows[3]


def test_a_large_packet_has_an_entry_to_itself(bench, redis):
    gateway, instrument = bench.connect(redis, "--publish", "packed", protocol=lab.LONG_PROTOCOL)
    packets = [struct.pack(">BBI", 0, 2, number) + b"x" * size for number, size in enumerate([1, 2_000_000, 1, 40_000])]
    instrument.send(b"".join(map(lab.frame, packets)))
    rows = lab.packed_rows(redis, "NUMBERED", 4)
    assert [row["buffer"] for row in rows] == packets and len(rows[1]["PADDING"]) == 2_000_000
    assert [entry["count"] for entry in redis.read(lab.PACKED, 4)] == ["1"] * 4


def test_packed_streams_are_trimmed_by_size_and_those_of_an_earlier_run_by_age(bench, redis):
    gateway, instrument = bench.connect(redis, "--publish", "packed", "--retention-mb", 2)
    instrument.send(lab.noisy(range(30_000)))
    next(entry for entry in redis.follow(lab.PACKED) if lab.rows_in(entry)[-1]["N"] == 29_999)
    assert gateway.stop() == 0
    assert 1_000_000 < redis.client.memory_usage(lab.PACKED, samples=0) < 2_500_000

    bench.run(redis.url, "--retention", 1)
    redis.wait_until(lab.PACKED, lambda: redis.client.xlen(lab.PACKED) == 1)


def test_operations_chooses_for_a_target_and_for_a_packet_and_tlm_and_replay_follow(bench, redis):
    instrument = bench.new_instrument()
    bench.write_plugin(lab.interface(instrument.port), VARIED)
    (bench.plugin / "operations.txt").write_text("PUBLISH LAB HK ALL\nPUBLISH lab V* latest\nPUBLISH LAB PACKED\n")
    gateway = bench.run(redis.url, "--publish", "raw")
    redis.wait_for_link(state="CONNECTED")
    follower = bench.spawn(GROUNDGATE, "tlm", "LAB", "--follow", "--json", *gateway.place)
    follower.wait_for('"packet_name":"VARIED"')
    instrument.accept().send(lab.housekeeping(20) + lab.numbered(range(500)) + varied(100, 5, 0, b"sampled"))

    for text in ('"N":499', '"TEMP__F":"20.0 C"', '"TEXT":"sampled"'):
        follower.wait_for(text)
    lines = [strict_json(line) for line in follower.matching('"packet_name":"NUMBERED"')[1:]]
    assert [(line["values"]["N"], line["values"]["RECEIVED_COUNT"]) for line in lines] == [
        (number, number + 1) for number in range(500)
    ]
    assert {line["quality"]["packet"] for line in lines} == {"live"}

    def streams(scope):
        return {key.decode()[len(scope) :] for key in redis.client.keys(scope + "__*__{LAB}__*")}

    assert streams("DEFAULT") == {"__TELEMETRY__{LAB}__HK", "__DECOM__{LAB}__HK", "__PACKED__{LAB}__NUMBERED"}
    assert gateway.tool("replay", "--speed", 0).returncode == 0
    assert streams("REPLAY") == streams("DEFAULT")

    assert gateway.tool("replay", "--speed", 0, "--scope", "WHOLE", "--publish", "all").returncode == 0
    assert {"__DECOM__{LAB}__VARIED", "__DECOM__{LAB}__NUMBERED"} <= streams("WHOLE")

    def publish_as(mode, number):
        (bench.plugin / "operations.txt").write_text(f"PUBLISH LAB NUMBERED {mode}\n")
        assert gateway.tool("reload").returncode == 0
        instrument.send(lab.numbered([number]))
        redis.wait_until("DEFAULT__tlm__LAB", lambda: redis.current("NUMBERED")["N"] == number)

    # A follower that has fallen behind finds the older packet in one stream, and the newer in the other.
    follower.freeze()
    for mode, number in [("PACKED", 500), ("PACKED", 501), ("ALL", 502)]:
        publish_as(mode, number)
    assert redis.values("NUMBERED", 1)[0]["N"] == 502
    follower.thaw()
    follower.wait_for('"N":502')
    publish_as("LATEST", 503)
    follower.wait_for('"N":503')
    last = [strict_json(line)["values"]["N"] for line in follower.matching('"packet_name":"NUMBERED"')[501:]]
    assert last == [500, 501, 502, 503]


def test_tlm_gives_a_packed_packet_its_times(bench, redis):
    gateway, instrument = bench.connect(redis, "--publish", "packed", definitions=VARIED)
    follower = bench.spawn(GROUNDGATE, "tlm", "LAB", "VARIED", "--follow", "--json", *gateway.place)
    follower.wait_for('"packet_name":"VARIED"')
    instrument.send(varied(86_401, 5, 0, b"timed"))
    line = strict_json(follower.wait_for("timed"))
    assert line["quality"]["items"] == {}
    for item in ("PACKET_TIME", "PACKET_TIMEFORMATTED", "RECEIVED_TIMEFORMATTED"):
        assert line["values"][item] == redis.current("VARIED")[item]


def test_a_replay_can_be_packed(bench, redis):
    gateway, instrument = bench.connect(redis)
    instrument.send(lab.numbered(range(1000)))
    lab.wait_for_number(redis, 999)
    assert gateway.tool("replay", "--speed", 0, "--publish", "packed").returncode == 0
    assert [row["N"] for row in lab.packed_rows(redis, "NUMBERED", 1000, "REPLAY")] == list(range(1000))


@pytest.mark.parametrize(
    "lines, says",
    [
        ("PUBLISH LAB HK FAST", "operations.txt:1: "),
        ("PUBLISH LAB HK", "PACKED"),
        ("PUBLISH LAB HKK PACKED", "LAB has no packet HKK"),
        ("PUBLISH LAB X* PACKED", "LAB has no packet X*"),
        ("PUBLISH BAL PACKED", "there is no TARGET BAL"),
        ("PUBLISH LAB PACKED\nPUBLISH LAB * ALL", "operations.txt:2: there is already a line PUBLISH LAB *"),
    ],
)
def test_a_wrong_publish_line_is_refused_with_its_place(bench, lines, says):
    (bench.write_plugin() / "operations.txt").write_text(lines + "\n")
    done = groundgate("check", bench.plugin)
    assert done.returncode == 1 and says in done.stdout + done.stderr


def test_the_manuals_reader_gives_a_data_frame(bench, redis):
    definitions = lab.DEFINITIONS.replace("LAB NUMBERED", "LAB HEALTH_STATUS")
    gateway, instrument = bench.connect(redis, "--publish", "packed", definitions=definitions)
    for first in (0, 50):
        instrument.send(lab.numbered(range(first, first + 50)))
        lab.packed_rows(redis, "HEALTH_STATUS", first + 50)
    code = re.search(r"```python\n(import json, sys, pandas.*?)```", (ROOT / "docs/redis.md").read_text(), re.S)[1]
    code = code.replace("{INST}", "{LAB}") + "print(table['N'].sum(), list(table.index) == list(range(1, 101)))"
    assert bench.spawn("/usr/bin/python3", "-c", code, redis.url).wait_for("4950 True")
