"""The answers are worked out by hand from the XTCE schema's own descriptions."""

import os
import pty
import re
import subprocess

import lab
import pytest
from harness import GROUNDGATE, groundgate, strict_json
from offline import decode, refusal, warnings
from xtce import compare, container, dimension, dynamic, entry, fixed, labels, place_of, polynomial, save, spline
from xtce import at, is_reported, names_of, own, system, tag, telemetry, uint, values_of

LITTLE = {"byteOrder": "leastSignificantByteFirst"}


def string(*size):
    return ("String", tag("StringDataEncoding", *size))


def calibrated(calibrator, *more):
    return ("Float", uint(8, tag("DefaultCalibrator", calibrator), *more))


@pytest.mark.parametrize(
    "definition, bits, value",
    [
        (uint(12, encoding="twosComplement"), "ffe", -2),
        (uint(12, encoding="onesComplement"), "ffe", -1),
        (uint(12, encoding="signMagnitude"), "805", -5),
        (uint(12, encoding="packedBCD"), "409", 409),
        (uint(12, encoding="packedBCD"), "40a", None),
        (uint(16, encoding="BCD"), "0402", 42),
        (uint(24, **LITTLE), "010203", 0x030201),
        (uint(16, tag("ByteOrderList", tag("Byte", byteSignificance=0), tag("Byte", byteSignificance=1))), "0102", 513),
        (uint(64), "f" * 16, 2**64 - 1),
        (("Float", tag("FloatDataEncoding")), "3fc00000", 1.5),
        (("Float", tag("FloatDataEncoding", sizeInBits=64, **LITTLE)), "000000000000f8bf", -1.5),
        (
            ("Binary", tag("BinaryDataEncoding", fixed("SizeInBits", 12))),
            "abc",
            {"json_class": "String", "raw": [10, 188]},
        ),
        (string(tag("SizeInBits", fixed("Fixed", 24))), "616200", "ab"),
        (string(tag("SizeInBits", fixed("Fixed", 24), tag("TerminationChar", "2C"))), "612c62", "a"),
        (string(tag("SizeInBits", fixed("Fixed", 24), tag("LeadingSize", sizeInBitsOfSizeTag=8))), "016162", "a"),
        (string(tag("Variable", tag("LeadingSize"), maxSizeInBits=99)), "00026162", "ab"),
        (string(tag("Variable", tag("TerminationChar", "00"), maxSizeInBits=99)), "61626300", "abc"),
    ],
    ids=lambda part: str(part)[-20:] if not isinstance(part, tuple) else part[0],
)
def test_each_encoding_is_read_off_a_byte_boundary_and_followed(tmp_path, definition, bits, value):
    packet = f"1{bits}7" + "0" * (len(bits) % 2)
    assert values_of(tmp_path, packet, A=uint(4), V=definition, Z=uint(4)) == [{"A": 1, "V": value, "Z": 7}]


def test_labels_cover_ranges_and_any_nonzero_is_true(tmp_path):
    ranged = tag("EnumerationList", tag("Enumeration", label="Low", value=0, maxValue=9))
    found = values_of(
        tmp_path, "0902 0a00", E=("Enumerated", uint(), ranged), B=("Boolean", uint(), {"oneStringValue": "On"})
    )
    assert [(values["E__C"], values["B__C"]) for values in found] == [("LOW", "ON"), (10, "FALSE")]


@pytest.mark.parametrize(
    "calibrator, results",
    [
        (polynomial(1, 0.5, 0.25), [1, 31, 64.75, 111, 241, 421]),
        (spline([(10, 100), (30, 0), (20, 200)]), [None, 100, 150, 200, 0, None]),
        (spline([(10, 100), (20, 200), (30, 0)], extrapolate="true"), [0, 100, 150, 200, 0, -200]),
        (spline([(10, 100), (20, 200), (30, 0)], order=0), [None, 100, 100, 200, 0, None]),
    ],
    ids=["polynomial", "spline", "extrapolated", "steps"],
)
def test_calibrators(tmp_path, calibrator, results):
    assert [values["V__C"] for values in values_of(tmp_path, "00 0a 0f 14 1e 28", V=calibrated(calibrator))] == results


