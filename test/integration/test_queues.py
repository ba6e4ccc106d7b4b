"""Commands that are made ready ahead, and released in order."""

import time

import lab
import pytest
from operations import DEFINITIONS, VERIFIED, Station, heat, status


def queued(station):
    return [entry["text"] for entry in station.listed("queue", "list")]


def fill(station, *watts):
    for each in watts:
        station.run("queue", "add", f"LAB HEAT with WATTS {each}")


def test_release_waits_for_each_verification_and_holds_at_the_first_failure_with_redis_away(bench, redis):
    station = Station(bench, redis, VERIFIED)
    redis.process.freeze()
    station.deliver(status())
    fill(station, 1, 2, 3)
    station.assert_nothing_was_sent()
    station.run("queue", "release", "--target", "LAB")
    assert station.instrument.receive(4) == heat(1)
    station.deliver(status(accepted=1))
    station.assert_nothing_was_sent()
    station.deliver(status(accepted=1, watts=1))
    assert station.instrument.receive(4) == heat(2)
    station.deliver(status(accepted=1, rejected=1))
    station.gateway.wait_for("the queue of LAB is held: entry 2")
    station.assert_nothing_was_sent()
    assert queued(station) == ["LAB HEAT with WATTS 3"]
    assert 'groundgate_queue_failed{target="LAB"} 1' in station.api.fetch("/metrics")[1]

    station.run("queue", "release")
    assert station.instrument.receive(4) == heat(3)
    station.deliver(status(accepted=2, rejected=1, watts=3))
    station.gateway.wait_for("all its commands have gone")
    fill(station, 4)
    station.assert_nothing_was_sent()
    redis.process.thaw()


@pytest.mark.parametrize(
    "words, message",
    [
        (["LAB HEAT with WATTS 200"], "WATTS"),
        (["LAB HEAT with BANK SPARE"], "--confirm"),
        (["LAB HAET"], "did you mean HEAT?"),
        (["LAB UNLOCK with KEY 5"], "a secret is never kept"),
        (["LAB HEAT", "--expires=-1m"], "before it could go"),
        (["LAB HEAT", "--not-before", "+2m", "--expires", "+1m"], "before it could go"),
        (["LAB HEAT", "--not-before", "600"], "+10m"),
        (["LAB HEAT", "--target", "AUX"], "--target is AUX"),
    ],
)
def test_a_command_is_checked_when_it_is_added(bench, redis, words, message):
    station = Station(bench, redis, "")
    done = station.gateway.tool("queue", "add", *words)
    assert done.returncode != 0 and message in done.stderr
    assert queued(station) == []


def test_a_refused_command_stays_first_until_it_can_go(bench, redis):
    station = Station(bench, redis, 'SELECT_COMMAND LAB HEAT\n  ONLY_IF "LAB STATUS VOLTS > 7.2" 900')
    station.run("link", "inhibit", "LAB_INT")
    station.run("queue", "add", "LAB HEAT with BANK SPARE", "--confirm")
    for cure, reason in [
        (lambda: station.run("link", "allow", "LAB_INT"), "inhibited"),
        (lambda: station.deliver(status()), "has not been received"),
    ]:
        station.run("queue", "release")
        assert reason in station.next_stage()[1]
        [entry] = station.listed("queue", "list")
        assert entry["queue"] == "held" and reason in entry["why_held"]
        cure()
    station.run("queue", "release")
    assert station.instrument.receive(4) == heat(10, 1)
    assert station.history() == {1: ["refused"], 2: ["refused"], 3: ["written"]}


def test_a_command_is_checked_again_at_its_release(bench, redis):
    station = Station(bench, redis, "")
    station.run("queue", "add", "LAB HEAT")
    bench.reload_with(station.gateway, DEFINITIONS.replace('10 "Power"', '99 "Power"'))
    station.run("queue", "release")
    assert "its definition was changed after it was queued" in station.next_stage()[1]
    bench.reload_with(station.gateway, DEFINITIONS.replace("Set the heater", "Warm it"))
    station.api.call("disable_cmd", "LAB HEAT")
    station.run("queue", "release")
    assert "is disabled" in station.next_stage()[1]
    station.assert_nothing_was_sent()


def test_a_command_stays_until_its_time_and_is_not_sent_after_it_expires(bench, redis):
    clock, faked = bench.new_clock()
    station = Station(bench, redis, "", variables=faked)
    station.run("queue", "add", "LAB HEAT with WATTS 1", "--not-before", "+1h")
    station.run("queue", "add", "LAB HEAT with WATTS 2", "--expires", time.time() + 1800)
    fill(station, 3)
    station.run("queue", "release")
    station.assert_nothing_was_sent()
    clock.write_text("+2h\n")
    assert station.instrument.receive(4) == heat(1)
    station.gateway.wait_for("Not sent: it expired at")
    station.assert_nothing_was_sent()
    assert queued(station) == ["LAB HEAT with WATTS 3"]


def test_hold_stops_a_command_that_has_left_the_queue_but_not_the_gateway(bench, redis):
    station = Station(bench, redis, VERIFIED)
    station.deliver(status())
    station.send("LAB HEAT with WATTS 1")
    fill(station, 2)
    station.run("queue", "release")
    redis.wait_for_link(txsize=1)
    assert "is being sent" in station.gateway.tool("queue", "remove", 1).stderr
    station.run("queue", "hold")
    station.deliver(status(accepted=1))
    assert station.instrument.receive(4) == heat(1)
    station.assert_nothing_was_sent()
    assert station.run("queue", "remove", 1) == "removed: LAB HEAT with WATTS 2\n" and queued(station) == []


@pytest.mark.parametrize("kill", [True, False])
def test_after_a_restart_the_queue_is_whole_and_held(bench, redis, kill):
    station = Station(bench, redis, VERIFIED)
    station.deliver(status())
    fill(station, 1, 2)
    station.run("queue", "add", "LAB PING with N 3", "--expires", "+1h")
    before = station.listed("queue", "list")
    station.run("queue", "release")
    assert station.instrument.receive(4) == heat(1) and station.next_stage()[0] == "written"
    station.restart(kill)
    station.deliver(status(), status(accepted=1, watts=1))
    station.assert_nothing_was_sent()
    after = station.listed("queue", "list")
    assert [entry | {"why_held": ""} for entry in after] == before[1:]
    assert "the gateway stopped while it was being verified" in after[0]["why_held"]
    station.run("queue", "remove", 2)
    station.run("queue", "release")
    assert station.instrument.receive(6) == lab.pings([3])
    assert station.listed("queue", "add", "LAB HEAT")["id"] == 4
