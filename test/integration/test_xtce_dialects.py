"""XTCE as Yamcs and COSMOS write it. Where tools differ, the answers are those that each tool gives."""

import pytest
from harness import groundgate
from offline import decode, encode, encode_json, left_out, refusal, warnings
from xtce import at, binary, characters, command, commands, compare, container, dimension, dynamic, entry, fixed
from xtce import include, labels, only_if, own, save, tag, telemetry, uint

LITTLE = {"byteOrder": "leastSignificantByteFirst"}
OPEN_SIZE = tag("DynamicValue", tag("ParameterInstanceRef", parameterRef="_yamcs_ignore"))


def speaking(dialect):
    return ("--var", f"dialect={dialect}") if dialect else ()


def read(file, packets, dialect=None):
    return [own(values) for values in decode(file, *packets.split(), flags=speaking(dialect))]


def members(**types):
    return tag("MemberList", *(tag("Member", name=name, typeRef=f"{kind}_T") for name, kind in types.items()))


def at_most(bound, element="DefaultAlarm", more="", **attributes):
    return tag(element, tag("StaticAlarmRanges", tag("CriticalRange", maxInclusive=bound)), more, **attributes)


def operation(element, *steps, **attributes):
    return tag(element, *(step if step[0] == "<" else tag("Operator", step) for step in steps), **attributes)


def test_a_type_takes_from_its_base_what_its_own_encoding_leaves_unsaid(tmp_path):
    derived = ("Integer", tag("IntegerDataEncoding", **LITTLE), {"baseType": "base_T"})
    file = save(tmp_path, telemetry(base=uint(16, encoding="twosComplement"), V=derived, N=uint()))
    assert read(file, "9cff07") == [{"V": -100, "N": 7}]


@pytest.mark.parametrize("abstract, dialect", [("true", None), ("false", "yamcs")])
def test_an_included_container_goes_on_with_the_inheritor_that_matches(tmp_path, abstract, dialect):
    containers = [
        container("HK", include("Part"), "Tail"),
        container("Part", "Kind", abstract=abstract),
        container("Long", "Extra", base="Part", criteria=compare("Kind", 1)),
    ]
    file = save(tmp_path, telemetry(*containers, Kind=uint(), Extra=uint(), Tail=uint()))
    assert read(file, "012a63 0063", dialect) == [
        {"KIND": 1, "EXTRA": 42, "TAIL": 99},
        {"KIND": 0, "EXTRA": None, "TAIL": 99},
    ]


@pytest.mark.parametrize(
    "dialect, sent", [(None, b"ab\0\0"), ("cosmos", b"ab\0\0"), ("yamcs", b'"ab"'), ("standard", b'"ab"')]
)
def test_quotes_around_a_default_are_cosmoss(tmp_path, dialect, sent):
    file = save(tmp_path, commands(V=("String", characters(32), {"initialValue": '"ab"'})))
    assert encode_json(file, {}, *speaking(dialect)) == sent.hex()
    assert ("XTCE_DIALECT" in groundgate("check", file, *speaking(dialect)).stderr) == (dialect is None)


def test_cosmos_puts_its_byte_order_list_beside_the_encoding(tmp_path):
    order = tag("ByteOrderList", tag("Byte", byteSignificance=0), tag("Byte", byteSignificance=1))
    assert read(save(tmp_path, telemetry(V=("Integer", uint(16), order))), "0200") == [{"V": 2}]


def test_cosmos_counts_from_the_end_to_the_start_of_an_entry(tmp_path):
    file = save(tmp_path, telemetry(container("HK", "A", entry("Z", at(8, "containerEnd"))), A=uint(), Z=uint()))
    assert [read(file, "01020304", dialect)[0]["Z"] for dialect in ("cosmos", "standard")] == [4, 3]


def test_yamcs_reads_small_little_endian_fields_from_the_lowest_bit(tmp_path):
    file = save(tmp_path, telemetry(A=uint(3, **LITTLE), B=uint(5, **LITTLE)))
    assert read(file, "a5", "yamcs") == [{"A": 0b101, "B": 0b10100}]


