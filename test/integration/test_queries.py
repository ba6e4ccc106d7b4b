"""Instruments that answer queries. The power supply's plugin is the manual's example."""

import lab
import pytest
from harness import PATIENCE, ROOT

EXAMPLE = ROOT / "docs/examples/power-supply"
SHORT_TIMEOUT = 2

TEMPLATES = """
COMMAND LAB SET BIG_ENDIAN
  APPEND_PARAMETER VOLTS 64 FLOAT 0 30 0
  APPEND_PARAMETER CMD_TEMPLATE 256 STRING "VOLT <VOLTS>"
COMMAND LAB MEASURE BIG_ENDIAN
  APPEND_PARAMETER CHANNEL 8 UINT 1 2 1
  APPEND_PARAMETER CMD_TEMPLATE 256 STRING "MEAS? (@<CHANNEL>)"
  APPEND_PARAMETER RSP_TEMPLATE 256 STRING "<VOLTS>;<AMPS>"
  APPEND_PARAMETER RSP_PACKET 256 STRING "READING"
TELEMETRY LAB READING BIG_ENDIAN
  APPEND_ITEM VOLTS 32 FLOAT
  APPEND_ITEM AMPS 32 FLOAT
"""


def template_protocol(timeout=PATIENCE, ignored_lines=0):
    return f"TEMPLATE 0x0A 0x0A {ignored_lines} nil 1 true 0 nil false {timeout}"


def read_line(peer):
    line = b""
    while not line.endswith(b"\n") and (byte := peer.receive(1)):
        line += byte
    return line.decode().rstrip("\n")


class Supply:
    """Has a load of 8 ohms, and acts only when the test says so."""

    def __init__(self, bench, redis, timeout=PATIENCE):
        self.redis, self.peer, self.settings = redis, bench.new_instrument(), {"VOLT": 0.0, "OUTP": 0.0}
        variables = ["--var", f"port={self.peer.port}", "--var", f"reply_timeout={timeout}"]
        self.gateway = bench.run(redis.url, *variables, plugin=EXAMPLE)
        self.gateway.wait_for("PSU_INT: connected")
        self.peer.accept()

    def serve(self):
        header, *value = read_line(self.peer).split()
        volts = self.settings["VOLT"] * self.settings["OUTP"]
        replies = {"VOLT?": f"{self.settings['VOLT']:+E}\n", "MEAS:VOLT?;CURR?": f"{volts:+E};{volts / 8:+E}\n"}
        if value:
            self.settings[header] = float(*value)
        else:
            self.peer.send(replies[header].encode())

    def request(self, name, parameters=None, **fields):
        return self.redis.request(name, parameters, "PSU", **fields)

    def result_of(self, request):
        return self.redis.result_of(request, "PSU")

    def volts(self, packet, count):
        return [values["VOLTS"] for values in self.redis.values(packet, count, "PSU")]


def test_the_example_sets_and_measures_a_power_supply(bench, redis):
    supply = Supply(bench, redis)
    assert supply.result_of(supply.request("OUTPUT", {"STATE": "ON"})).startswith("HazardousError")
    requests = [
        supply.request("SET_VOLTAGE", {"VOLTS": 12.5}),
        supply.request("MEASURE"),
        supply.request("OUTPUT", {"STATE": "ON"}, hazardous_check="false"),
        supply.request("GET_SETPOINT"),
        supply.request("MEASURE"),
    ]
    for request in requests:
        supply.serve()
        assert supply.result_of(request) == "SUCCESS"
    readings = redis.values("READING", 2, "PSU")
    assert [(values["VOLTS"], values["AMPS"]) for values in readings] == [(0, 0), (12.5, 1.5625)]
    assert supply.volts("SETPOINT", 1) == [12.5]


def test_one_query_is_outstanding_and_the_rest_wait(bench, redis):
    supply = Supply(bench, redis)
    requests = [supply.request(name) for name in ("GET_SETPOINT", "MEASURE", "SET_VOLTAGE")]
    redis.wait_for_link("PSU_INT", txcnt=1, txsize=2)
    supply.serve()
    redis.wait_for_link("PSU_INT", txcnt=2, txsize=1)
    assert supply.gateway.stop() == 0
    assert supply.peer.receive() == b"MEAS:VOLT?;CURR?\n"
    answered, unanswered, unsent = map(supply.result_of, requests)
    assert answered == "SUCCESS" and "written, no reply" in unanswered and unsent.startswith("Not sent")


