"""The subcommands that need no Redis, and the command line itself."""

import lab
import pytest
from harness import ROOT, groundgate, strict_json

SUBCOMMANDS = "demo run cmd tlm status link reload export replay check decode encode deframe frame sim".split()
DEMO = ROOT / "tools/demo/plugin"


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_each_subcommand_has_help_with_an_example(subcommand):
    done = groundgate(subcommand, "--help")
    assert done.returncode == 0 and f"groundgate {subcommand}" in done.stdout.split("Example:")[1]


@pytest.mark.parametrize(
    "call",
    [[], ["chekc"], ["check"], ["cmd"], ["cmd", "A B", "--timeout", "nan"], ["status", "--redis", "localhost"]]
    + [["deframe", "--protocol", "LENGHT"], ["check", DEMO, "--var", "host"]],
)
def test_a_wrong_call_has_status_two(call):
    done = groundgate(*call)
    assert (done.returncode, done.stdout) == (2, "") and done.stderr


def test_check_reports_sizes_as_json(bench):
    assert strict_json(groundgate("check", bench.write_plugin(), "--json").stdout) == {
        "targets": {
            "LAB": {
                "telemetry": {"HK": {"items": 4, "bytes": 5}, "NUMBERED": {"items": 4, "bytes": 6}},
                "commands": {"HEAT": {"items": 4, "bytes": 4}, "PING": {"items": 3, "bytes": 6}},
            }
        },
        "warnings": [],
        "left_out": [],
    }


@pytest.mark.parametrize(
    "interface, problem",
    [
        (lab.interface(99999), "plugin.txt:2: a port must be"),
        (lab.interface(1, timeouts="10 soon"), "plugin.txt:2: the read timeout must be"),
        (lab.interface(1, more="PROTOCOL READ LengthProtocol 0 x"), "plugin.txt:5: LENGTH argument 2"),
        (lab.interface(1).replace("client", "clinet"), "did you mean tcpip_client_interface.rb?"),
    ],
)
def test_check_refuses_a_faulty_interface(bench, interface, problem):
    done = groundgate("check", bench.write_plugin(interface))
    assert done.returncode == 1 and problem in done.stderr


def test_decode_cuts_a_stream_by_the_targets_interface_and_explains_the_unknown(bench):
    stream = bytes.fromhex("05 01 002b 01  02 03  05 01")
    done = groundgate("decode", bench.write_plugin(lab.interface(1)), "--target", "lab", stdin=stream)
    known, unknown = map(strict_json, done.stdout.splitlines())
    assert (known["packet_name"], known["values"]["TEMP__F"]) == ("HK", "21.5 C")
    assert unknown["reason"] == "saw ID = 3; the nearest definition is LAB NUMBERED, which has ID = 2"
    assert "orphaned: 2 bytes discarded" in done.stderr


def test_decode_names_a_line_that_is_not_hexadecimal_and_goes_on(bench):
    done = groundgate("decode", bench.write_plugin(), "--hex", stdin="0501002b0\n05 01 00 2B 01\r\n")
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 1)
    assert done.stderr.startswith("stdin:1: ")


def test_encode_frame_and_deframe_chain():
    packet = groundgate("encode", DEMO, "INST2 POINT with AZIMUTH 90").stdout
    assert bytes.fromhex(packet) == b'{"op":"point","azimuth":90.0,"elevation":45.0}'
    wire = groundgate("frame", "--plugin", DEMO, "--target", "INST2", stdin=packet).stdout.encode("latin-1")
    assert wire.hex() == "0000002e" + packet.strip()
    assert groundgate("deframe", "--plugin", DEMO, "--target", "INST2", stdin=wire).stdout == packet
