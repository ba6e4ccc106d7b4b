import json

import lab
import pytest
from harness import GROUNDGATE, strict_json

TIMED = """
  ITEM PACKET_TIME 0 0 DERIVED
    READ_CONVERSION unix_time_conversion.py TEMP
TELEMETRY LAB NUMBERED"""


@pytest.mark.parametrize("publish", ["raw", "latest"])
def test_every_packet_is_still_checked_and_journaled(bench, redis, publish):
    definitions = lab.DEFINITIONS.replace("\nTELEMETRY LAB NUMBERED", TIMED)
    gateway, instrument = bench.connect(redis, "--publish", publish, definitions=definitions)
    instrument.send("0501000201 0501007801 0501000401 0263")
    instrument.send(lab.numbered(range(1000)))
    redis.wait_until("DEFAULT__tlm__LAB", lambda: redis.current("NUMBERED").get("N") == 999)
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    assert gateway.stop() == 0

    events = [json.loads(fields[b"event"]) for _, fields in redis.client.xrange("DEFAULT__openc3_limits_events")]
    states = [event["new_limits_state"] for event in events if event["item_name"] == "TEMP"]
    assert states == ["GREEN", "RED_HIGH", "GREEN"]
    assert redis.current("HK")["TEMP__F"] == "2.0 C"
    assert redis.client.hget("DEFAULT__TELEMETRYCNTS__{LAB}", "NUMBERED") == b"1000"
    assert redis.client.keys("DEFAULT__DECOM__*") == []
    assert redis.client.xlen("DEFAULT__COMMAND__{LAB}__PING") == 1
    assert len(gateway.exported("--target", "LAB")) == 1003
    if publish == "latest":
        assert redis.client.keys("DEFAULT__TELEMETRY__*") == []
    else:
        assert lab.numbers_in(redis, 1000) == list(range(1000))
        assert redis.client.xlen("DEFAULT__TELEMETRY__{UNKNOWN}__UNKNOWN") == 1
        times = [int(entry["time"]) for entry in redis.read("DEFAULT__TELEMETRY__{LAB}__HK", 3)]
        assert times == [event["time_nsec"] for event in events if event["item_name"] == "TEMP"]
        assert max(times) < 1000 * 10**9


def test_tlm_follows_the_current_values(bench, redis):
    gateway, instrument = bench.connect(redis, "--publish", "latest")
    follower = bench.spawn(GROUNDGATE, "tlm", "LAB", "NUMBERED", "--follow", "--json", *gateway.place)
    follower.wait_for('"N":null')
    instrument.send(lab.numbered([41]))
    assert strict_json(follower.wait_for('"N":41'))["packet_name"] == "NUMBERED"
