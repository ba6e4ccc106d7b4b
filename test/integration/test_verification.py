"""What becomes of a command after it is written, and what has to hold before it is."""

import csv
import io

import lab
import pytest
from offline import left_out, plugin, refusal
from operations import DEFINITIONS, VERIFIED, Station, heat, said, status

STAGES = "DEFAULT__command_stages"
GUARDED = 'SELECT_COMMAND LAB HEAT\n  ONLY_IF "LAB STATUS VOLTS > 7.2" 900\n  ONLY_IF "LAB HK MODE == RUN" 900\n'


def test_each_stage_reaches_the_tool_the_stream_the_socket_the_record_and_the_metrics(bench, redis):
    station = Station(bench, redis, VERIFIED)
    station.gateway.wait_for("ready")
    station.deliver(status(accepted=255))
    tool = station.start_cmd("--until", "completed", "LAB HEAT with WATTS 40")
    assert station.instrument.receive(4) == heat(40)
    assert redis.read(lab.ACKS, 1)[0]["result"] == "SUCCESS"
    station.deliver(status(accepted=0))
    tool.wait_for("accepted: LAB STATUS ACCEPTED went from 255 to 0 (packet 2)")
    station.deliver(status(accepted=0, watts=40))
    assert tool.wait() == 0 and tool.lines[-1] == "completed: LAB STATUS WATTS is 40 (packet 3)"

    stages = ["written", "accepted", "completed"]
    assert [station.next_stage()[0] for _ in stages] == stages
    assert [(entry["stage"], entry["final"]) for entry in redis.read(STAGES, 3)] == list(
        zip(stages, ["false", "false", "true"])
    )
    assert station.history() == {1: stages}
    assert station.gateway.exported("--commands")[-1]["evidence"] == "LAB STATUS WATTS is 40 (packet 3)"
    assert 'groundgate_command_verifications_total{stage="completed"} 1' in station.api.fetch("/metrics")[1]


def test_a_command_that_fails_on_board_is_no_success_in_the_record(bench, redis):
    station = Station(bench, redis, VERIFIED)
    station.gateway.wait_for("ready")
    # The value that it asks for is there already, which must not count before it is accepted.
    station.deliver(status(watts=40))
    tool = station.start_cmd("--until", "accepted", "LAB HEAT with WATTS 40")
    station.instrument.receive(4)
    station.deliver(status(watts=40), status(watts=40, rejected=1))
    assert tool.wait() == 1 and tool.lines[-1] == "failed: LAB STATUS REJECTED went from 0 to 1 (packet 3)"
    [row] = csv.DictReader(io.StringIO(station.gateway.export("--commands", "--format", "csv").decode()))
    assert (row["outcome"], row["result"]) == ("failed", "Failed: LAB STATUS REJECTED went from 0 to 1 (packet 3)")


def test_only_live_packets_after_the_command_count_and_redis_is_not_needed(bench, redis):
    station = Station(bench, redis, VERIFIED)
    station.deliver(status(accepted=7), status(accepted=8))
    server = redis.process
    server.freeze()
    station.send("LAB HEAT with WATTS 40")
    station.deliver(status(accepted=9, watts=40), stored=True)
    station.api.call("inject_tlm", "LAB", "STATUS", {"ACCEPTED": 9, "WATTS": 40})
    # A reboot takes the counter back, and that is no wrap.
    station.deliver(status(accepted=8), status(accepted=0))
    assert station.history() == {1: ["written"]}
    station.deliver(status(accepted=1))
    assert station.next_stage() == ("accepted", "Accepted: LAB STATUS ACCEPTED went from 0 to 1 (packet 7)")
    server.thaw()
    assert [entry["stage"] for entry in redis.read(STAGES, 2)] == ["written", "accepted"]


def test_commands_that_share_a_counter_go_one_at_a_time(bench, redis):
    station = Station(bench, redis, VERIFIED)
    station.gateway.wait_for("ready")
    station.deliver(status())
    requests = [redis.request("HEAT", {"WATTS": watts}) for watts in (1, 2)]
    assert station.instrument.receive(4) == heat(1)
    redis.wait_for_link(txsize=1)
    station.deliver(status(), status(accepted=1))
    assert station.instrument.receive(4) == heat(2) and redis.result_of(requests[1]) == "SUCCESS"
    station.deliver(status(accepted=1), status(accepted=1, rejected=1, watts=1))
    assert station.history() == {1: ["written", "accepted", "completed"], 2: ["written", "failed"]}


def test_a_step_that_comes_after_a_timeout_is_not_given_to_the_next_command(bench, redis):
    operations = VERIFIED + 'SELECT_COMMAND LAB PING\n  ACCEPTED_IF "LAB STATUS ACCEPTED increases" 0.05\n'
    station = Station(bench, redis, operations)
    station.deliver(status())
    station.send("LAB PING with N 1")
    assert station.next_stage() == (
        "timed_out",
        "Timed out: not accepted within 0.05 s: 'LAB STATUS ACCEPTED increases' did not hold: "
        "LAB STATUS ACCEPTED has had no value",
    )
    station.send("LAB HEAT")
    station.deliver(status(accepted=1))
    assert station.history()[2] == ["written"]
    station.deliver(status(accepted=2))
    assert station.next_stage()[0] == "accepted"


