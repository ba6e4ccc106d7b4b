"""Alarms, interlocks and events."""

import csv
import io
import math

import lab
import pytest
from harness import groundgate
from lab import housekeeping
from operations import DEFINITIONS, VERIFIED, Station, heat, said, status

CUT = 'ON_LIMIT LAB HK TEMP RED_HIGH "LAB HEAT with WATTS 0"\n'
TEMP = ("LAB", "HK", "TEMP")


def states(station, kind="limits"):
    alarms = [alarm for alarm in station.listed("alarms") if alarm["kind"] == kind]
    return [(alarm["worst_state"], alarm["present_state"], alarm["acknowledged_by"] is not None) for alarm in alarms]


def test_a_red_value_in_the_night_is_there_in_the_morning_until_it_is_acknowledged(bench, redis):
    station = Station(bench, redis, "")
    redis.process.freeze()
    station.deliver(*map(housekeeping, (20, 45, 55, 85, 60, 20, 45, 20)))
    redis.process.thaw()
    station.restart(kill=False)
    [alarm] = station.listed("alarms")
    assert (alarm["target_name"], alarm["packet_name"], alarm["item_name"]) == TEMP
    assert (alarm["worst_state"], alarm["worst_value"], alarm["present_state"]) == ("RED_HIGH", 85, "GREEN")
    assert (alarm["times"], alarm["acknowledged_by"], alarm["is_stale"]) == (2, None, True)
    assert "RED_HIGH  GREEN (stale)  NO            85 C" in station.run("alarms")
    metrics = station.api.fetch("/metrics")[1]
    assert 'groundgate_alarms{severity="CRITICAL",state="unacknowledged"} 1' in metrics

    station.run("alarms", "ack", *TEMP, "--note", "=Door, open")
    assert station.listed("alarms") == []
    rows = list(csv.DictReader(io.StringIO(station.gateway.export("--alarms", "--format", "csv").decode())))
    assert (rows[0]["worst_state"], rows[-1]["note"], rows[-1]["ended"]) == ("YELLOW_HIGH", "'=Door, open", "true")
    assert "there is no alarm for LAB HK TEMP" in station.gateway.tool("alarms", "ack", *TEMP).stderr


def test_an_acknowledged_alarm_stays_until_it_is_normal_and_asks_again_if_it_gets_worse(bench, redis):
    station = Station(bench, redis, "")
    live = station.new_live().subscribe(alarms=True)
    station.deliver(housekeeping(45))
    assert live.receive()["worst_state"] == "YELLOW_HIGH"
    station.run("alarms", "ack", "lab hk temp")
    station.restart()
    assert states(station) == [("YELLOW_HIGH", "YELLOW_HIGH", True)]
    station.deliver(housekeeping(60))
    assert states(station) == [("RED_HIGH", "RED_HIGH", False)]
    seen = dict(zip(("target_name", "packet_name", "item_name"), TEMP), action="ack", worst_state="YELLOW_HIGH")
    assert "has become RED_HIGH meanwhile" in station.api.fetch("/api/change_alarms", seen)[1]
    station.run("alarms", "ack", "--all")
    station.restart()
    station.deliver(housekeeping(20))
    assert states(station) == []


@pytest.mark.parametrize("seen, later, worst", [(60, (45, 55), "RED_HIGH"), (-30, (90,), "RED_HIGH")])
def test_a_relapse_or_a_swing_to_the_other_side_needs_a_new_acknowledgement(bench, redis, seen, later, worst):
    station = Station(bench, redis, "")
    station.deliver(housekeeping(seen))
    station.run("alarms", "ack", *TEMP)
    station.deliver(*map(housekeeping, (*later, 20)))
    station.restart(kill=False)
    assert states(station) == [(worst, "GREEN", False)]


def test_an_alarm_is_shelved_for_a_time_and_through_a_restart(bench, redis):
    station = Station(bench, redis, "")
    station.deliver(housekeeping(60))
    station.run("alarms", "shelve", *TEMP, "--for", 900)
    station.restart()
    assert station.gateway.status()["alarms"] == {"open": 1, "unacknowledged": 0, "shelved": 1, "worst_severity": ""}
    live = station.new_live().subscribe(alarms=True)
    station.run("alarms", "shelve", *TEMP, "--for", 0.01)
    assert [live.receive()["shelved_by"] is None for _ in range(2)] == [False, True]
    assert station.gateway.status()["alarms"]["unacknowledged"] == 1

    station.run("alarms", "ack", *TEMP)
    for action, shelved in [(["shelve", "--for", 900], 1), (["unshelve"], 0)]:
        station.run("alarms", *action, "--all")
        assert station.gateway.status()["alarms"]["shelved"] == shelved


