"""What a parameter's type makes of its bits. The answers are worked out by hand."""

import pytest
from offline import decode, refusal
from xtce import characters, compare, container, fixed, include, is_reported, labels, names_of, own, polynomial, save
from xtce import spline, tag, telemetry, uint, values_of


def alarm_for(label, level, **attributes):
    entries = tag("EnumerationAlarmList", tag("EnumerationAlarm", alarmLevel=level, enumerationLabel=label))
    return tag("DefaultAlarm", entries, **attributes)


def at_most(bound, **attributes):
    return tag("DefaultAlarm", tag("StaticAlarmRanges", tag("CriticalRange", maxInclusive=bound)), **attributes)


def told_apart_by(folder, definition, *values):
    derived = [container(f"P{index}", base="B", criteria=compare("V", value)) for index, value in enumerate(values)]
    return save(folder, telemetry(container("B", "V", abstract="true"), *derived, V=definition))


def test_the_encoding_of_a_type_wins_over_that_of_its_base(tmp_path):
    derived = ("Float", tag("FloatDataEncoding"), {"baseType": "base_T"})
    assert values_of(tmp_path, "3fc0000007", base=("Float", uint(16)), V=derived, Z=uint()) == [{"V": 1.5, "Z": 7}]


@pytest.mark.parametrize(
    "alarm, packets, states",
    [
        (tag("DefaultAlarm", defaultAlarmLevel="warning"), "00 09", ["YELLOW", "YELLOW"]),
        (alarm_for("Good", "normal", defaultAlarmLevel="critical"), "00 01 00 09", ["GREEN", "RED", "GREEN", "RED"]),
        (alarm_for("Bad", "critical", minViolations=2), "00 00 01 00 01 01", [*["GREEN"] * 5, "RED"]),
    ],
    ids=["no list", "no label", "minViolations"],
)
def test_enumeration_alarms(tmp_path, alarm, packets, states):
    found = values_of(tmp_path, packets, V=("Enumerated", uint(), labels(Good=0, Bad=1), alarm))
    assert [values.get("V__L") for values in found] == states


def test_a_32_bit_float_on_its_bound_is_within_it(tmp_path):
    found = values_of(tmp_path, "3dcccccd 3dccccce", V=("Float", tag("FloatDataEncoding"), at_most(0.1)))
    assert [values["V__L"] for values in found] == ["GREEN", "RED_HIGH"]


def test_labels_that_differ_only_in_case_stay_apart(tmp_path):
    power = ("Enumerated", uint(), labels(mW=1, MW=2, Off=3), alarm_for("MW", "critical"))
    file = told_apart_by(tmp_path, power, "mW", "MW", "off", "Mw")
    assert names_of(file, "01", "02", "03") == ["P0", "P1", "P2"]
    found = [(values["V__C"], values["V__L"]) for values in decode(file, "01", "02", "03")]
    assert found == [("mW", "GREEN"), ("MW", "RED"), ("OFF", "GREEN")]
    assert is_reported(file, '"Mw"', "never identified")


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "Windows-1252"])
def test_a_string_of_one_byte_a_character_is_converted(tmp_path, encoding):
    packets = [b"abc", b"a\xc3\xa9", b"\xe9\x80\xff"]
    file = save(tmp_path, telemetry(S=("String", characters(24, encoding=encoding))))
    assert [values["S__C"] for values in decode(file, *packets)] == [packet.decode(encoding) for packet in packets]


def test_spaces_count_in_comparing_a_string(tmp_path):
    file = told_apart_by(tmp_path, ("String", characters(16)), "A", "A ", " A")
    assert names_of(file, "4100", "4120", "2041") == ["P0", "P1", "P2"]


def test_a_relative_time_is_compared_with_a_duration(tmp_path):
    file = told_apart_by(tmp_path, ("RelativeTime", tag("Encoding", uint(), scale=2)), "PT4S", "PT1M")
    assert names_of(file, "02", "1e", "04") == ["P0", "P1", "UNKNOWN"]


def test_a_calibrator_serves_every_record(tmp_path):
    """Compiled for each record, these would take minutes and gigabytes."""
    squares = uint(8, tag("DefaultCalibrator", spline([(raw, raw * raw) for raw in range(256)])))
    containers = [container("R", "V"), container("HK", include("R", tag("RepeatEntry", fixed("Count", 20_000))))]
    (values,) = values_of(tmp_path, "02" * 19_999 + "03", *containers, V=squares)
    assert (values["V[0]__C"], values["V[19999]__C"]) == (4, 9)


def test_a_unit_of_the_raw_value_is_not_shown_with_the_calibrated_one(tmp_path):
    units = tag("UnitSet", tag("Unit", "V"), tag("Unit", "counts", form="raw"))
    (values,) = values_of(tmp_path, "02", V=("Float", units, uint(8, tag("DefaultCalibrator", polynomial(0, 2)))))
    assert values["V__F"] == "4.0 V" and is_reported(tmp_path / "lab.xml", 'form="raw"', "left out")


def test_what_is_passed_over_is_reported(tmp_path):
    definitions = telemetry(A=("Integer", uint(), at_most(1)), S=("String", characters(8), {"restrictionPattern": "a"}))
    properties = tag("ParameterProperties", tag("TimeAssociation", parameterRef="A"))
    file = save(tmp_path, definitions.replace('parameterTypeRef="A_T">', 'parameterTypeRef="A_T">' + properties))
    assert all(is_reported(file, word, word) for word in ("restrictionPattern", "TimeAssociation"))


def test_a_file_in_an_unknown_encoding_is_refused_unless_it_is_ascii(tmp_path):
    def saved(unit):
        file = save(tmp_path, telemetry(V=("Integer", uint(), tag("UnitSet", tag("Unit", unit)))))
        file.write_text('<?xml version="1.0" encoding="KOI8-R"?>\n' + file.read_text("utf-8"), "koi8-r")
        return file

    assert "lab.xml:1: the encoding KOI8-R" in refusal("check", saved("Вт"))
    assert own(decode(saved("W"), "01")[0])["V__F"] == "1 W"
