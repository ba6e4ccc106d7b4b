"""The answers are worked out by hand from the XTCE schema's own descriptions."""

import lab
import pytest
from harness import groundgate
from offline import encode, refusal, warnings
from xtce import command, commands, dimension, dynamic, labels, place_of, polynomial, save, spline, tag, uint


def refused(file, parameters=""):
    return refusal("encode", file, f"LAB SET with {parameters}" if parameters else "LAB SET")


def ranges(*bounds, **attributes):
    return tag("ValidRangeSet", *(tag("ValidRange", **each) for each in bounds), **attributes)


def test_a_command_inherits_entries_and_fixes_what_it_assigns(tmp_path):
    header = command("Header", tag("FixedValueEntry", binaryValue="0FA", sizeInBits=4), "Kind", "Code", abstract="true")
    file = save(
        tmp_path,
        commands(
            header,
            command("Group", base="Header", assigned={"Kind": "Power"}, abstract="true"),
            command("Set", "Level", "Mode", base="Group", assigned={"Code": "0x21"}),
            Kind=("Enumerated", uint(4), labels(Radio=1, Power=2)),
            Code=uint(),
            Level=uint(16, encoding="twosComplement", byteOrder="leastSignificantByteFirst"),
            Mode=("Boolean", uint(), {"initialValue": "true"}),
        ),
    )
    assert encode(file, "LEVEL -2").hex() == "a221feff01"
    assert encode(file, "LEVEL 1, MODE FALSE, CODE 33").hex() == "a221010000"
    assert "Required command parameter 'LAB SET LEVEL'" in refused(file)
    assert "fixed" in refusal("encode", file, "LAB SET with LEVEL 1, CODE 34", "--no-range-check")
    assert "does not exist" in refusal("encode", file, "LAB HEADER")


@pytest.mark.parametrize(
    "definition, accepted, rejected",
    [
        (("Integer", uint(), ranges({"minExclusive": 1, "maxInclusive": 3})), {"2": "02", "3": "03"}, ["1", "4"]),
        (("Integer", uint(), ranges({"maxInclusive": 1}, {"minInclusive": 8})), {"1": "01", "9": "09"}, ["5", "256"]),
        (("Float", tag("FloatDataEncoding"), ranges({"maxExclusive": 2})), {"1.5": "3fc00000"}, ["2"]),
        (uint(8, encoding="signMagnitude"), {"-5": "85"}, ["-128"]),
        (uint(8, encoding="onesComplement"), {"-1": "fe"}, ["-128"]),
        (uint(8, encoding="packedBCD"), {"42": "42"}, ["100"]),
        (("Float", uint(8, tag("DefaultCalibrator", polynomial(1, 10)))), {"0.3": "04", "2": "15"}, ["26", "x"]),
        (("Float", uint(8, tag("DefaultCalibrator", spline([(0, 0), (2, 200)])))), {"0.5": "32"}, ["2.1"]),
        (
            (
                "Float",
                uint(8, tag("DefaultCalibrator", polynomial(0, 10))),
                ranges({"maxInclusive": 20}, validRangeAppliesToCalibrated="false"),
            ),
            {"2": "14"},
            ["3"],
        ),
        (
            ("String", tag("StringDataEncoding", tag("Variable", tag("LeadingSize"), maxSizeInBits=32))),
            {"ab": "00026162"},
            ["abc"],
        ),
        (
            ("String", tag("StringDataEncoding", tag("Variable", tag("TerminationChar", "2C")))),
            {"ab": "61622c"},
            ["'a,'"],
        ),
    ],
    ids=lambda part: str(part)[-20:] if isinstance(part, list) else "",
)
def test_arguments_are_checked_and_encoded(tmp_path, definition, accepted, rejected):
    file = save(tmp_path, commands(V=definition))
    assert {value: encode(file, f"V {value}").hex() for value in accepted} == accepted
    assert all("LAB SET V" in refused(file, f"V {value}") for value in rejected)


def test_a_dynamic_size_sets_its_own_length(tmp_path):
    words = ("Array", dimension(dynamic("N", intercept=-1, kind="Argument")), {"arrayTypeRef": "word_T"})
    file = save(tmp_path, commands(command("Set", "N", "A", "Z"), N=uint(), word=uint(16), A=words, Z=uint()))
    assert encode(file, "Z 9, A [1, 2]").hex() == "020001000209"


def test_an_aggregate_is_given_or_assigned_by_its_members(tmp_path):
    pair = ("Aggregate", tag("MemberList", *(tag("Member", name=name, typeRef="byte_T") for name in "xy")))
    definitions = [
        command("Base", "P", abstract="true"),
        command("Set", "Q", base="Base", assigned={"P": '{"x": 1, "y": 2}'}),
    ]
    assert (
        encode(save(tmp_path, commands(*definitions, byte=uint(), P=pair, Q=pair)), "Q.X 3, Q.Y 4").hex() == "01020304"
    )


@pytest.mark.parametrize("level", ["none", "normal", "vital", "distress", "critical", "severe", "forbidden", "user1"])
def test_critical_and_above_are_hazardous(tmp_path, level):
    base = command("Base", "V", more=tag("DefaultSignificance", consequenceLevel=level, reasonForWarning="Hot"))
    done = groundgate(
        "encode", save(tmp_path, commands(base, command("Set", base="Base"), V=uint())), "LAB SET with V 1"
    )
    assert done.stdout == "01\n"
    assert ("hazardous: Hot" in done.stderr) == (level in ("critical", "severe", "forbidden", "user1"))


@pytest.mark.parametrize(
    "culprit, definitions",
    [
        (
            "TransmissionConstraintList",
            commands(
                command("Set", "V", more=tag("TransmissionConstraintList", tag("TransmissionConstraint"))), V=uint()
            ),
        ),
        ("Interlock", commands(command("Set", "V", more=tag("Interlock")), V=uint())),
        ("MathOperationCalibrator", commands(V=uint(8, tag("DefaultCalibrator", tag("MathOperationCalibrator"))))),
        ("ErrorDetectCorrect", commands(V=uint(8, tag("ErrorDetectCorrect")))),
        ("IndirectParameterRefEntry", commands(command("Set", "V", tag("IndirectParameterRefEntry")), V=uint())),
    ],
    ids=lambda part: part[:26],
)
def test_a_command_that_needs_what_is_not_supported_is_refused(tmp_path, culprit, definitions):
    file = save(tmp_path, definitions)
    assert [line for line in warnings(file) if place_of(file, culprit) in line]
    assert "does not support" in refusal("encode", file, "LAB SET with V 1", "--raw", "--no-range-check")


def test_cmd_builds_by_the_definition_in_redis(bench, redis):
    instrument = bench.new_instrument()
    bench.write_plugin(lab.interface(instrument.port), "")
    critical = tag("DefaultSignificance", consequenceLevel="critical")
    definition = command("Set", tag("FixedValueEntry", binaryValue="00", sizeInBits=8), "V", more=critical)
    save(bench.plugin / "targets/LAB/cmd_tlm", commands(definition, V=uint(8, encoding="signMagnitude")))
    gateway = bench.run(redis.url)
    gateway.wait_for("LAB_INT: connected")
    assert "hazardous" in gateway.tool("cmd", "LAB SET with V -1").stderr
    assert "0082" in gateway.tool("cmd", "LAB SET with V -2", "--confirm", "--dry-run").stdout
    assert gateway.tool("cmd", "LAB SET with V -3", "--confirm").returncode == 0
    assert instrument.accept().receive(2).hex() == "0283"
