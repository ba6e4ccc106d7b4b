"""Real missions' packets and their XTCE, from lasp/space_packet_parser. They are not part of this repository."""

import collections
import json
import random
import shutil
import struct

import lab
import pytest
from harness import ROOT, groundgate, strict_json
from past import relayed

CAPTURES = ROOT.parent / "shared/corpus/captures"
CCSDS = "LENGTH 32 16 7"
pytestmark = pytest.mark.skipif(not CAPTURES.exists(), reason="the captures are not beside the repository")


def lines_of(capture, name):
    return [json.loads(line) for line in (CAPTURES / capture / name).read_text().splitlines()]


def as_decoded(value):
    if isinstance(value, dict):
        return {"json_class": "String", "raw": list(bytes.fromhex(value["hex"]))}
    return value.upper() if isinstance(value, str) else value


def assert_has(values, expected):
    for name, wanted in expected["values"].items():
        raw = values[name.upper()]
        assert (raw, values.get(f"{name.upper()}__C", raw)) == (
            as_decoded(wanted["raw"]),
            as_decoded(wanted["calibrated"]),
        ), name


@pytest.mark.parametrize("capture", ["jpss1", "ctim", "idex", "suda"])
def test_decode_gives_the_stored_counts_and_values(capture):
    protocol = "LENGTH 64 16 11 1 BIG_ENDIAN 4" if capture == "suda" else CCSDS
    done = groundgate(
        "decode", CAPTURES / capture / "definition.xml", CAPTURES / capture / "packets.bin", "--protocol", protocol
    )
    assert done.returncode == 0, done.stderr
    packets = [strict_json(line) for line in done.stdout.splitlines()]
    counts = {line["container"].upper(): line["packets"] for line in lines_of(capture, "counts.jsonl")}
    assert collections.Counter(packet["packet_name"] for packet in packets) == counts
    for expected in lines_of(capture, "values.jsonl"):
        assert packets[expected["index"]]["packet_name"] == expected["container"].upper()
        assert_has(packets[expected["index"]]["values"], expected)


def send_through_gateway(bench, redis, capture):
    instrument = bench.new_instrument()
    bench.write_plugin(lab.interface(instrument.port, protocol=CCSDS), "")
    shutil.copy(CAPTURES / capture / "definition.xml", bench.plugin / "targets/LAB/cmd_tlm")
    gateway = bench.run(redis.url)
    instrument.accept().send((CAPTURES / capture / "packets.bin").read_bytes())
    counts = lines_of(capture, "counts.jsonl")
    decoded = {line["container"]: redis.values(line["container"].upper(), line["packets"]) for line in counts}
    seen = collections.Counter()
    for expected in lines_of(capture, "values.jsonl"):
        assert_has(decoded[expected["container"]][seen[expected["container"]]], expected)
        seen[expected["container"]] += 1
    link = gateway.link()
    wanted = [sum(line[key] for line in counts) for key in ("packets", "length_mismatch")]
    assert [link["packets_in"], link["wrong_length"], link["unknown"]] == [*wanted, 0]
    return decoded


def test_ctim_arrives_in_redis_with_its_long_packets_counted(bench, redis):
    send_through_gateway(bench, redis, "ctim")


def test_all_of_jpss1_arrives_in_redis_as_a_fixed_layout_reads_it(bench, redis):
    (decoded,) = send_through_gateway(bench, redis, "jpss1").values()
    names = list(lines_of("jpss1", "values.jsonl")[0]["values"])[7:]
    unpacked = struct.iter_unpack(">6xHIHBHIH6fHIH4f", (CAPTURES / "jpss1/packets.bin").read_bytes())
    assert [tuple(values[name] for name in names) for values in decoded] == list(unpacked)


def test_jpss1_takes_a_fifth_of_its_journal_in_the_archive_and_comes_back_byte_for_byte(bench, redis):
    packets = (CAPTURES / "jpss1/packets.bin").read_bytes()
    instrument = bench.new_instrument()
    bench.write_plugin(lab.interface(instrument.port, protocol="PREIDENTIFIED"), "")
    shutil.copy(CAPTURES / "jpss1/definition.xml", bench.plugin / "targets/LAB/cmd_tlm")
    gateway = bench.run(redis.url)
    # Times that are all alike would flatter the archive, so each packet comes about a second after the last.
    jitter = random.Random(1)
    instrument.accept()
    for number in range(7200):
        packet = packets[71 * number :][:71]
        instrument.send(relayed(1_700_000_000 + number + jitter.random() / 10, packet, "JPSS_ATT_EPHEM"))
    redis.read("DEFAULT__TELEMETRY__{LAB}__JPSS_ATT_EPHEM", 7200)
    gateway.stop()

    gateway = bench.run(redis.url)
    gateway.wait_for("ready")
    assert gateway.compacted()["bytes"] <= 7200 * (60 + 71) / 5
    assert gateway.export("--format", "raw") == packets
