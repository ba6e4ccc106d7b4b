"""Changes while running: to the plugin's files, through Redis, and by stored telemetry."""

import concurrent.futures
import json
import signal

import lab
import pytest
from harness import groundgate, strict_json

HOT, MILD = "05 01 0078 01", "05 01 002b 01"
WIDER = lab.DEFINITIONS.replace("APPEND_ITEM PADDING 0 STRING", "ITEM LOW 40 8 UINT\nOVERLAP")
WITHOUT_HK = WIDER[WIDER.index("TELEMETRY LAB NUMBERED") :]


def test_a_reload_under_traffic_keeps_the_link_and_decodes_each_packet_wholly_by_one_version(bench, redis):
    gateway, instrument = bench.connect(redis)
    instrument.send(HOT)
    redis.values("HK", 1)
    bench.write_plugin(lab.interface(instrument.port), WITHOUT_HK)
    sent = 0
    with concurrent.futures.ThreadPoolExecutor() as pool:
        reload = pool.submit(gateway.tool, "reload")
        while sent == 0 or not reload.done():
            instrument.send(lab.numbered(range(sent, sent := sent + 50)))
            redis.wait_for_link(rxcnt=sent + 1)
    assert reload.result().stdout == "reloaded\n"
    instrument.send(bytes.fromhex(HOT) + lab.numbered([sent]))

    decoded = redis.values("NUMBERED", sent + 1)
    assert [(values["N"], values["RECEIVED_COUNT"]) for values in decoded] == [(n, n + 1) for n in range(sent + 1)]
    versions = [("LOW" in values, "PADDING" not in values) for values in decoded]
    assert versions == sorted(versions) and set(versions) <= {(False, False), (True, True)} and versions[-1][0]
    link = gateway.link()
    assert (link["connections"], link["unknown"]) == (1, 1)
    assert "does not exist" in gateway.tool("tlm", "LAB", "HK").stderr
    assert [line["values"] for line in gateway.exported("--packet", "NUMBERED")] == decoded
    assert gateway.exported("--packet", "HK")[0]["values"] == redis.values("HK", 1)[0]

    gateway.stop()
    bench.run(redis.url)
    instrument.accept().send(lab.numbered([7]))
    assert redis.values("NUMBERED", sent + 2)[-1]["LOW"] == 7


def test_a_faulty_reload_is_refused_with_its_place_and_changes_nothing(bench, redis):
    gateway, instrument = bench.connect(redis)
    bench.write_plugin(lab.interface(instrument.port), WIDER.replace("APPEND_ITEM LEN", "APPEND_ITME LEN", 1))
    refused = groundgate("reload", "--redis", redis.url)
    assert refused.returncode == 1 and "lab.txt:3: unknown keyword 'APPEND_ITME'" in refused.stderr
    instrument.send(lab.numbered([1]))
    assert "PADDING" in redis.values("NUMBERED", 1)[0]


def test_packets_that_wait_for_redis_keep_the_definitions_that_they_came_under(bench, redis):
    redis.process.kill()
    gateway, instrument = bench.connect(redis)
    instrument.send(lab.numbered([1]) + b"\x02\x7f")
    gateway.wait_for("unknown packet")
    bench.write_plugin(lab.interface(instrument.port), WIDER)
    gateway.popen.send_signal(signal.SIGHUP)
    gateway.wait_for("reloaded")
    instrument.send(lab.numbered([2]))
    redis.start()
    assert ["LOW" in values for values in redis.values("NUMBERED", 2)] == [False, True]


def test_only_the_interfaces_whose_lines_changed_are_touched(bench, redis):
    kept, changed, removed, added = (bench.new_instrument() for _ in range(4))
    same = lab.interface(kept.port, write_port="nil")
    bench.write_plugin(same + lab.interface(changed.port, name="B") + lab.interface(removed.port, name="C"))
    gateway = bench.run(redis.url)
    gateway.wait_for(": connected", times=3)
    newcomer = "TARGET LAB TWIN\n" + lab.interface(added.port, name="D").replace("MAP_TARGET LAB", "MAP_TARGET TWIN")
    bench.write_plugin(
        "# All lines move.\n" + newcomer + lab.interface(changed.port, name="B", timeouts="5 nil") + same
    )
    assert gateway.tool("reload").stdout == "reloaded\nadded: D\nchanged: B\nremoved: C\n"
    gateway.wait_for(": connected", times=5)
    assert removed.accept().receive() == changed.accept().receive() == b""
    assert len(gateway.matching("LAB_INT: connected")) == 1
    assert gateway.tool("cmd", "TWIN PING with N 1").returncode == 0
    assert added.accept().receive(6) == lab.pings([1])