@pytest.mark.parametrize("mode, current", [("", b"RED_HIGH"), ("STORED_LIMITS_MODE PROCESS", b"GREEN")])
def test_stored_telemetry_never_raises_or_clears_an_alarm_or_fires_an_interlock(bench, redis, mode, current):
    station = Station(bench, redis, CUT, target_lines=mode)
    station.deliver(housekeeping(60), stored=True)
    assert states(station) == []
    station.assert_nothing_was_sent()
    station.deliver(housekeeping(60))
    assert station.instrument.receive(4) == heat(0)
    station.run("alarms", "ack", *TEMP)
    station.deliver(housekeeping(20), stored=True)
    assert states(station) == [("RED_HIGH", "RED_HIGH", True)]
    redis.values("HK", 3)
    assert redis.client.hget("DEFAULT__current_limits", "LAB__HK__TEMP") == current
    station.deliver(housekeeping(60))
    station.assert_nothing_was_sent()


def test_a_value_that_flaps_does_not_fill_the_journal(bench, redis):
    station = Station(bench, redis, "")
    station.deliver(*[housekeeping(60), housekeeping(20)] * 5000)
    assert station.listed("alarms")[0]["times"] == 5000
    assert len(station.gateway.exported("--alarms")) < 100


def test_a_packet_that_stops_coming_is_an_alarm(bench, redis):
    station = Station(bench, redis, "ALARM_IF_SILENT LAB STATUS 0.05")
    station.gateway.wait_for("ALARM: LAB STATUS RECEIVED_COUNT is SILENT")
    station.deliver(status(), stored=True)
    assert states(station, "silence") == [("SILENT", "SILENT", False)]
    station.run("alarms", "ack", "LAB STATUS RECEIVED_COUNT")
    station.deliver(status())
    station.gateway.wait_for("is SILENT", times=2)
    (bench.plugin / "operations.txt").write_text("")
    station.run("reload")
    assert states(station, "silence") == [("SILENT", "NOT_WATCHED", False)]


def test_an_interlock_fires_once_for_each_time_that_the_state_is_entered(bench, redis):
    station = Station(bench, redis, CUT)
    redis.process.freeze()
    station.api.call("inject_tlm", "LAB", "HK", {"TEMP": 120}, type="RAW")
    station.assert_nothing_was_sent()
    station.deliver(housekeeping(60))
    assert station.instrument.receive(4) == heat(0)
    redis.process.thaw()
    station.deliver(housekeeping(85))
    station.run("reload")
    station.deliver(housekeeping(85))
    station.assert_nothing_was_sent()
    station.restart()
    station.deliver(housekeeping(85))
    station.gateway.wait_for("tripped before the restart")
    station.assert_nothing_was_sent()
    station.deliver(housekeeping(45), housekeeping(50))
    assert station.instrument.receive(4) == heat(0)
    fired = [line for line in station.gateway.exported("--commands") if "interlock" in line]
    assert [line["username"] for line in fired] == ["interlock on LAB HK TEMP"] * 2
    assert states(station, "interlock") == []


def test_an_interlock_waits_for_persistence_and_may_be_hazardous_if_its_line_says_so(bench, redis):
    operations = 'ON_LIMIT LAB HK TEMP RED "LAB HEAT with BANK SPARE" HAZARDOUS'
    station = Station(bench, redis, operations, lab.DEFINITIONS.replace("DEFAULT 1 ENABLED", "DEFAULT 2 ENABLED"))
    station.deliver(*map(housekeeping, (20, 20, 60, 20, -30)))
    station.assert_nothing_was_sent()
    station.deliver(housekeeping(-30))
    assert station.instrument.receive(4) == heat(10, 1)


def test_an_interlock_goes_ahead_of_the_commands_that_wait(bench, redis):
    station = Station(bench, redis, VERIFIED + 'ON_LIMIT LAB HK TEMP RED "LAB PING with N 9"')
    station.gateway.wait_for("ready")
    station.deliver(status())
    for watts in (1, 2):
        redis.request("HEAT", {"WATTS": watts})
    redis.wait_for_link(txsize=1, txcnt=1)
    station.deliver(housekeeping(60))
    assert station.instrument.receive(10) == heat(1) + lab.pings([9])


def test_what_an_interlock_has_overtaken_cannot_undo_it(bench, redis):
    station = Station(bench, redis, VERIFIED + CUT)
    station.gateway.wait_for("ready")
    station.deliver(status())
    waiting = [redis.request("HEAT", {"WATTS": watts}) for watts in (1, 2)][1]
    redis.request("PING", {"N": 3})
    redis.wait_for_link(txsize=2, txcnt=1)
    for text in ("LAB PING with N 4", "LAB HEAT with WATTS 5"):
        station.run("queue", "add", text, "--not-before", "+1h")
    station.run("queue", "release")
    station.deliver(housekeeping(60))
    assert station.instrument.receive(14) == heat(1) + heat(0) + lab.pings([3])
    assert "it could undo ON_LIMIT LAB HK TEMP" in redis.result_of(waiting)
    assert "it could undo ON_LIMIT LAB HK TEMP" in station.listed("queue", "list")[0]["why_held"]