def test_yamcs_never_reads_the_bit_order(tmp_path):
    file = save(tmp_path, telemetry(A=uint(bitOrder="leastSignificantBitFirst")))
    assert [read(file, "01", dialect)[0]["A"] for dialect in ("yamcs", None)] == [1, None]


def test_yamcs_stops_at_an_abstract_container_when_nothing_derived_matches(tmp_path):
    containers = [
        container("Any", "Type", abstract="true"),
        container("Report", "Kind", base="Any", criteria=compare("Type", 0), abstract="true"),
        container("HK", base="Report", criteria=compare("Kind", 1)),
    ]
    file = save(tmp_path, telemetry(*containers, Type=uint(), Kind=uint()))
    assert read(file, "0009 0109", "yamcs") == [{"TYPE": 0, "KIND": 9}, {}]
    assert read(file, "0009") == [{}]


def test_yamcs_has_one_name_for_a_parameter_in_several_branches(tmp_path):
    branches = [entry("V", only_if("Kind", kind)) for kind in (1, 2)]
    file = save(
        tmp_path, telemetry(container("HK", "Kind", branches[0], "Z", branches[1]), Kind=uint(), V=uint(16), Z=uint())
    )
    found = read(file, "01000709 02090008 0309", "yamcs")
    assert [(values["V"], values["V.1"], values["Z"]) for values in found] == [(7, 7, 9), (8, None, 9), (None, None, 9)]


def test_with_a_dialect_a_mistake_costs_only_its_own_packet(tmp_path):
    file = save(tmp_path, telemetry(container("Bad", "Absent"), container("HK", "A"), A=uint()))
    assert "no parameter 'Absent'" in refusal("check", file)
    assert read(file, "05", "yamcs") == [{"A": 5}]
    assert left_out(file, *speaking("yamcs"))["LAB BAD"]["kind"] == "packet"


def test_version_1_3_is_read(tmp_path):
    file = save(tmp_path, telemetry(A=uint()))
    file.write_text(file.read_text().replace("20180204", "20250214"))
    assert read(file, "05") == [{"A": 5}] and warnings(file) == []


@pytest.mark.parametrize(
    "alarm, packets, states",
    [
        (at_most(9, disabled="true"), "20", [None]),
        (at_most(9, minViolations=2), "20 01 20 20", [None, "GREEN", "GREEN", "RED_HIGH"]),
        (at_most(9, minConformance=2), "20 01 20 01 01", ["RED_HIGH"] * 4 + ["GREEN"]),
    ],
    ids=["disabled", "minViolations", "minConformance"],
)
def test_when_an_alarm_counts(tmp_path, alarm, packets, states):
    file = save(tmp_path, telemetry(V=("Integer", uint(), alarm)))
    assert [values.get("V__L") for values in read(file, packets)] == states


def test_the_alarm_of_a_context_takes_the_place_of_the_default(tmp_path):
    context = tag("ContextAlarmList", at_most(5, "ContextAlarm", tag("ContextMatch", compare("Mode", 1))))
    file = save(tmp_path, telemetry(Mode=uint(), V=("Integer", uint(), at_most(50), context)))
    assert [values["V__L"] for values in read(file, "0010 0110 0060")] == ["GREEN", "RED_HIGH", "RED_HIGH"]


def test_math_operations_calibrate_and_derive(tmp_path):
    this, two = tag("ThisParameterOperand"), tag("ValueOperand", 2)
    calibrator = tag("DefaultCalibrator", operation("MathOperationCalibrator", this, two, "^", two, "-"))
    volts, amps = (tag("ParameterInstanceRefOperand", parameterRef=name) for name in ("Volts", "Amps"))
    algorithm = tag("MathAlgorithm", operation("MathOperation", volts, amps, "*", outputParameterRef="Watts"), name="W")
    definitions = telemetry(
        container("HK", "Volts", "Amps"), Volts=("Float", uint(8, calibrator)), Amps=uint(), Watts=("Float",)
    )
    file = save(tmp_path, definitions.replace("</ContainerSet>", "</ContainerSet>" + tag("AlgorithmSet", algorithm)))
    [values] = read(file, "0403")
    assert (values["VOLTS__C"], values["WATTS"]) == (14, 42)
    assert left_out(file) == {}