def test_the_first_context_that_holds_calibrates(tmp_path):
    contexts = [
        tag("ContextCalibrator", tag("ContextMatch", match), tag("Calibrator", polynomial(0, gain)))
        for match, gain in [(compare("MODE", "High"), 10), (compare("V", 4, ">", useCalibratedValue="false"), 100)]
    ]
    volts = (*calibrated(polynomial(0, 2), tag("ContextCalibratorList", *contexts)), tag("UnitSet", tag("Unit", "V")))
    found = values_of(tmp_path, "0501 0500 0400", V=volts, MODE=("Enumerated", uint(), labels(Low=0, High=1)))
    assert [values["V__F"] for values in found] == ["50.0 V", "500.0 V", "8.0 V"]


def test_times_count_from_their_epoch(tmp_path):
    def absolute(reference, bits, **scale):
        return ("AbsoluteTime", tag("Encoding", uint(bits), **scale), tag("ReferenceTime", reference))

    (values,) = values_of(
        tmp_path,
        "000151800303ff",
        T=absolute(tag("Epoch", "GPS"), 32),
        U=absolute(tag("OffsetFrom", parameterRef="T"), 8, scale=0.5, offset=1),
        D=absolute(tag("Epoch", "2000-01-01T01:00:00+01:00"), 8, units="days"),
        R=("RelativeTime", tag("Encoding", uint(8), scale=2)),
    )
    times = ["1980-01-07 00:00:00.000000", "1980-01-07 00:00:02.500000", "2000-01-04 00:00:00.000000", 510]
    assert [values[f"{name}__C"] for name in "TUDR"] == times


def test_a_value_on_an_inclusive_bound_is_within_the_range(tmp_path):
    ranges = tag(
        "StaticAlarmRanges",
        tag("WarningRange", minInclusive=10, maxExclusive=20),
        tag("CriticalRange", maxInclusive=30),
    )
    found = values_of(tmp_path, "00 09 0a 13 14 1e 1f", V=("Integer", uint(), tag("DefaultAlarm", ranges)))
    states = ["YELLOW_LOW", "YELLOW_LOW", "GREEN", "GREEN", "YELLOW_HIGH", "YELLOW_HIGH", "RED_HIGH"]
    assert [values["V__L"] for values in found] == states


def test_enumeration_alarms_are_colours(tmp_path):
    alarm = tag(
        "DefaultAlarm",
        tag("EnumerationAlarmList", tag("EnumerationAlarm", alarmLevel="critical", enumerationLabel="Bad")),
    )
    found = values_of(tmp_path, "00 01", V=("Enumerated", uint(), labels(Good=0, Bad=1), alarm))
    assert [values["V__L"] for values in found] == ["GREEN", "RED"]


def test_aggregates_arrays_and_dynamic_sizes(tmp_path):
    found = values_of(
        tmp_path,
        "010203040200050006aabb09 010203040009",
        byte=uint(),
        word=uint(16),
        pair=(
            "Aggregate",
            tag("MemberList", tag("Member", name="x", typeRef="byte_T"), tag("Member", name="y", typeRef="byte_T")),
        ),
        P=("Array", dimension(tag("FixedValue", 1)), {"arrayTypeRef": "pair_T"}),
        N=("Integer", {"baseType": "byte_T"}),
        A=("Array", dimension(dynamic("N", intercept=-1)), {"arrayTypeRef": "word_T"}),
        B=("Binary", tag("BinaryDataEncoding", tag("SizeInBits", dynamic("N", 8)))),
        Z=uint(),
    )
    assert [(values["A"], values["B"]["raw"], values["Z"]) for values in found] == [
        ([5, 6], [170, 187], 9),
        ([], [], 9),
    ]
    assert [found[0][f"P[{index}].{axis}"] for index in (0, 1) for axis in "XY"] == [1, 2, 3, 4]