def test_an_interlock_whose_states_are_edited_does_not_fire_again(bench, redis):
    station = Station(bench, redis, CUT)
    station.deliver(housekeeping(60))
    assert station.instrument.receive(4) == heat(0)
    station.gateway.wait_for("ON_LIMIT LAB HK TEMP RED_HIGH LAB HEAT with WATTS 0 has fired")
    (bench.plugin / "operations.txt").write_text(CUT.replace("RED_HIGH", "RED"))
    station.run("reload")
    station.deliver(housekeeping(60))
    station.assert_nothing_was_sent()
    assert "0 armed, 1 tripped; 1 fired" in station.run("status")
    assert "ON_LIMIT LAB HK TEMP RED LAB HEAT with WATTS 0" in groundgate("check", bench.plugin).stdout
    station.deliver(housekeeping(20), housekeeping(-30))
    assert station.instrument.receive(4) == heat(0)


@pytest.mark.parametrize("packet", [status(volts=math.nan), b"\x05" + status()[1:5]], ids=["NaN", "too short"])
def test_a_value_that_cannot_be_read_is_an_alarm_and_neither_fires_nor_arms_an_interlock(bench, redis, packet):
    definitions = DEFINITIONS.replace("VOLTS 32 FLOAT", "VOLTS 32 FLOAT\nLIMITS DEFAULT 1 ENABLED 1 2 10 11")
    lines = (
        'ON_LIMIT LAB STATUS VOLTS RED_HIGH "LAB PING with N 1"\nON_LIMIT LAB STATUS VOLTS RED_LOW "LAB PING with N 2"'
    )
    station = Station(bench, redis, lines, definitions)
    station.deliver(status(volts=12))
    assert station.instrument.receive(6) == lab.pings([1])
    station.deliver(packet, status(volts=12))
    station.assert_nothing_was_sent()
    [alarm] = [alarm for alarm in station.listed("alarms") if alarm["kind"] == "interlock"]
    assert alarm["worst_state"] == "UNREADABLE" and "N 1" in alarm["worst_value"] and "N 2" in alarm["worst_value"]


def test_an_interlock_does_not_wait_for_a_counter_and_then_neither_command_is_credited(bench, redis):
    station = Station(bench, redis, VERIFIED + CUT)
    station.deliver(status())
    station.send("LAB HEAT with WATTS 50")
    station.deliver(housekeeping(60))
    assert station.instrument.receive(8) == heat(50) + heat(0)
    station.deliver(status(accepted=1))
    assert station.history() == {1: ["written"], 2: ["written"]}


def test_an_interlock_that_cannot_be_sent_is_an_alarm_and_is_not_sent_later(bench, redis):
    station = Station(bench, redis, CUT)
    station.run("link", "inhibit", "LAB_INT")
    station.deliver(housekeeping(60))
    [alarm] = [alarm for alarm in station.listed("alarms") if alarm["kind"] == "interlock"]
    assert alarm["worst_state"] == "NOT_SENT" and "commands are inhibited on LAB_INT" in alarm["worst_value"]
    station.run("link", "allow", "LAB_INT")
    station.deliver(housekeeping(60))
    station.assert_nothing_was_sent()


@pytest.mark.parametrize("ending, state", [("rejected", "FAILED"), ("killed", "NOT_CONFIRMED")])
def test_an_interlock_whose_command_is_not_confirmed_is_an_alarm(bench, redis, ending, state):
    station = Station(bench, redis, VERIFIED + CUT)
    station.deliver(status(), housekeeping(60))
    assert station.next_stage()[0] == "written"
    station.deliver(status(rejected=1)) if ending == "rejected" else station.restart()
    assert states(station, "interlock") == [(state, "", False)]


def test_events_reach_the_log_the_socket_and_the_record_as_text(bench, redis):
    station = Station(bench, redis, "EVENT LAB SAID TEXT KIND ID\n  SEVERITY 3 ERROR")
    live = station.new_live().subscribe(events=True)
    station.deliver(said(3, b"No such app\n\x1b[2J\xff\0junk"), said(2, b"Fine"))
    station.deliver(said(2, b"Old"), stored=True)
    assert "ERROR LAB event ERROR 5: No such app \\x1b[2J\\xff" in station.gateway.wait_for("No such app")
    station.gateway.wait_for("INFO  LAB event 2 5: Old (stored)")
    assert live.receive()["level"] == "ERROR"
    assert [event["message"] for event in station.api.console("events", after=1)["events"]] == ["Fine", "Old"]
    assert [event["remark"] for event in station.gateway.exported("--events")] == ["", "", "stored"]
