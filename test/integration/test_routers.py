"""Operators' tools on a ROUTER, and the commands that a link sends by itself."""

import json
import struct

import lab
import pytest
from harness import ROOT

HEAT, HAZARDOUS, TOO_HOT, NO_COMMAND = map(bytes.fromhex, ["04 09 32 00", "04 09 32 01", "04 09 65 00", "03 7F 00"])
SCPI = (ROOT / "docs/examples/power-supply/targets/PSU/cmd_tlm/cmd.txt").read_text().replace("PSU", "LAB")


def router(port, protocol=lab.PROTOCOL):
    return f"ROUTER TOOLS tcpip_server_interface.rb {port} {port} 3600 nil {protocol}\n  MAP_TARGET LAB\n"


def route(bench, redis, *flags, protocol=lab.PROTOCOL, link_protocol=lab.PROTOCOL):
    port = bench.new_port()
    gateway, instrument = bench.connect(redis, *flags, protocol=link_protocol, more=router(port, protocol))
    gateway.wait_for("TOOLS: listening")
    tool = bench.new_client(port)
    redis.wait_for_link("TOOLS", "router", clients=1)
    return gateway, instrument, tool


def record(name, packet, seconds=1_700_000_000, stored=False, extra=b""):
    """As PREIDENTIFIED frames it."""
    flags = bytes([0x80 * stored + 0x40 * bool(extra)]) + (struct.pack(">I", len(extra)) + extra if extra else b"")
    names = b"".join(bytes([len(word)]) + word.encode() for word in ("LAB", name))
    return flags + struct.pack(">II", seconds, 250_000) + names + struct.pack(">I", len(packet)) + packet


def test_every_tool_gets_the_telemetry_and_may_come_back(bench, redis):
    gateway, instrument, first = route(bench, redis)
    for turn in range(2):
        second = bench.new_client(first.link.getpeername()[1])
        gateway.wait_for("has connected", turn + 2)
        instrument.send(lab.numbered(range(100)))
        assert first.receive(600) == second.receive(600) == lab.numbered(range(100))
        second.hang_up()
    assert "loopback only" in gateway.wait_for("TOOLS: listening")
    assert gateway.stop() == 0 and first.receive() == b""


def test_a_tool_that_does_not_read_is_dropped_and_slows_nobody(bench, redis):
    port = bench.new_port()
    definitions = "TELEMETRY LAB ANY BIG_ENDIAN\nAPPEND_ITEM SIZE 32 UINT\nAPPEND_ITEM TEXT 0 STRING"
    packet = struct.pack(">I", 100_000).ljust(100_000, b"x")
    gateway, instrument = bench.connect(
        redis, definitions=definitions, protocol="LENGTH 0 32", more=router(port, "LENGTH 0 32")
    )
    bench.new_client(port, window=1024)
    quick = bench.new_client(port)
    redis.wait_for_link("TOOLS", "router", clients=2)
    for _ in range(200):
        instrument.send(packet)
        assert quick.receive(len(packet)) == packet
    gateway.wait_for("too slow")
    status = gateway.status()["routers"][0]
    assert (status["clients"], status["slow_clients"]) == (1, 1)


def test_a_tools_commands_are_identified_checked_and_recorded(bench, redis):
    gateway, instrument, tool = route(bench, redis)
    tool.send(HAZARDOUS + TOO_HOT + NO_COMMAND + HEAT)
    assert instrument.receive(4) == HEAT
    (entry,) = redis.read("DEFAULT__COMMAND__{LAB}__HEAT", 1)
    assert (entry["buffer"], json.loads(entry["extra"])["username"]) == (HEAT, "router TOOLS")
    assert gateway.status()["routers"][0]["not_commands"] == 1
    assert gateway.stop() == 0 and instrument.receive() == b""
    results = [line["result"] for line in gateway.exported("--commands") if "result" in line]
    reasons = ["Untested bank", "101", "SUCCESS"]
    assert len(results) == 3 and all(reason in result for reason, result in zip(reasons, results)), results


def test_a_disconnect_refuses_the_commands_that_still_wait(bench, redis):
    port = bench.new_port()
    gateway, instrument = bench.connect(redis, "--max-command-age", 9000, more="OPTION COMMAND_GAP 1\n" + router(port))
    bench.new_client(port).send(lab.pings(range(1000)))
    assert instrument.receive(6) == lab.pings([0])
    gateway.tool("link", "disconnect", "TOOLS")
    gateway.wait_for("refused: Not sent: TOOLS: disconnected on request")


def test_a_command_is_refused_if_its_turn_would_come_too_late(bench, redis):
    port = bench.new_port()
    gateway, instrument = bench.connect(redis, more="OPTION COMMAND_GAP 60\n" + router(port))
    bench.new_client(port).send(lab.pings([0, 1]))
    gateway.wait_for("--max-command-age")
    assert instrument.receive(6) == lab.pings([0])


