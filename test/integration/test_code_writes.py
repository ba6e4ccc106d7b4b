"""What is said of a command that the plugin's code writes in pieces, or asks for by itself."""

import lab
import own_classes as own
import pytest
from own_classes import in_both_languages

PIECEWISE = "  PROTOCOL READ_WRITE piecewise_protocol.x\n  SECRET ENV KEY LAB_KEY"
on_both_kinds_of_socket = pytest.mark.parametrize("has_socket", [False, True])


def start(bench, redis, ending, *flags, has_socket=False):
    instrument = bench.new_instrument()
    block = (
        lab.block(f"socket_interface.x {instrument.port}", more=f"  PROTOCOL READ_WRITE {lab.PROTOCOL}\n{PIECEWISE}")
        if has_socket
        else lab.interface(instrument.port, more=PIECEWISE)
    )
    return own.start(bench, redis, ending, block, *flags, LAB_KEY="sesame"), instrument.accept()


@in_both_languages
@on_both_kinds_of_socket
def test_a_protocol_that_writes_all_by_itself_and_stops_has_written_it(bench, redis, ending, has_socket):
    gateway, instrument = start(bench, redis, ending, has_socket=has_socket)
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    assert instrument.receive(6)[1:] == lab.pings([1])[1:]
    assert gateway.status()["commands"]["uncertain"] == 0


@in_both_languages
@on_both_kinds_of_socket
@pytest.mark.parametrize("number, says, size", [(2, "halfway", 1), (3, "no response", 6)])
def test_an_exception_after_a_frame_is_uncertain_and_ends_the_connection(
    bench, redis, ending, has_socket, number, says, size
):
    gateway, instrument = start(bench, redis, ending, has_socket=has_socket)
    result = redis.command("PING", {"N": number})
    assert result.startswith("Uncertain: ") and says in result
    gateway.wait_for("link lost")
    assert gateway.stop() == 0 and len(instrument.receive()) == size


@pytest.mark.parametrize("action", ["inhibit", "disconnect"])
def test_the_rest_of_a_command_does_not_go_once_that_is_forbidden(bench, redis, action):
    gateway, instrument = start(bench, redis, "py")
    request = redis.request("PING", {"N": 4})
    assert len(instrument.receive(1)) == 1
    assert gateway.tool("link", action, "LAB_INT").returncode == 0
    (bench.plugin / "go").touch()
    assert redis.result_of(request).startswith("Uncertain: ")
    assert instrument.receive() == b""


@pytest.mark.parametrize("celsius, stage", [(21, "unknown"), (1, "completed")])
def test_only_telemetry_that_follows_the_last_frame_verifies_a_command(bench, redis, celsius, stage):
    bench.write_plugin()
    (bench.plugin / "operations.txt").write_text('SELECT_COMMAND LAB PING\n  COMPLETED_IF "LAB HK TEMP == 21" 900\n')
    gateway, instrument = start(bench, redis, "py")
    request = redis.request("PING", {"N": 4})
    instrument.receive(1)
    instrument.send(lab.housekeeping(celsius))
    redis.values("HK", 1)
    (bench.plugin / "go").touch()
    assert redis.result_of(request) == "SUCCESS"
    instrument.send(lab.housekeeping(21))
    assert gateway.wait_for_status(lambda it: sum(it["verified"].values()) == 1)["verified"][stage] == 1


def test_a_write_that_outlasts_its_connection_leaves_the_next_one_alone(bench, redis):
    gateway, instrument = start(bench, redis, "py")
    request = redis.request("PING", {"N": 4})
    instrument.receive(1)
    instrument.accept()
    assert redis.result_of(request).startswith("Uncertain: ")
    gateway.wait_for("LAB_INT: connected", 2)
    (bench.plugin / "go").touch()
    assert redis.command("PING", {"N": 5}) == "SUCCESS"
    assert instrument.receive(6)[1:] == lab.pings([5])[1:]


def test_a_child_with_its_own_socket_is_killed_in_time_while_the_event_loop_is_held_up(bench, redis):
    instrument = bench.new_instrument()
    slow = "COMMAND LAB SLOW BIG_ENDIAN\n  APPEND_PARAMETER N 8 UINT 0 9 0\n    WRITE_CONVERSION slow_conversion.py\n"
    block = lab.block(f"socket_interface.x {instrument.port}", more=PIECEWISE)
    plugin = own.write_plugin(bench, "py", block, lab.DEFINITIONS + slow)
    (plugin / "targets/LAB/lib/slow_conversion.py").write_text("import threading\nthreading.Event().wait()\n")
    gateway = bench.run(redis.url, own.FLAG, "--max-command-age", "2", LAB_KEY="")
    gateway.wait_for("LAB_INT: connected")
    request = redis.request("PING", {"N": 4})
    assert len(instrument.accept().receive(1)) == 1
    redis.request("SLOW")
    assert instrument.receive() == b""
    assert not gateway.matching("load took over")
    assert redis.result_of(request).startswith("Uncertain: ")


@in_both_languages
def test_a_protocol_has_its_secrets_current_values_and_commands(bench, redis, ending):
    gateway, instrument = start(bench, redis, ending)
    instrument.send(lab.housekeeping(21))
    redis.values("HK", 1)
    instrument.send(lab.numbered([9]))
    assert instrument.receive(6)[1:] == lab.pings([9])[1:]
    gateway.wait_for("the key is sesame")
    gateway.wait_for("it was 21.0 C")


LATE = """#!/usr/bin/python3
import json, sys, time
for line in sys.stdin:
    call = json.loads(line)
    print(json.dumps({"answer": call["id"]}), flush=True)
    if call["call"] == "connect":
        made_at = time.clock_gettime_ns(time.CLOCK_BOOTTIME) - 11 * 10**9
        print(json.dumps({"call": "cmd", "text": "LAB HEAT", "made_at": made_at}), flush=True)
"""


def test_a_command_from_code_is_as_old_as_the_call(bench, redis):
    own.write_program(bench, lab.block("PROGRAM ./program"), LATE)
    assert "--max-command-age" in bench.run(redis.url, own.FLAG).wait_for("LAB HEAT")