def test_numbers_and_truths_may_be_text(tmp_path):
    flag = ("Boolean", characters(24), {"oneStringValue": "yes", "zeroStringValue": "no"})
    file = save(
        tmp_path, telemetry(N=("Float", characters(40)), F=flag), commands(N=("Integer", characters(24)), F=flag)
    )
    [values] = read(file, b"-3.25yes".hex())
    assert (values["N__C"], values["F__C"]) == (-3.25, "YES")
    assert encode(file, "N 42, F no") == b"42\0no\0"


def test_a_number_may_have_a_binary_encoding(tmp_path):
    mode = ("Enumerated", tag("BinaryDataEncoding", fixed("SizeInBits", 8)), labels(Run=5))
    assert encode(save(tmp_path, commands(V=mode)), "V RUN") == b"\5"


def test_a_dynamic_array_of_aggregates_is_a_list_of_objects(tmp_path):
    def types(kind):
        array = ("Array", dimension(dynamic("N", intercept=-1, kind=kind)), {"arrayTypeRef": "pair_T"})
        mode = ("Enumerated", uint(), labels(Off=0, On=1))
        return {
            "word": uint(16),
            "mode": mode,
            "pair": ("Aggregate", members(id="word", mode="mode")),
            "N": uint(),
            "L": array,
            "Z": uint(),
        }

    file = save(tmp_path, telemetry(**types("Parameter")), commands(command("Set", "N", "L", "Z"), **types("Argument")))
    whole, cut = read(file, "0200070100080009 02000701")
    assert (whole["L"], whole["Z"]) == ([{"ID": 7, "MODE": 1}, {"ID": 8, "MODE": 0}], 9)
    assert whole["L__C"][0] == {"ID": 7, "MODE": "ON"}
    assert (cut["L"], cut["Z"]) == (None, None)
    assert encode(file, 'L [{"id": 7, "mode": "On"}, {"id": 8, "mode": 0}], Z 9').hex() == "0200070100080009"
    assert "MODE" in encode_json(file, {"L": [{"id": 7}], "Z": 9})


def test_a_size_may_come_from_a_member_beside_it(tmp_path):
    array = ("Array", dimension(dynamic("cnt", intercept=-1, kind="Argument")), {"arrayTypeRef": "byte_T"})
    definitions = commands(command("Set", "V"), byte=uint(), list=array, V=("Aggregate", members(cnt="byte", d="list")))
    file = save(tmp_path, definitions)
    assert encode(file, "V.CNT 2, V.D [10, 11]").hex() == encode_json(file, {"v": {"d": [10, 11]}}) == "020a0b"


def test_a_binary_of_open_size_takes_the_rest(tmp_path):
    file = save(tmp_path, telemetry(A=uint(), D=binary(OPEN_SIZE)), commands(D=binary(OPEN_SIZE), Z=uint()))
    assert read(file, "01fffe")[0]["D"]["raw"] == [255, 254]
    assert encode(file, "D 0x0102, Z 3").hex() == "010203"


def test_hexadecimal_text_is_never_sent_as_its_digits_by_mistake(tmp_path):
    file = save(tmp_path, commands(D=binary(OPEN_SIZE)))
    assert encode_json(file, {"D": "0x01ab"}) == "01ab"
    assert "put 0x before bytes" in encode_json(file, {"D": "01ab"})
    assert "write 0x01ab" in refusal("encode", file, "LAB SET with D 01ab")
    assert encode(file, "D '01ab'") == b"01ab"


def test_arguments_that_differ_only_in_case_go_by_their_spelling(tmp_path):
    file = save(tmp_path, commands(apid=uint(), Apid=uint(), unit=("Enumerated", uint(), labels(mW=1, MW=2))))
    assert encode(file, "Apid 2, apid 1, UNIT mW").hex() == encode(file, "APID.1 1, APID 2, UNIT mW").hex() == "010201"
    assert encode_json(file, {"Apid": 2, "apid": 1, "unit": "MW"}) == "010202"


