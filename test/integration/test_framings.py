"""Protocols and processors in a running gateway."""

import json
import statistics
import struct
import zlib

import lab
import pytest

CFS = "".join(
    f"""
COMMAND LAB {name} BIG_ENDIAN
  APPEND_ID_PARAMETER STREAM 16 UINT MIN MAX {stream}
  APPEND_PARAMETER SEQUENCE 16 UINT MIN MAX 0xC000
  APPEND_PARAMETER LENGTH 16 UINT MIN MAX 0
  APPEND_PARAMETER CODE 8 UINT 0 127 0
  APPEND_PARAMETER CHECKSUM 8 UINT MIN MAX 0
"""
    for name, stream in [("ES_NOOP", 0x1806), ("TO_NOOP", 0x1880)]
)

PROCESSED = """
TELEMETRY LAB NUMBERED BIG_ENDIAN
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 2
  APPEND_ITEM N 32 UINT
    POLY_READ_CONVERSION 0 0.5
  ITEM HIGH 0 0 DERIVED
    READ_CONVERSION processor_conversion.rb MARKS HIGH_WATER
  ITEM MEAN 0 0 DERIVED
    READ_CONVERSION processor_conversion.rb STATS MEAN
  ITEM STDDEV 0 0 DERIVED
    READ_CONVERSION processor_conversion.rb STATS STDDEV
  PROCESSOR MARKS watermark_processor.rb N
  PROCESSOR STATS statistics_processor.rb N 3 RAW
"""

WITH_CRC = "LENGTH 0 8 4 1 BIG_ENDIAN 0 nil nil FALSE"


def with_crc(packet, error=0):
    return packet + struct.pack(">I", zlib.crc32(packet) ^ error)


def test_a_bad_crc_is_counted_and_flagged(bench, redis):
    gateway, instrument = bench.connect(redis, protocol=WITH_CRC, more="PROTOCOL READ_WRITE CRC nil TRUE ERROR")
    instrument.send(with_crc(lab.numbered([1]), error=1) + with_crc(lab.numbered([2])))
    for stream in (lab.RAW, lab.DECODED):
        extras = [json.loads(entry.get("extra", "{}")) for entry in redis.read(stream, 2)]
        assert [extra.get("bad_crc") for extra in extras] == [True, None]
    assert [entry["buffer"] for entry in redis.read(lab.RAW, 2)] == [lab.numbered([1]), lab.numbered([2])]
    assert [line.get("extra") for line in gateway.exported()] == [{"bad_crc": True}, None]
    assert gateway.link()["bad_crc"] == 1
    assert redis.command("PING", {"N": 1, "LEN": 6}) == "SUCCESS"
    assert instrument.receive(10) == with_crc(lab.pings([1]))


def test_a_bad_crc_can_drop_the_link_instead(bench, redis):
    gateway, instrument = bench.connect(redis, protocol=WITH_CRC, more="PROTOCOL READ CRC nil TRUE DISCONNECT")
    instrument.send(with_crc(lab.numbered([1])) + with_crc(lab.numbered([2]), error=1))
    assert instrument.receive() == b""
    instrument.accept().send(with_crc(lab.numbered([3])))
    assert lab.numbers_in(redis, 2) == [1, 3]
    assert gateway.link()["discarded"]["bad_crc"]["times"] == 1


def test_fixed_cuts_each_packet_to_its_defined_length(bench, redis):
    _, instrument = bench.connect(redis, protocol="FIXED 2")
    stream = lab.numbered([1]) + bytes.fromhex("05 01 0028 01") + lab.numbered([2])
    for start, end in [(0, 1), (1, 8), (8, 17)]:
        instrument.send(stream[start:end])
        redis.wait_for_link(rxbytes=end)
    assert lab.numbers_in(redis, 2) == [1, 2]
    assert redis.values("HK", 1)[0]["TEMP"] == 40


def test_ignore_packet_works_both_ways(bench, redis):
    ignored = "PROTOCOL READ IGNORE_PACKET LAB HK\nPROTOCOL WRITE ignore_packet_protocol.rb LAB HEAT"
    gateway, instrument = bench.connect(redis, more=ignored)
    instrument.send(bytes.fromhex("05 01 0028 01") + lab.numbered([1]))
    assert lab.numbers_in(redis, 1) == [1]
    assert not redis.client.exists("DEFAULT__TELEMETRY__{LAB}__HK")
    assert gateway.link()["discarded"]["ignored"]["times"] == 1
    assert "IGNORE_PACKET" in redis.command("HEAT")
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    assert instrument.receive(6) == lab.pings([1])


@pytest.mark.parametrize("order", [("CCSDS_SEQUENCE", "CFS_CHECKSUM"), ("CFS_CHECKSUM", "CCSDS_SEQUENCE")])
def test_cfs_commands_get_a_count_for_each_apid_and_a_checksum(bench, redis, order):
    protocol = "LENGTH 32 16 7 1 BIG_ENDIAN 0 nil nil TRUE"
    more = "".join(f"PROTOCOL WRITE {name}\n" for name in order)
    _, instrument = bench.connect(redis, definitions=CFS, protocol=protocol, more=more)
    known = [("ES_NOOP", "1806c00000010020"), ("TO_NOOP", "1880c000000100a6"), ("ES_NOOP", "1806c00100010021")]
    for name, wire in known:
        assert redis.command("ES_NOOP", {"CODE": 128}) != "SUCCESS"
        assert redis.command(name) == "SUCCESS"
        assert instrument.receive(8).hex() == wire
    assert redis.read("DEFAULT__COMMAND__{LAB}__ES_NOOP", 2)[1]["buffer"].hex() == known[2][1]


def test_processors_give_the_same_results_everywhere_and_outlast_redis(bench, redis):
    gateway, instrument = bench.connect(redis, definitions=PROCESSED)
    numbers, decoded = [4, 20, 6, 1, 2, 9], {}

    def take_up_to(count):
        for entry in redis.follow(lab.DECODED):
            values = json.loads(entry["json_data"])
            assert decoded.setdefault(values["RECEIVED_COUNT"], values) == values
            if values["RECEIVED_COUNT"] == count:
                break
        redis.wait_until("DEFAULT__tlm__LAB", lambda: redis.current("NUMBERED").get("RECEIVED_COUNT") == count)
        assert redis.current("NUMBERED") == decoded[count]

    instrument.send(lab.numbered(numbers[:3]))
    take_up_to(3)
    redis.process.kill()
    instrument.send(lab.numbered(numbers[3:]))
    redis.start()
    take_up_to(6)
    assert [line["values"] for line in gateway.exported()] == list(decoded.values())
    for count, values in decoded.items():
        window = numbers[:count][-3:]
        expected = (max(numbers[:count]) / 2, statistics.mean(window), statistics.stdev(window) if count > 1 else 0)
        assert (values["HIGH"], values["MEAN"], values["STDDEV"]) == pytest.approx(expected)
