"""What a command's form shows is what reaches the instrument. Expected bytes are packed here, not by groundgate."""

import json
import random
import struct

import lab
import pytest
import xtce
from console import SEND
from harness import HOST

LINES = {"protocol": "TERMINATED 0x0A 0x0A true"}
FRAMES = {"protocol": lab.LONG_PROTOCOL}


def command(*parameters, more=""):
    return "\n".join(["COMMAND LAB SET BIG_ENDIAN", more, *parameters, ""])


def next_frame(instrument):
    return instrument.receive(struct.unpack(">I", instrument.receive(4))[0])


@pytest.fixture
def open_form(page, connect):
    def start(*parameters, more="", interface=FRAMES):
        gateway, instrument = connect(definitions=command(*parameters, more=more), interface=interface)
        page.open(gateway, "commands/LAB/SET")
        return instrument

    return start


class Generator:
    """For each kind of parameter: its definition, what is typed, how that is shown, and its bytes."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def integers(self):
        for code, bits in zip("BbHhIiQq", (8, 8, 16, 16, 32, 32, 64, 64)):
            low, high = (0, 2**bits - 1) if code.isupper() else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
            value = self.random.choice([low + 1, high, self.random.randint(low, high)])
            typed = hex(value) if value > 0 and self.random.random() < 0.3 else str(value)
            kind = "UINT" if code.isupper() else "INT"
            yield f"APPEND_PARAMETER @ {bits} {kind} MIN MAX 1", (typed,), str(value), struct.pack(f">{code}", value)

    def others(self):
        pick = self.random
        real, eighths = pick.uniform(-1e6, 1e6), [pick.randint(-99, 99) / 8 for _ in range(3)]
        block, state, gain = pick.randbytes(4), pick.randrange(3), pick.randrange(50)
        tail, counts = pick.randbytes(pick.randint(1, 9)), [pick.randrange(2**64) for _ in range(2)]
        states = "".join(f"\nSTATE S{number} {number * 7}" for number in range(3))
        yield "APPEND_PARAMETER @ 64 FLOAT MIN MAX 0", (repr(real),), repr(real), struct.pack(">d", real)
        yield "APPEND_PARAMETER @ 32 FLOAT MIN MAX 0", ("0.1",), "0.1", struct.pack(">f", 0.1)
        yield "APPEND_PARAMETER @ 64 FLOAT MIN MAX 1e20", None, "1e+20", struct.pack(">d", 1e20)
        yield "APPEND_PARAMETER @ 64 UINT MIN MAX MAX", None, str(2**64 - 1), b"\xff" * 8
        yield f"APPEND_PARAMETER @ 8 UINT 0 14 7{states}", (f"S{state}",), f"'S{state}'", bytes([state * 7])
        yield "APPEND_PARAMETER @ 8 UINT 0 9 0\nSTATE 0 1\nSTATE 1 0", ("0",), "'0'", b"\x01"
        yield "APPEND_PARAMETER @ 8 UINT 0 99 1\nPOLY_WRITE_CONVERSION 1 2", (str(gain),), str(gain), bytes(
            [gain * 2 + 1]
        )
        yield "APPEND_PARAMETER @ 32 BLOCK 0x00000000", (block.hex(" "),), f"0x{block.hex().upper()}", block
        yield "APPEND_PARAMETER @ 32 BLOCK 0x00000000", ("CAFE", "text"), "0x43414645", b"CAFE"
        yield "APPEND_PARAMETER @ 48 STRING 'x'", ("0x1,é",), "'0x1,é'", "0x1,é".encode()
        yield "APPEND_PARAMETER @ 16 STRING 0x410A", None, "'A\\x0a'", b"A\n"
        yield "APPEND_ARRAY_PARAMETER @ 32 FLOAT 96", (str(eighths),), str(eighths), struct.pack(">3f", *eighths)
        yield "APPEND_ARRAY_PARAMETER @ 64 UINT 128", (str(counts),), str(counts), struct.pack(">2Q", *counts)
        yield "APPEND_ARRAY_PARAMETER @ 16 STRING 32", ('["a,", "b"]',), "['a,', 'b']", b"a,b\0"
        variable = "APPEND_PARAMETER @_LEN 8 UINT 0 255 0\nAPPEND_PARAMETER @ 0 BLOCK ''\nVARIABLE_BIT_SIZE @_LEN"
        yield variable, (tail.hex(),), f"0x{tail.hex().upper()}", bytes([len(tail)]) + tail

    def parameters(self):
        kinds = [*self.integers(), *self.others()]
        self.random.shuffle(kinds)
        return {f"P{number}": kind for number, kind in enumerate(kinds)}


def fill_and_send(page, typed, shown):
    """The form, the confirmation and the history must all show the same."""
    for name, entry in typed.items():
        page.enter(name, *entry)
    page.until(lambda: shown.items() <= page.read_back().items(), f"read-back of {shown}")
    under_form = page.read_back()
    page.send()
    assert page.read_back("dialog") == under_form
    page.click("dialog button", "Send hazardous command")
    page.see(".history tbody tr", "LAB SET with " + ", ".join(f"{name} {text}" for name, text in shown.items()))


@pytest.mark.parametrize("seed", [1, 2])
def test_the_bytes_of_every_kind_of_parameter_are_what_the_form_showed(page, open_form, seed):
    parameters = Generator(seed).parameters()
    instrument = open_form(*(kind[0].replace("@", name) for name, kind in parameters.items()), more="HAZARDOUS")

    typed = {name: kind[1] for name, kind in parameters.items() if kind[1]}
    fill_and_send(page, typed, {name: kind[2] for name, kind in parameters.items()})
    assert next_frame(instrument) == b"".join(kind[3] for kind in parameters.values())


def test_the_json_of_every_kind_of_parameter_is_what_the_form_showed(page, open_form):
    template = {"id": "set", "kept": 2.5, "mode": "idle", "big": 1, "on": True, "list": [1], "more": {}}
    instrument = open_form(
        "APPEND_PARAMETER KEPT 64 FLOAT MIN MAX 0\nKEY $.kept",
        "APPEND_PARAMETER MODE 0 STRING 'run'\nKEY $.mode\nSTATE IDLE 'idle'\nSTATE RUN 'run'",
        "APPEND_PARAMETER BIG 64 UINT MIN MAX 0\nKEY $.big",
        "APPEND_PARAMETER ON 8 BOOL false\nKEY $.on",
        "APPEND_ARRAY_PARAMETER LIST 8 INT 0\nKEY $.list",
        "APPEND_PARAMETER MORE 0 OBJECT '{}'\nKEY $.more",
        "APPEND_PARAMETER NEW 8 UINT 0 9 4\nKEY $.new",
        more=f"HAZARDOUS\nACCESSOR JsonAccessor\nTEMPLATE '{json.dumps(template)}'",
    )

    assert [page.entered(name) for name in ("KEPT", "MODE", "ON", "LIST")] == ["2.5", "IDLE", "true", "[1]"]
    big = str(2**64 - 3)
    typed = {"MODE": ("RUN",), "BIG": (big,), "ON": ("false",), "LIST": ("-1, 2",), "MORE": (f'{{"a": {big}}}',)}
    shown = {
        "KEPT": "2.5",
        "MODE": "'RUN'",
        "BIG": big,
        "ON": "false",
        "LIST": "[-1, 2]",
        "MORE": f'{{"a":{big}}}',
        "NEW": "4",
    }
    fill_and_send(page, typed, shown)
    changes = {"mode": "run", "big": int(big), "on": False, "list": [-1, 2], "more": {"a": int(big)}, "new": 4}
    assert json.loads(next_frame(instrument)) == template | changes


def test_the_bytes_of_an_xtce_command_are_what_the_form_showed(page, bench, redis):
    instrument = bench.new_instrument()
    folder = bench.write_plugin(lab.interface(instrument.port, **FRAMES), "") / "targets/LAB/cmd_tlm"
    arguments = {
        "Mode": ("Enumerated", xtce.uint(4), xtce.labels(Idle=1, Scan=2)),
        "Trim": xtce.uint(12, encoding="signMagnitude"),
        "Armed": ("Boolean", xtce.uint(), {"initialValue": "true"}),
        "Volts": ("Float", xtce.uint(8, xtce.tag("DefaultCalibrator", xtce.polynomial(1, 10)))),
        "Address": xtce.uint(64, byteOrder="leastSignificantByteFirst"),
        "Name": ("String", xtce.characters(24)),
        "Size": xtce.uint(),
        "Data": xtce.binary(xtce.dynamic("Size", slope=8, kind="Argument")),
    }
    significance = xtce.tag("DefaultSignificance", consequenceLevel="critical")
    xtce.save(folder, xtce.commands(xtce.command("SET", *arguments, more=significance), **arguments))
    gateway = bench.run(redis.url, "--http", f"{HOST}:0")
    instrument.accept()
    page.open(gateway, "commands/LAB/SET")

    page.see(".command footer", "Needs MODE, TRIM, VOLTS, ADDRESS, NAME, DATA.")
    typed = {"MODE": "SCAN", "TRIM": "-5", "VOLTS": "2", "ADDRESS": str(2**63 + 1), "NAME": "ab", "DATA": "0xAA 0xBB"}
    shown = {
        "MODE": "'SCAN'",
        "TRIM": "-5",
        "ARMED": "'TRUE'",
        "VOLTS": "2",
        "ADDRESS": str(2**63 + 1),
        "NAME": "'ab'",
        "DATA": "0xAABB",
    }
    fill_and_send(page, {name: (text,) for name, text in typed.items()}, shown)
    assert next_frame(instrument).hex(" ") == "28 05 01 15 01 00 00 00 00 00 00 80 61 62 00 02 aa bb"


def test_a_value_that_is_the_declared_default_still_replaces_the_templates(page, open_form):
    power = "APPEND_PARAMETER POWER 8 UINT 0 1 0\nKEY $.state\nSTATE OFF 0\nSTATE ON 1"
    instrument = open_form(power, more="""ACCESSOR JsonAccessor\nTEMPLATE '{"state":1}'""", interface=LINES)

    page.see(".parameter", "default ON")
    assert page.read_back() == {"POWER": "'ON'"}
    page.enter("POWER", "OFF")
    page.send()
    assert instrument.receive(12) == b'{"state":0}\n'


def test_a_block_is_hexadecimal_or_text_by_choice_and_never_by_guess(page, open_form):
    instrument = open_form("APPEND_PARAMETER ID 8 UINT 7 7 7", "APPEND_PARAMETER DATA 0 BLOCK ''")

    for typed, notation, sent in [
        ("DE AD BE EF", "hex", b"\xde\xad\xbe\xef"),
        ("0xDE 0xAD", "hex", b"\xde\xad"),
        ("CAFE", "hex", b"\xca\xfe"),
        ("0xZZ", "text", b"0xZZ"),
    ]:
        page.enter("DATA", typed, notation)
        page.send()
        assert next_frame(instrument) == b"\x07" + sent
    for typed in ("0xZZ", "'0xZZ'", "ABC"):
        page.enter("DATA", typed, "hex")
        page.see_remark("DATA", "pairs of hexadecimal digits")


def test_each_fault_is_marked_at_its_own_field(page, open_form):
    open_form(
        "APPEND_PARAMETER RATE 8 UINT 1 50 1",
        "APPEND_PARAMETER LEVEL 32 FLOAT 0 100 1",
        "APPEND_PARAMETER LOW 8 UINT 0 9 1",
        "APPEND_PARAMETER HIGH 8 UINT 0 9 1",
    )

    for name, typed in {"RATE": "2.7", "LEVEL": "25,5", "LOW": "10", "HIGH": "11"}.items():
        page.enter(name, typed)
    page.see_remark("RATE", "RATE must be a whole number")
    page.see_remark("LEVEL", "LEVEL is not a number")
    page.see_remark("LOW", "10 not in valid range")
    page.see_remark("HIGH", "11 not in valid range")
    page.click("button", "Reset")
    assert page.read_back() == {"RATE": "1", "LEVEL": "1.0", "LOW": "1", "HIGH": "1"}


def test_an_ambiguous_list_is_questioned_padding_is_noticed_and_a_length_is_worked_out(page, open_form):
    instrument = open_form(
        "APPEND_ARRAY_PARAMETER GAINS 32 FLOAT 128",
        "APPEND_PARAMETER KEY 32 BLOCK 0x00000000",
        "APPEND_PARAMETER SIZE 8 UINT 0 255 0",
        "APPEND_PARAMETER NAME 0 STRING ''\nVARIABLE_BIT_SIZE SIZE",
    )

    page.enter("GAINS", "[1,5, 2,5]")
    page.see_remark("GAINS", "could be read in two ways")
    page.enter("GAINS", "[1.5, 2.5]")
    page.see_remark("GAINS", "padded with zeros from 2 to 4 values", is_fault=False)
    page.enter("KEY", "AB")
    page.see_remark("KEY", "padded with zeros to 4 bytes", is_fault=False)
    page.enter("NAME", "abc")
    page.see("[data-name=SIZE]", "3")
    assert page.all("[name=SIZE]") == []
    page.send()
    assert next_frame(instrument) == struct.pack(">4f", 1.5, 2.5, 0, 0) + b"\xab\0\0\0\x03abc"


@pytest.mark.parametrize("guard", ["DISABLED", "RESTRICTED"])
def test_a_command_that_would_be_refused_has_no_live_send_button(page, open_form, guard):
    open_form("APPEND_PARAMETER N 8 UINT 0 9 1", more=guard)
    page.until(lambda: guard in page.see(".command footer").text.upper(), "reason")
    assert not page.see(SEND).is_enabled()


def test_a_secret_is_masked_and_said_to_be_and_is_never_stored(page, open_form):
    instrument = open_form("APPEND_PARAMETER N 8 UINT 0 9 1", "APPEND_PARAMETER WORD 32 STRING 'none'\nOBFUSCATE")

    page.enter("WORD", "xyzw")
    page.see(".preview", "secret values are masked")
    page.send()
    assert next_frame(instrument) == b"\x01xyzw"
    page.see(".history tbody tr", "LAB SET with N 1, WORD *****")
    assert "xyzw" not in page.see("body").text + page.browser.execute_script("return JSON.stringify(sessionStorage)")
    page.browser.refresh()
    page.see_remark("WORD", "type it again")


def test_a_long_block_leaves_the_fields_and_send_in_reach(page, open_form):
    instrument = open_form(f"APPEND_PARAMETER DATA 0 BLOCK 0x{'A5' * 1400}")
    page.see(".preview", "1,404 bytes on the wire")
    page.send()
    assert next_frame(instrument) == b"\xa5" * 1400

    page.see(".history tbody tr", "(1400 bytes)")
    for size in ((640, 600), (960, 950), (1440, 900)):
        page.resize(*size)
        assert page.is_in_reach("[name=DATA]") and page.is_in_reach(SEND)