def test_yamcs_passes_over_an_assignment_to_no_argument(tmp_path):
    definitions = commands(
        command("Base", "A", abstract="true"), command("Set", base="Base", assigned={"A": 1, "Gone": 2}), A=uint()
    )
    assert encode_json(save(tmp_path, definitions), {}, *speaking("yamcs")) == "01"


def absolute(epoch):
    return ("AbsoluteTime", tag("Encoding", uint(32)), tag("ReferenceTime", tag("Epoch", epoch)))


def time_code(call):
    algorithm = tag("FromBinaryTransformAlgorithm", tag("AlgorithmText", call, language="java"), name="time")
    return ("AbsoluteTime", tag("Encoding", tag("BinaryDataEncoding", algorithm)))


def test_a_time_argument_takes_a_date(tmp_path):
    file = save(tmp_path, commands(G=absolute("GPS"), U=absolute("UNIX")))
    assert encode(file, "G 2020-01-01T00:00:00Z, U 2020-01-01T00:00:00Z").hex() == "4b36a392" "5e0be100"
    assert "leap second" in refusal("encode", file, "LAB SET with G 2016-12-31T23:59:60Z, U 0")


def test_seconds_for_a_time_argument_keep_every_digit(tmp_path):
    nanoseconds = ("AbsoluteTime", tag("Encoding", uint(64), scale="1e-9"), tag("ReferenceTime", tag("Epoch", "UNIX")))
    assert encode(save(tmp_path, commands(T=nanoseconds)), "T 1933502400.123456789") == (1933502400123456789).to_bytes(
        8, "big"
    )


@pytest.mark.parametrize(
    "definition, packet",
    [
        (absolute("GPS"), "4b36a392"),
        (time_code("org.yamcs.algo.TimeBinaryDecoder({type: CUC, epoch: GPS})"), "1e4b36a3920000"),
        (time_code("org.yamcs.algo.TimeBinaryDecoder({type: CUC, epoch: GPS, implicitPField: 0x1c})"), "4b36a392"),
    ],
    ids=["count", "CUC", "CUC without its P-field"],
)
def test_yamcs_shows_times_in_utc(tmp_path, definition, packet):
    [values] = read(save(tmp_path, telemetry(T=definition, Z=uint())), packet + "09", "yamcs")
    assert (values["T__C"], values["Z"]) == ("2020-01-01 00:00:00.000000", 9)


def test_a_command_goes_by_its_path_or_its_alias_too(tmp_path):
    alias = tag("AliasSet", tag("Alias", nameSpace="MDB:OPS Name", alias="Heat"))
    file = save(tmp_path, commands(command("Set", "V", more=alias), V=uint()))
    assert [groundgate("encode", file, f"LAB {name} with V 1").stdout for name in ("/Lab/Set", "heat")] == ["01\n"] * 2


def test_check_names_what_xtce_has_that_does_not_run(tmp_path):
    constraint = tag("TransmissionConstraintList", tag("TransmissionConstraint", compare("L", 1)))
    verifier = tag("VerifierSet", tag("CompleteVerifier", compare("L", 2)))
    definitions = telemetry(
        container("HK", "A"), A=("Integer", uint(), tag("DefaultAlarm", tag("ChangeAlarmRanges"))), L=uint()
    )
    local = 'parameterTypeRef="L_T">' + tag("ParameterProperties", dataSource="local")
    file = save(
        tmp_path,
        definitions.replace('parameterTypeRef="L_T">', local),
        commands(
            command("Guarded", "V", more=constraint),
            command("Set", "V", more=verifier),
            command("Plain", "V", more=tag("VerifierSet")),
            V=uint(),
        ),
    )
    parts = left_out(file)
    assert sorted(part["kind"] for part in parts.values()) == ["alarm", "command", "item", "other"]
    assert {"LAB GUARDED", "a verifier of LAB SET", "LAB /Lab/L"} < set(parts)