def test_a_command_that_waits_too_long_for_a_counter_is_refused_and_never_sent(bench, redis):
    station = Station(bench, redis, VERIFIED, max_age=1)
    station.deliver(status())
    while station.send("LAB HEAT with WATTS 1")["outcome"] != "written":
        pass
    result = station.send("LAB HEAT with WATTS 2")["result"]
    assert "past --max-command-age" in result and "was kept for command" in result
    assert station.instrument.receive(4) == heat(1)
    station.deliver(status(accepted=1))
    station.assert_nothing_was_sent()


def test_an_event_that_comes_before_the_counter_still_completes_the_command(bench, redis):
    done = "SELECT_COMMAND LAB HEAT\n  COMPLETED_IF \"LAB SAID TEXT == 'on' or LAB SAID KIND == 9\" 900\n"
    station = Station(bench, redis, f"{VERIFIED}{done}EVENT LAB SAID TEXT")
    station.deliver(status())
    station.send("LAB HEAT")
    station.deliver(said(0, b"on"), said(0, b"chatter"), status(accepted=1))
    assert station.history() == {1: ["written", "accepted", "completed"]}


@pytest.mark.parametrize("kill", [True, False])
def test_a_restart_ends_an_open_verification_as_unknown(bench, redis, kill):
    station = Station(bench, redis, VERIFIED)
    station.gateway.wait_for("ready")
    station.deliver(status())
    tool = station.start_cmd("--until", "completed", "LAB HEAT with WATTS 40")
    tool.wait_for("written")
    station.restart(kill)
    station.deliver(status(), status(accepted=1, watts=40))
    assert station.history() == {1: ["written", "unknown"]}
    assert tool.wait() == 1 and tool.lines[-1].startswith("unknown: the gateway ")
    station.assert_nothing_was_sent()


def test_until_sends_nothing_that_could_never_reach_the_stage(bench, redis):
    station = Station(bench, redis, VERIFIED)
    station.gateway.wait_for("ready")
    done = station.gateway.tool("cmd", "--until", "accepted", "LAB PING with N 1")
    assert done.returncode == 1 and "no verifier that could show it accepted" in done.stderr
    station.assert_nothing_was_sent()


def test_a_precondition_refuses_a_value_that_is_missing_wrong_overridden_or_from_an_earlier_run(bench, redis):
    station = Station(bench, redis, GUARDED)
    station.deliver(lab.housekeeping(20))
    station.deliver(status(), stored=True)
    assert station.send("LAB HEAT")["result"] == (
        "Not sent: precondition 1, 'LAB STATUS VOLTS > 7.2', does not hold: LAB STATUS VOLTS has not been received"
    )
    # As a 32-bit float, this is a little under 7.2; it must not be either more or less.
    station.deliver(status(volts=7.2))
    assert "LAB STATUS VOLTS is 7.2" in station.send("LAB HEAT")["result"]
    station.deliver(status(volts=8))
    station.api.call("override_tlm", "LAB STATUS VOLTS = 9")
    assert "VOLTS is overridden" in station.send("LAB HEAT")["result"]
    station.api.call("normalize_tlm", "LAB STATUS VOLTS")
    station.api.call("inject_tlm", "LAB", "STATUS", {"VOLTS": 9})
    assert "VOLTS is overridden" in station.send("LAB HEAT")["result"]
    station.deliver(status(volts=8))
    assert station.send("LAB HEAT with WATTS 5")["outcome"] == "written"
    assert station.instrument.receive(4) == heat(5)
    station.restart()
    assert "is stale: it came before the gateway started" in station.send("LAB HEAT")["result"]
    station.assert_nothing_was_sent()


def test_a_value_can_be_too_old_for_its_line(bench, redis):
    station = Station(bench, redis, 'SELECT_COMMAND LAB *\n  ONLY_IF "LAB STATUS VOLTS > 7.2" 0.000001\n')
    station.deliver(status())
    assert "s old, and may be 1e-06 s" in station.send("LAB HEAT")["result"]


def test_a_waiver_is_of_one_precondition_and_is_recorded(bench, redis):
    station = Station(bench, redis, GUARDED)
    station.gateway.wait_for("ready")
    station.deliver(status(volts=6))
    assert "precondition 2, 'LAB HK MODE == RUN'" in station.gateway.tool("cmd", "LAB HEAT", "--waive", 1).stderr
    assert "no precondition '3'" in station.gateway.tool("cmd", "LAB HEAT", "--waive", 3).stderr
    station.deliver(lab.housekeeping(20))
    station.run("cmd", "LAB HEAT with WATTS 3", "--waive", 1)
    assert station.instrument.receive(4) == heat(3)
    assert "'LAB STATUS VOLTS > 7.2', does not hold: LAB STATUS VOLTS is 6.0" in (
        station.gateway.exported("--commands")[-1]["waived"]
    )
    station.gateway.wait_for(" waived for cmd(")


