"""The answers are worked out by hand from the XTCE schema's own descriptions."""

import lab
import pytest
from harness import groundgate, strict_json
from offline import encode, refusal, warnings
from xtce import binary, characters, command, commands, dimension, dynamic, is_reported, labels, place_of, polynomial
from xtce import save, spline, tag, uint

FLOAT = tag("FloatDataEncoding")
PAIR = tag("MemberList", *(tag("Member", name=name, typeRef="byte_T") for name in "xy"))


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
        (
            ("Float", FLOAT, ranges({"minExclusive": 0, "maxExclusive": 1})),
            {"0.9999999": "3f7ffffe"},
            ["0.99999999999", "1e-60"],
        ),
        (("Float", uint()), {"2.0": "02"}, ["1.9"]),
        (binary(tag("FixedValue", 16)), {"0xAABB": "aabb"}, ["0xAA", "0xAABBCC"]),
        (("String", characters(16, encoding="ISO-8859-1")), {"a": "6100", "12": "3132"}, ["é", "'é'"]),
        (("String", characters(16, encoding="US-ASCII")), {"ab": "6162"}, ["'é'", "abc"]),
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


def test_a_length_is_checked_though_it_is_worked_out(tmp_path):
    def saved(*bounds):
        data = binary(dynamic("L", 8, kind="Argument"))
        return save(tmp_path, commands(L=("Integer", uint(), ranges(*bounds)), D=data))

    file = saved({"minInclusive": 1, "maxInclusive": 2})
    assert encode(file, "L 2, D 0xAABB").hex() == "02aabb"
    assert "'LAB SET L' = 3 not in valid range of 1 to 2" in refused(file, "D 0xAABBCC")
    assert groundgate("encode", file, "LAB SET with D 0xAABBCC", "--no-range-check").stdout == "03aabbcc\n"
    assert "the size of D makes it 2" in refused(file, "L 1, D 0xAABB")
    file = saved({"minInclusive": 1, "maxInclusive": 1}, {"minInclusive": 3})
    assert encode(file, "D 0xAABBCC").hex() == "03aabbcc"
    assert "cannot take 2" in refused(file, "D 0xAABB")


def test_a_fixed_array_takes_all_its_elements(tmp_path):
    array = ("Array", dimension(tag("FixedValue", 1)), {"arrayTypeRef": "byte_T"})
    file = save(tmp_path, commands(command("Set", "A"), byte=uint(), A=array))
    assert encode(file, "A [1, 2]").hex() == "0102"
    assert all("takes 2 elements" in refused(file, f"A {value}") for value in ("[]", "[1]", "[1, 2, 3]"))


def test_a_type_has_its_own_encoding_and_range_before_those_of_its_base(tmp_path):
    base = ("Float", uint(16), ranges({"maxInclusive": 100}))
    derived = ("Float", FLOAT, tag("ValidRange", minInclusive=1), {"baseType": "base_T"})
    file = save(tmp_path, commands(command("Set", "V"), base=base, V=derived))
    assert encode(file, "V 1.5").hex() == "3fc00000"
    assert "not in valid range of 1 or more" in refused(file, "V 0")


def absolute(epoch):
    return ("AbsoluteTime", tag("Encoding", uint(32)), tag("ReferenceTime", tag("Epoch", epoch)))


@pytest.mark.parametrize(
    "definition, initial, answer",
    [
        (("Aggregate", PAIR), '{"x": 5, "y": 6}', "0506"),
        (("Aggregate", PAIR), None, "0101"),
        (("String", characters(32)), " A ", "20412000"),
        (("String", characters(40)), r"A\n\\\x01\101", "410a5c0141"),
        (("String", characters(32)), r"\q", None),
        (("RelativeTime", tag("Encoding", uint(32), scale=0.001)), "PT5S", "00001388"),
        (("RelativeTime", tag("Encoding", uint(32), scale=0.5)), "P1DT1M0.5S", "0002a379"),
        (("RelativeTime", tag("Encoding", uint(32))), "P1M", None),
        (absolute("UNIX"), "2020-01-01T00:00:00Z", "5e0be100"),
        (absolute("2020-01-01"), "2020-01-01T01:00:10+01:00", "0000000a"),
        (absolute("GPS"), "2020-01-01T00:00:00Z", "4b36a392"),  # 18 leap seconds ahead of UTC.
    ],
    ids=lambda part: part[0] if isinstance(part, tuple) else part,
)
def test_the_initial_value_of_a_type_is_the_default(tmp_path, definition, initial, answer):
    own = (*definition, {"initialValue": initial} if initial else {})
    file = save(tmp_path, commands(command("Set", "V"), byte=("Integer", uint(), {"initialValue": 1}), V=own))
    assert encode(file).hex() == answer if answer else "does not support" in refused(file)


@pytest.mark.parametrize(
    "definition",
    [("Integer", uint(), ranges({"maxInclusive": 5})), ("Enumerated", uint(), labels(On=1))],
    ids=["range", "labels"],
)
def test_the_file_cannot_give_a_value_that_is_not_valid(tmp_path, definition):
    definitions = [command("Base", "V", abstract="true"), command("Set", base="Base", assigned={"V": 7})]
    file = save(tmp_path, commands(*definitions, V=definition))
    assert is_reported(file, "argumentValue", "not valid") and "does not support" in refused(file)
    file = save(tmp_path, commands(V=(*definition, {"initialValue": 7})))
    assert is_reported(file, "argumentTypeRef", "not valid") and "Required" in refused(file)
    assert encode(file, "V 1").hex() == "01"


def test_a_base_command_brings_its_entries_without_a_base_container(tmp_path):
    base = command("Base", tag("FixedValueEntry", binaryValue="1ACF", sizeInBits=16), abstract="true")
    orphan = command("Set", "V", base="Base").replace(tag("BaseContainer", containerRef="Base"), "")
    file = save(tmp_path, commands(base, orphan, V=uint()))
    assert encode(file, "V 1").hex() == "1acf01"
    assert "XTCE_DIALECT" in warnings(file)[0]
    assert "BaseContainer missing" in refusal("encode", file, "LAB SET with V 1", "--var", "dialect=standard")


def test_the_bytes_of_a_derived_command_are_that_command(tmp_path):
    critical = tag("DefaultSignificance", consequenceLevel="critical")
    definitions = [command("Set", "V"), command("Fire", base="Set", assigned={"V": 5}, more=critical)]
    file = save(tmp_path, commands(*definitions, V=uint()))
    assert is_reported(file, 'MetaCommand name="Set"', "can make the bytes of FIRE")
    assert ["make it the command" in groundgate("encode", file, f"LAB SET with V {v}").stderr for v in (4, 5)] == [
        False,
        True,
    ]
    lines = groundgate("decode", file, "--hex", "--commands", stdin="04\n05\n").stdout.splitlines()
    assert [strict_json(line)["packet_name"] for line in lines] == ["SET", "FIRE"]


def test_an_aggregate_is_given_or_assigned_by_its_members(tmp_path):
    pair = ("Aggregate", PAIR)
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
        ("Interlock", commands(command("Set", "V", more=tag("Interlock")), V=uint())),
        ("MathOperationCalibrator", commands(V=uint(8, tag("DefaultCalibrator", tag("MathOperationCalibrator"))))),
        ("restrictionPattern", commands(V=("String", characters(8), {"restrictionPattern": "[A-Z]"}))),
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