def test_a_reload_reaches_a_tools_cache_at_once(bench, redis):
    gateway, instrument = bench.connect(redis)
    follower = bench.spawn(gateway.popen.args[0], "tlm", "LAB", "NUMBERED", "--follow", *gateway.place)
    follower.wait_for("PADDING")
    bench.write_plugin(lab.interface(instrument.port), WIDER)
    gateway.tool("reload")
    instrument.send(lab.numbered([1]))
    follower.wait_for("LOW")


def eventually(read, wanted):
    """Each read is a round trip through the gateway, so this waits without sleeping."""
    assert any(read() == wanted for _ in range(1000))


def test_changes_that_other_tools_make_through_redis_take_effect(bench, redis):
    two_sets = lab.DEFINITIONS.replace("-20 -10 40 50", "-20 -10 40 50\nLIMITS OVEN 1 ENABLED 70 80 90 100")
    gateway, instrument = bench.connect(redis, definitions=two_sets)
    entries = redis.follow("DEFAULT__DECOM__{LAB}__HK")

    def state():
        instrument.send(HOT)
        return strict_json(next(entries)["json_data"]).get("TEMP__L")

    def change(key, name, edit):
        definition = json.loads(redis.client.hget(key, name))
        edit(definition)
        redis.client.hset(key, name, json.dumps(definition))

    assert state() == "RED_HIGH"
    change("DEFAULT__openc3tlm__LAB", "HK", lambda packet: packet["items"][2]["limits"]["DEFAULT"].update(red_high=65))
    eventually(state, "YELLOW_HIGH")
    redis.client.hset("DEFAULT__limits_sets", mapping={"DEFAULT": "false", "OVEN": "true"})
    eventually(state, "RED_LOW")
    redis.client.hset("DEFAULT__current_limits_settings", "LAB__HK__TEMP", '{"enabled": false}')
    eventually(state, None)
    # The change may have come between that packet's arrival, which sets the table, and its entry.
    assert state() is None
    states = "DEFAULT__current_limits"
    redis.wait_until(states, lambda: not redis.client.hexists(states, "LAB__HK__TEMP"))

    change("DEFAULT__openc3cmd__LAB", "HEAT", lambda command: command.update(disabled=True))
    eventually(lambda: redis.command("HEAT"), "Command 'LAB HEAT' is disabled")
    bench.write_plugin(lab.interface(instrument.port), WIDER)
    gateway.tool("reload")
    gateway.stop()
    bench.write_plugin(lab.interface(instrument.port), lab.DEFINITIONS.replace("UINT 1 1 1", "UINT 1 9 1"))
    bench.run(redis.url).wait_for("LAB_INT: connected")
    assert redis.command("HEAT") == redis.command("PING", {"ID": 9, "N": 0}) == "Command 'LAB HEAT' is disabled"


@pytest.mark.parametrize(
    "mode, stored_state, events, current",
    [("PROCESS", "RED_HIGH", 3, b"RED_HIGH"), ("LOG", "RED_HIGH", 4, b"GREEN"), ("DISABLE", None, 2, b"GREEN")],
)
def test_stored_packets_reach_the_streams_but_never_the_current_values(
    bench, redis, mode, stored_state, events, current
):
    live, playback = bench.new_instrument(), bench.new_instrument()
    stored = lab.interface(playback.port, name="PLAYBACK", more="OPTION STORED_TELEMETRY TRUE")
    bench.write_plugin(f"STORED_LIMITS_MODE {mode}\n" + lab.interface(live.port) + stored)
    gateway = bench.run(redis.url)
    live.accept().send(MILD)
    redis.values("HK", 1)
    playback.accept().send(HOT + "07 03 c000 0000 00  07 03 c009 0000 00")
    redis.read("DEFAULT__TELEMETRY__{UNKNOWN}__UNKNOWN", 2)
    assert gateway.status()["links"][1]["sequences"] == []
    assert gateway.stop() == 0

    entries = redis.read("DEFAULT__DECOM__{LAB}__HK", 2)
    assert [entry["stored"] for entry in entries] == ["false", "true"]
    assert strict_json(entries[1]["json_data"]).get("TEMP__L") == stored_state
    assert redis.current("HK") == strict_json(entries[0]["json_data"])
    assert redis.client.hget("DEFAULT__current_limits", "LAB__HK__TEMP") == current
    assert redis.client.xlen("DEFAULT__openc3_limits_events") == events