def test_locations_inclusion_conditions_and_repeats(tmp_path):
    found = values_of(
        tmp_path,
        "0102030405060708 00ff0405060708",
        container("Part", entry("B", at(8, "containerStart"))),
        container(
            "HK",
            "A",
            tag("ContainerRefEntry", containerRef="Part"),
            entry("C", tag("IncludeCondition", compare("A", 1))),
            entry("D", tag("RepeatEntry", fixed("Count", 2))),
            entry("E", at(8, "containerStart")),
            entry("E", at(8, "previousEntry")),
            entry("F", at(0, "containerEnd")),
        ),
        **dict.fromkeys("ABCDEF", uint()),
    )
    assert found == [
        {"A": 1, "B": 3, "C": 4, "D": [5, 6], "E.1": 2, "E": 4, "F": 8},
        {"A": 0, "B": 4, "C": None, "D": [5, 6], "E.1": 255, "E": 5, "F": 8},
    ]


def test_the_most_derived_match_wins(tmp_path):
    def condition(left, operator, right):
        return tag(
            "Condition", tag("ParameterInstanceRef", parameterRef=left), tag("ComparisonOperator", operator), right
        )

    either = tag(
        "ORedConditions",
        condition("B", "&gt;=", tag("Value", 9)),
        condition("B", "==", tag("ParameterInstanceRef", parameterRef="A")),
    )
    definitions = telemetry(
        container("Root", "A", "B", abstract="true"),
        container("One", base="Root", criteria=compare("A", 1)),
        container("OneTwo", base="One", criteria=tag("ComparisonList", compare("B", 2))),
        container("OneOdd", base="One", criteria=tag("BooleanExpression", either)),
        container("NotZero", base="Root", criteria=tag("ComparisonList", compare("A", 2), compare("B", 0, "!="))),
        A=uint(),
        B=uint(),
    )
    packets = ["0100", "0102", "0101", "0109", "0201", "0200", "02"]
    assert names_of(save(tmp_path, definitions), *packets) == [
        "ONE",
        "ONETWO",
        "ONEODD",
        "ONEODD",
        "NOTZERO",
        "UNKNOWN",
        "UNKNOWN",
    ]


def test_nested_systems_qualify_only_the_names_that_they_share(tmp_path):
    def part(name, number, *entries):
        return system(
            telemetry(container("HK", *entries, base="/Lab/Root", criteria=compare("../ID", number)), Temp=uint()),
            name=name,
        )

    file = save(
        tmp_path,
        telemetry(container("Root", "ID", abstract="true"), ID=uint()),
        part("Bus", 1, "Temp"),
        part("Cam", 2, "Temp", "../Bus/Temp"),
    )
    assert names_of(file, "0105", "020607") == ["BUS.HK", "CAM.HK"]
    assert [own(values) for values in decode(file, "0105", "020607")] == [
        {"ID": 1, "TEMP": 5},
        {"ID": 2, "CAM.TEMP": 6, "BUS.TEMP": 7},
    ]


@pytest.mark.parametrize(
    "definitions, message",
    [
        (telemetry(A=uint(), A__C=uint()), "clashes with a key"),
        (telemetry(container("HK", "Tmep"), Temp=uint()), "no parameter 'Tmep'; did you mean Temp?"),
        (telemetry(container("HK", base="HK")), "its own base"),
        (
            telemetry(
                container("HK", tag("ContainerRefEntry", containerRef="In")),
                container("In", tag("ContainerRefEntry", containerRef="In")),
            ),
            "holds itself",
        ),
        (telemetry(A=uint("eight")), "sizeInBits must be a number"),
        ("<a>" * 200 + "</a>" * 200, "nest at most"),
        ("<a>", "not well-formed"),
    ],
    ids=lambda part: part[-20:],
)
def test_mistakes_are_refused_with_their_line(tmp_path, definitions, message):
    error = refusal("check", save(tmp_path, definitions))
    assert re.search(r"lab\.xml:\d+: ", error) and message in error


