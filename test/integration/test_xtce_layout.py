"""Where entries lie, and which instance a reference means. The answers are worked out by hand."""

import lab
import pytest
from harness import groundgate
from offline import warnings
from xtce import at, binary, compare, container, dimension, dynamic, entry, fixed, include, is_reported, names_of
from xtce import only_if, polynomial, save, tag, telemetry, uint, values_of

TWICE = tag("RepeatEntry", fixed("Count", 2))
SIZED = binary(dynamic("L", 8))
TENFOLD = tag("ContextCalibrator", tag("ContextMatch", compare("M", 1)), tag("Calibrator", polynomial(0, 10)))
BY_MODE = uint(8, tag("DefaultCalibrator", polynomial(0, 1)), tag("ContextCalibratorList", TENFOLD))


def octets(names):
    return dict.fromkeys(names, uint())


def padded(bits, *entries):
    size = tag("BinaryEncoding", fixed("SizeInBits", bits))
    return tag("SequenceContainer", size, tag("EntryList", *entries), name="R")


def test_a_restriction_is_on_the_instance_in_the_base(tmp_path):
    derived = [container(f"P{number}", "ID", base="B", criteria=compare("ID", number)) for number in (1, 2)]
    whole = container("Q", include("P1"), base="B", criteria=compare("ID", 3))
    file = save(tmp_path, telemetry(container("B", "ID", abstract="true"), *derived, whole, ID=uint()))
    assert names_of(file, "0102", "0201", "030102") == ["P1", "P2", "Q"]


@pytest.mark.parametrize(
    "record, entries, packet, answer",
    [
        ("MV", [include("R"), include("R")], "01050005", {"V.1__C": 50, "V__C": 5}),
        ("MV", ["M", include("R", TWICE)], "0001050005", {"V[0]__C": 50, "V[1]__C": 5}),
        ("VM", ["M", include("R", TWICE)], "0005010500", {"V[0]__C": 50, "V[1]__C": 5}),
        ("V", ["M", include("R", TWICE)], "010506", {"V[0]__C": 50, "V[1]__C": 60}),
        ("M", [include("R", TWICE), "V"], "000105", {"V__C": 50}),
        ("V", ["F", "V", entry("M", only_if("F", 1)), entry("M", only_if("F", 2))], "020501", {"V__C": 50}),
    ],
    ids=["included twice", "repeated", "later in the record", "outside", "after the records", "later branches"],
)
def test_a_context_is_that_of_the_same_record(tmp_path, record, entries, packet, answer):
    containers = [container("HK", *entries), container("R", *record)]
    (values,) = values_of(tmp_path, packet, *containers, V=BY_MODE, **octets("FM"))
    assert {key: values[key] for key in answer} == answer


@pytest.mark.parametrize("head, packet", [(["L"], "0102aabb01cc"), ([], "02aabb01cc")])
def test_each_record_has_its_own_length(tmp_path, head, packet):
    containers = [container("R", "L", "D"), container("HK", *head, include("R", TWICE))]
    (values,) = values_of(tmp_path, packet, *containers, L=uint(), D=SIZED)
    assert (values["D[0]"]["raw"], values["D[1]"]["raw"]) == ([0xAA, 0xBB], [0xCC])


def test_a_reference_finds_the_branch_that_is_there(tmp_path):
    branches = [entry("L", only_if("F", 1)), include("R", only_if("F", 2))]
    containers = [container("R", "X", "L"), container("HK", "F", *branches, "D", entry("Z", only_if("L", 1)))]
    found = values_of(tmp_path, "0101aa07 020902aabb 020901aa08", *containers, D=SIZED, **octets("FLXZ"))
    assert [(values["D"]["raw"], values["Z"]) for values in found] == [([0xAA], 7), ([0xAA, 0xBB], None), ([0xAA], 8)]
    assert [(values["L.1"], values["L"]) for values in found] == [(1, None), (None, 2), (None, 1)]
    assert is_reported(tmp_path / "lab.xml", 'Parameter name="L"', "several branches")


@pytest.mark.parametrize("operator, value", [("==", 1), ("!=", 2)])
def test_a_comparison_on_an_absent_parameter_is_false(tmp_path, operator, value):
    whole = container("HK", "F", entry("A", only_if("F", 1)), entry("B", only_if("A", value, operator)), "Z")
    found = values_of(tmp_path, "0007 01010207", whole, **octets("FABZ"))
    assert found == [{"F": 0, "A": None, "B": None, "Z": 7}, {"F": 1, "A": 1, "B": 2, "Z": 7}]


def test_an_alternative_still_counts_after_one_on_an_absent_parameter(tmp_path):
    def equals(name, value):
        parts = [tag("ParameterInstanceRef", parameterRef=name), tag("ComparisonOperator", "=="), tag("Value", value)]
        return tag("Condition", *parts)

    either = tag("BooleanExpression", tag("ORedConditions", equals("A", 1), equals("F", 0)))
    base = container("B", "F", entry("A", only_if("F", 1)), abstract="true")
    file = save(tmp_path, telemetry(base, container("P", base="B", criteria=either), **octets("FA")))
    assert names_of(file, "00", "0101", "0102", "02") == ["P", "P", "UNKNOWN", "UNKNOWN"]