def test_another_command_with_the_same_bytes_does_not_get_round_a_precondition(bench, redis):
    twin = (
        "COMMAND LAB ANY BIG_ENDIAN\n  APPEND_PARAMETER LEN 8 UINT 0 255 0\n  APPEND_PARAMETER REST 24 UINT MIN MAX 0\n"
    )
    station = Station(bench, redis, GUARDED, definitions=DEFINITIONS + twin)
    assert "'LAB STATUS VOLTS > 7.2', does not hold" in station.send("LAB ANY with REST 0x090100")["result"]
    station.assert_nothing_was_sent()


@pytest.mark.parametrize(
    "lines, message",
    [
        ('ONLY_IF "LAB HK TEMP > 1"', "1: ONLY_IF belongs under a SELECT_COMMAND"),
        ("SELECT_COMMAND LAB HAET", "1: LAB has no command HAET; did you mean HEAT?"),
        ("SELECT_COMMAND LAB X*", "1: LAB has no command X*"),
        ('SELECT_COMMAND LAB *\nCOMPLETED_IF "LAB STATUS WATTS == <WATTS>"', "2: in this condition, LAB PING has no"),
        ('SELECT_COMMAND LAB HEAT\nACCEPTED_IF "LAB HK TEMP increases" 0', "2: the seconds must be above 0"),
        ('SELECT_COMMAND LAB HEAT\nACCEPTED_IF "LAB HK ID > 1"\nACCEPTED_IF "LAB HK ID > 2"', "3: these commands have"),
        ('SELECT_COMMAND LAB UNLOCK\nCOMPLETED_IF "LAB HK ID == <KEY>"', "KEY cannot be compared: it is a secret"),
        ("SELECT_COMMAND LAB HEAT\nPUS_VERIFICATION 3 5", "2: a report's data starts after its headers"),
        ('ON_LIMIT LAB HK TEMP RED_HOT "LAB HEAT"', "1: the limits of TEMP never give the state 'RED_HOT'"),
        ('ON_LIMIT LAB HK MODE RED "LAB HEAT"', "1: the limits of MODE never give the state 'RED'"),
        ('ON_LIMIT LAB HK LEN RED "LAB HEAT"', "1: LEN has no limits"),
        ('ON_LIMIT LAB HK TEMP RED "LAB HEAT with WATTS 200"', "1: Command parameter 'LAB HEAT WATTS'"),
        ('ON_LIMIT LAB HK TEMP RED "LAB HEAT with BANK SPARE"', "1: LAB HEAT is hazardous"),
        ('ON_LIMIT LAB HK TEMP RED "LAB HEAT"\nON_LIMIT lab hk temp red "lab heat"', "2: there is already a line"),
        ("EVENT LAB SAID TXET", "1: LAB SAID has no item TXET; did you mean TEXT?"),
        ("SEVERITY 1 ERROR", "1: SEVERITY belongs under an EVENT"),
        ("ALARM_IF_SILENT LAB KH 5", "1: LAB has no packet KH"),
    ],
)
def test_a_mistake_in_operations_is_refused_with_its_line(tmp_path, lines, message):
    complaint = refusal("check", plugin(tmp_path, DEFINITIONS, {"operations.txt": lines}))
    assert "operations.txt:" in complaint and message in complaint


def test_what_is_said_of_one_command_replaces_what_is_said_of_all_wherever_it_stands(bench, redis):
    operations = 'SELECT_COMMAND LAB PING\n  NOT_VERIFIED\nSELECT_COMMAND LAB *\n  ACCEPTED_IF "LAB STATUS ID == 4" 900'
    station = Station(bench, redis, operations)
    assert left_out(bench.plugin) == {}
    assert [station.send(text)["verifying"] for text in ("LAB PING with N 1", "LAB HEAT")] == [False, True]


def test_a_value_that_already_held_does_not_complete_a_command_while_an_earlier_one_may_change_it(bench, redis):
    station = Station(bench, redis, 'SELECT_COMMAND LAB HEAT\n  COMPLETED_IF "LAB STATUS WATTS == <WATTS>" 900')
    station.deliver(status(watts=0))
    for watts in (50, 0):
        station.send(f"LAB HEAT with WATTS {watts}")
    station.deliver(status(watts=0), status(watts=50))
    assert station.history() == {1: ["written", "completed"], 2: ["written"]}
    station.deliver(status(watts=0))
    assert station.history()[2] == ["written", "completed"]


def test_a_command_that_changes_a_value_is_completed_though_an_earlier_one_never_is(bench, redis):
    station = Station(bench, redis, 'SELECT_COMMAND LAB HEAT\n  COMPLETED_IF "LAB STATUS WATTS == <WATTS>" 900')
    station.deliver(status(watts=0))
    for watts in (50, 7):
        station.send(f"LAB HEAT with WATTS {watts}")
    station.deliver(status(watts=7))
    assert station.history() == {1: ["written"], 2: ["written", "completed"]}