@pytest.mark.parametrize("reopens", [False, True])
def test_a_late_reply_is_never_credited_to_the_next_query(bench, redis, reopens):
    supply = Supply(bench, redis, SHORT_TIMEOUT)
    first, second = supply.request("GET_SETPOINT"), supply.request("GET_SETPOINT")
    assert read_line(supply.peer) == "VOLT?"
    assert "written, no reply" in supply.result_of(first)
    if reopens:
        assert supply.peer.receive() == b""
    supply.peer.send(b"1.0\n")
    if reopens:
        supply.peer.accept()
    supply.settings["VOLT"] = 2
    supply.serve()
    assert supply.result_of(second) == "SUCCESS"
    assert supply.volts("SETPOINT", 1) == [2]
    link = supply.gateway.link()
    assert (link["unanswered"], link["late_replies"], link["connections"]) == (1, 1 - reopens, 1 + reopens)


def test_a_reply_that_does_not_fit_is_no_success(bench, redis):
    supply = Supply(bench, redis)
    request = supply.request("MEASURE")
    read_line(supply.peer)
    supply.peer.send(b'-113,"Undefined header"\n')
    assert "written, no reply" in supply.result_of(request)


def test_a_line_that_nobody_asked_for_is_no_reply(bench, redis):
    supply = Supply(bench, redis)
    supply.peer.send(b"1.0;1.0\n")
    supply.gateway.wait_for("unknown packet")
    supply.request("MEASURE")
    supply.serve()
    assert supply.volts("READING", 1) == [0]


def test_the_template_protocol_fills_commands_and_reads_replies(bench, redis):
    _, instrument = bench.connect(redis, definitions=TEMPLATES, protocol=template_protocol(ignored_lines=1))
    assert redis.command("SET", {"VOLTS": 3.3}) == "SUCCESS"
    assert read_line(instrument) == "VOLT 3.3"
    for reply, outcome in [(b"ERROR", "written, no reply"), (b"+1.25E+01;0.5", "SUCCESS")]:
        request = redis.request("MEASURE", {"CHANNEL": 2})
        assert read_line(instrument) == "MEAS? (@2)"
        instrument.send(b"MEAS? (@2)\n" + reply + b"\n")
        assert outcome in redis.result_of(request)
    assert [(values["VOLTS"], values["AMPS"]) for values in redis.values("READING", 1)] == [(12.5, 0.5)]


def test_the_template_protocol_does_not_decode_a_stray_line_as_a_reading(bench, redis):
    _, instrument = bench.connect(redis, definitions=TEMPLATES, protocol=template_protocol())
    instrument.send(b"OVERTEMP\n")
    redis.wait_for_link(rxcnt=1)
    redis.request("MEASURE")
    read_line(instrument)
    instrument.send(b"1;2\n")
    assert redis.values("READING", 1)[0]["VOLTS"] == 1


def test_a_reload_between_query_and_reply_does_not_mix_up_the_items(bench, redis):
    gateway, instrument = bench.connect(redis, definitions=TEMPLATES, protocol=template_protocol())
    redis.request("MEASURE")
    read_line(instrument)
    moved = TEMPLATES.replace("APPEND_ITEM VOLTS", "APPEND_ITEM SPARE 32 FLOAT\nAPPEND_ITEM VOLTS")
    (bench.plugin / "targets/LAB/cmd_tlm/lab.txt").write_text(moved)
    assert gateway.tool("reload").returncode == 0
    instrument.send(b"12;1\n")
    assert [(values["VOLTS"], values["AMPS"]) for values in redis.values("READING", 1)] == [(12, 1)]


def test_a_new_connection_made_for_a_query_gets_the_connect_command(bench, redis):
    option = 'OPTION CONNECT_CMD LOG "LAB SET with VOLTS 1.5"'
    _, instrument = bench.connect(redis, definitions=TEMPLATES, protocol=template_protocol(0.05), more=option)
    assert read_line(instrument) == "VOLT 1.5"
    assert "written, no reply" in redis.command("MEASURE")
    redis.request("MEASURE")
    instrument.receive()
    assert read_line(instrument.accept()) == "VOLT 1.5"


def test_the_template_protocol_sets_a_late_reply_aside_on_a_serial_port(bench, redis):
    device = bench.new_serial_device()
    arguments = f"serial_interface.rb {device.path} {device.path} 9600 NONE 1 10 nil {template_protocol(SHORT_TIMEOUT)}"
    bench.start(redis, lab.block(arguments), definitions=TEMPLATES)
    first, second = redis.request("MEASURE"), redis.request("MEASURE", {"CHANNEL": 2})
    assert "written, no reply" in redis.result_of(first)
    device.send(b"1;1\n")
    assert [read_line(device), read_line(device)] == ["MEAS? (@1)", "MEAS? (@2)"]
    device.send(b"2;2\n")
    assert redis.result_of(second) == "SUCCESS"
    assert redis.values("READING", 1)[0]["VOLTS"] == 2