@pytest.mark.parametrize(
    "entries, answers",
    [
        (["L", include("R", at(16))], {"00": (0x22, 0x33), "01": (0x33, 0x44)}),
        (["L", include("R", at(8, "previousEntry"))], {"00": (0x22, 0x33), "01": (0x33, 0x44)}),
        (["L", "D", include("R", at(24))], {"00": (0x33, 0x44), "02": (0x33, 0x44), "01": (0x44, 0x55)}),
        (["L", include("R", at(16), only_if("L", 2, "<"))], {"00": (0x22, 0x33), "02": (None, 0x11)}),
        (["L", "D", include("R", at(24), only_if("L", 2))], {"00": (None, 0x11), "02": (0x33, 0x44)}),
    ],
    ids=["from the start", "after a gap", "after a dynamic size", "conditional", "conditional and dynamic"],
)
def test_an_included_container_keeps_its_location_without_its_first_entry(tmp_path, entries, answers):
    containers = [container("R", entry("A", only_if("L", 1)), "B"), container("HK", *entries, "Z")]
    packets = " ".join(first + "1122334455" for first in answers)
    found = values_of(tmp_path, packets, *containers, D=SIZED, **octets("LABZ"))
    assert [(values["B"], values["Z"]) for values in found] == list(answers.values())


@pytest.mark.parametrize(
    "record, last",
    [
        (container("R", entry("L", at(8)), entry("B", at(0))), 0x22),
        (padded(32, entry("L")), 0x44),
        (padded(32), 0x44),
        (padded(32, entry("L"), entry("D")), 0x44),
        (padded(8, entry("L"), entry("B")), None),
    ],
    ids=["furthest", "padded", "empty", "dynamic", "too small"],
)
def test_what_follows_an_included_container_is_after_all_of_it(tmp_path, record, last):
    containers = [record, container("HK", include("R"), "Z")]
    assert values_of(tmp_path, "0111223344", *containers, D=SIZED, **octets("LBZ"))[0]["Z"] == last
    assert bool(warnings(tmp_path / "lab.xml")) == (last is None)


def test_padding_at_the_end_counts_in_the_length(tmp_path):
    file = save(tmp_path, telemetry(padded(24, entry("A")), container("HK", include("R", TWICE)), A=uint()))
    done = groundgate("decode", file, "--hex", stdin="010000020000")
    assert '"A[1]":2' in done.stdout and done.stderr == ""


def test_a_short_packet_has_no_trailer(tmp_path):
    whole = container("HK", "A", entry("C", at(0, "containerEnd")))
    found = values_of(tmp_path, "0001 000102 00010203", whole, A=uint(16), C=uint(16))
    assert [values["C"] for values in found] == [None, None, 0x0203]


def test_a_string_beyond_its_maximum_is_null(tmp_path):
    text = ("String", tag("StringDataEncoding", tag("Variable", tag("TerminationChar", "00"), maxSizeInBits=16)))
    found = values_of(tmp_path, "41420007 4142430007", S=text, Z=uint())
    assert found == [{"S": "AB", "Z": 7}, {"S": None, "Z": None}]


def test_a_subset_of_an_array_keeps_its_indices_or_says_so(tmp_path):
    subset = tag("DimensionList", tag("Dimension", fixed("StartingIndex", 2), fixed("EndingIndex", 3)))

    def read(element):
        return values_of(
            tmp_path,
            "0102",
            container("HK", tag("ArrayParameterRefEntry", subset, parameterRef="A")),
            byte=uint(),
            record=("Aggregate", tag("MemberList", tag("Member", name="x", typeRef="byte_T"))),
            A=("Array", dimension(tag("FixedValue", 3)), {"arrayTypeRef": element}),
        )

    assert read("record_T") == [{"A[2].X": 1, "A[3].X": 2}]
    assert read("byte_T") == [{"A": [1, 2]}]
    assert "counted from 0" in warnings(tmp_path / "lab.xml")[0]


def test_the_journal_keeps_locations_and_choices(bench, redis):
    instrument = bench.new_instrument()
    bench.write_plugin(lab.interface(instrument.port), "")
    whole = container("HK", "LEN", "F", "L", include("R", at(32), only_if("F", 2, "<")), "D", "Z")
    definitions = telemetry(container("R", entry("L", only_if("F", 1))), whole, LEN=uint(), D=SIZED, **octets("FLZ"))
    save(bench.plugin / "targets/LAB/cmd_tlm", definitions)
    gateway = bench.run(redis.url)
    instrument.accept().send("060001ffaa07" "080101ff02aabb08" "050201aa09")
    found = redis.values("HK", 3)
    assert [values["Z"] for values in found] == [7, 8, 9]
    assert [line["values"] for line in gateway.exported()] == found