def test_what_is_not_supported_is_named_and_null(tmp_path):
    file = save(
        tmp_path,
        telemetry(
            container("HK", "A", "B", "C", tag("StreamSegmentEntry"), "D"),
            A=calibrated(spline([(0, 0), (1, 1), (2, 4)], order=2)),
            B=("Float", tag("FloatDataEncoding", encoding="MILSTD_1750A")),
            C=("Integer", uint(), tag("DefaultAlarm", tag("ChangeAlarmRanges"))),
            D=uint(),
        ),
        tag("ServiceSet"),
    )
    assert own(decode(file, "01000000000304")[0]) == {"A": 1, "A__C": None, "B": None, "C": 3, "D": None}
    assert is_reported(file, "SplineCalibrator", "spline")
    for culprit in ("MILSTD_1750A", "ChangeAlarmRanges", "StreamSegmentEntry", "ServiceSet"):
        assert [line for line in warnings(file) if place_of(file, culprit) in line and culprit in line]


SPELLINGS = {
    "utf-16": lambda text: f'<?xml version="1.0" encoding="UTF-16"?>\n{text}'.encode("utf-16"),
    "latin-1": lambda text: f'<?xml version="1.0" encoding="ISO-8859-1"?>\n{text}'.encode("latin-1"),
    "mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "one line": lambda text: text.replace("\n", "").encode(),
    "prefix": lambda text: re.sub(r"<(/?)", r"<\1x:", text).replace("xmlns", "xmlns:x").encode(),
    "references": lambda text: text.replace("°", "<![CDATA[]]>&#176;<!-- - -->")
    .replace('"8"', "' 8 '")
    .replace("0.5", "5.E-1")
    .encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_ordinary_spelling_reads_the_same(tmp_path, spelling):
    file = save(tmp_path, telemetry(T=(*calibrated(polynomial(0, 0.5)), tag("UnitSet", tag("Unit", "°C")))))
    file.write_bytes(SPELLINGS[spelling](file.read_text(encoding="utf-8")))
    assert own(decode(file, "05")[0]) == {"T": 5, "T__C": 2.5, "T__F": "2.5 °C"}


TWO_TYPES = telemetry(
    container("Root", "LEN", "ID", abstract="true"),
    container("One", "A__B", base="Root", criteria=compare("ID", 1)),
    container("More", "A__B", base="Root", criteria=compare("ID", 1, ">")),
    LEN=uint(),
    ID=uint(),
    A__B=calibrated(spline([(0, 0), (10, 5)])),
)


def test_decode_makes_a_table_of_one_packet_type(tmp_path):
    call = ["decode", save(tmp_path, TWO_TYPES), "--hex", "--format", "csv"]
    assert groundgate(*call).returncode == 2
    rows = groundgate(*call, "--packet", "one", stdin="030102\n030203\n030104\n").stdout.splitlines()
    assert [row.split(",")[6:] for row in rows] == [
        ["LEN", "ID", "A__B", "A__B__C"],
        ["3", "1", "2", "1.0"],
        ["3", "1", "4", "2.0"],
    ]


def test_decode_shows_progress_on_a_terminal(tmp_path):
    (tmp_path / "capture").write_bytes(bytes([3, 1, 2]))
    screen, terminal = pty.openpty()
    call = [GROUNDGATE, "decode", save(tmp_path, TWO_TYPES), tmp_path / "capture", "--protocol", "LENGTH 0 8"]
    subprocess.run(call, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    assert b"Decoding: 100%" in os.read(screen, 1000)
    os.close(screen)


def test_a_plugin_adds_to_its_xtce_and_the_journal_keeps_both(bench, redis):
    instrument = bench.new_instrument()
    bench.write_plugin(lab.interface(instrument.port), "SELECT_TELEMETRY LAB MORE\nSELECT_ITEM A__B\nUNITS Volts V")
    save(bench.plugin / "targets/LAB/cmd_tlm", TWO_TYPES)
    gateway = bench.run(redis.url)
    instrument.accept().send("030205")
    (values,) = redis.values("MORE", 1)
    assert values["A__B__F"] == "2.5 V" and [line["values"] for line in gateway.exported()] == [values]
    assert list(strict_json(gateway.tool("tlm", "LAB", "MORE", "A__B", "--json").stdout)["values"]) == [
        "A__B",
        "A__B__C",
        "A__B__F",
    ]