def test_a_tools_commands_obey_an_inhibit(bench, redis):
    gateway, instrument, tool = route(bench, redis)
    gateway.tool("link", "inhibit", "LAB_INT")
    tool.send(HEAT)
    gateway.wait_for("refused: Not sent: commands are inhibited")
    gateway.tool("link", "allow", "LAB_INT")
    tool.send(lab.pings([1]))
    assert instrument.receive(6) == lab.pings([1])


def test_a_burst_of_commands_loses_none_even_if_the_tool_then_leaves(bench, redis):
    gateway, instrument, tool = route(bench, redis, "--max-command-age", 600)
    # More than a link's queue holds, in what can be one read.
    burst = lab.pings(range(10_000))
    tool.send(burst)
    tool.hang_up()
    assert instrument.receive(len(burst) // 2) == burst[: len(burst) // 2]
    assert gateway.status()["commands"]["refused"] == 0
    assert instrument.receive(len(burst) // 2) == burst[len(burst) // 2 :]


def test_a_reload_keeps_a_routers_tools(bench, redis):
    gateway, instrument, tool = route(bench, redis)
    (bench.plugin / "targets/LAB/cmd_tlm/lab.txt").write_text(lab.DEFINITIONS.replace("0 100 10", "0 200 10"))
    assert gateway.tool("reload").returncode == 0
    tool.send(TOO_HOT)
    assert instrument.receive(4) == TOO_HOT
    instrument.send(lab.numbered([1]))
    assert tool.receive(6) == lab.numbered([1])


def test_preidentified_carries_names_time_the_stored_flag_and_extra(bench, redis):
    _, instrument, tool = route(bench, redis, protocol="PREIDENTIFIED", link_protocol="PREIDENTIFIED")
    # Its ID is HK's, so only the name can make it NUMBERED.
    records = record("NUMBERED", lab.pings([1]), stored=True, extra=b'{"pass":7}') + record("NUMBERED", lab.pings([2]))
    instrument.send(records)
    assert tool.receive(len(records)) == records
    stored, live = redis.read(lab.RAW, 2)
    assert (stored["stored"], json.loads(stored["extra"]), live["stored"]) == ("true", {"pass": 7}, "false")
    assert stored["received_time"] == "1700000000250000000"


def test_a_harmless_name_does_not_get_a_hazardous_command_through(bench, redis):
    _, instrument, tool = route(bench, redis, protocol="PREIDENTIFIED")
    tool.send(record("PING", HAZARDOUS) + record("PING", TOO_HOT) + record("HEAT", HEAT))
    assert instrument.receive(4) == HEAT


@pytest.mark.parametrize("line", [b"OUTP 1", b"OUTP ON", b"VOLT 99", b"VOLT 99V", b"OUTP 1;VOLT 5", b"*RST;VOLT?"])
def test_text_that_is_not_wholly_a_permitted_command_is_refused(bench, redis, line):
    port, lines = bench.new_port(), "TERMINATED 0x0A 0x0A"
    _, instrument = bench.connect(redis, definitions=SCPI, protocol=lines, more=router(port, lines))
    bench.new_client(port).send(line + b"\nVOLT 5\n")
    assert instrument.receive(7) == b"VOLT 5\n"


def test_a_text_command_is_recorded_under_its_own_name(bench, redis):
    port, lines = bench.new_port(), "TERMINATED 0x0A 0x0A"
    gateway, _ = bench.connect(redis, definitions=SCPI, protocol=lines, more=router(port, lines))
    bench.new_client(port).send(b"VOLT?\n")
    assert "LAB GET_SETPOINT" in gateway.wait_for("ready-made bytes")


def test_connect_commands_go_out_in_order_on_each_connection(bench, redis):
    options = 'OPTION CONNECT_CMD LOG "LAB HEAT with WATTS 50"\nOPTION CONNECT_CMD DONT_LOG "LAB PING with N 1"'
    gateway, instrument = bench.connect(redis, more=options)
    assert instrument.receive(10) == HEAT + lab.pings([1])
    assert instrument.accept().receive(10) == HEAT + lab.pings([1])
    assert gateway.tool("reload").returncode == 0
    assert gateway.stop() == 0 and instrument.receive() == b""


def test_a_periodic_command_repeats_quietly_and_after_a_reconnect(bench, redis):
    gateway, instrument = bench.connect(redis, more='OPTION PERIODIC_CMD DONT_LOG 0.01 "LAB HEAT with WATTS 50"')
    assert instrument.receive(20) == HEAT * 5
    assert not gateway.matching("WATTS")
    assert instrument.accept().receive(20) == HEAT * 5
    entries = redis.read("DEFAULT__COMMAND__{LAB}__HEAT", 10)
    assert {json.loads(entry["extra"])["username"] for entry in entries} == {"LAB_INT PERIODIC_CMD"}


def test_a_hazardous_connect_command_is_refused(bench, redis):
    options = 'OPTION CONNECT_CMD LOG "LAB HEAT with BANK SPARE"\nOPTION CONNECT_CMD LOG "LAB PING with N 1"'
    gateway, instrument = bench.connect(redis, more=options)
    assert instrument.receive(6) == lab.pings([1])
    gateway.wait_for("this command will be refused")
