"""Verification by PUS service 1, and by XTCE's own verifiers and constraints."""

import pytest
from offline import left_out
from operations import Station
from xtce import (
    at,
    binary,
    command,
    commands,
    compare,
    container,
    dynamic,
    entry,
    labels,
    save,
    system,
    tag,
    telemetry,
    uint,
)

CCSDS = "LENGTH 32 16 7"
# ECSS-E-ST-70-41C, 7.4.4: TC[17,1] to APID 0x123, with PUS version 2, all four acknowledgement flags and source 0.
PUS_DEFINITIONS = """
COMMAND LAB ALIVE BIG_ENDIAN
  APPEND_PARAMETER PACKET_ID 16 UINT MIN MAX 0x1923
  APPEND_PARAMETER SEQUENCE 16 UINT MIN MAX 0xC000
  APPEND_PARAMETER LENGTH 16 UINT MIN MAX 4
  APPEND_ID_PARAMETER HEADER 40 UINT MIN MAX 0x2F11010000
"""
PUS = "SELECT_COMMAND LAB *\n  PUS_VERIFICATION 17 900 900\n"


def report(subtype, request_id, rest="", service=1):
    """7.4.3 and 8.1.2: version, type, subtype, counter, destination, a time of four bytes, and then the request ID."""
    data = bytes.fromhex(f"20 {service:02x} {subtype:02x} 0007 0000 5f000000 {request_id} {rest}")
    return bytes.fromhex("0923 c000") + (len(data) - 1).to_bytes(2, "big") + data


def start_pus(bench, redis, more="PROTOCOL WRITE CCSDS_SEQUENCE"):
    return Station(bench, redis, PUS, PUS_DEFINITIONS, protocol=CCSDS, more=more)


def test_reports_find_their_commands_by_apid_and_sequence_count(bench, redis):
    station = start_pus(bench, redis)
    for count in range(3):
        station.send("LAB ALIVE")
        assert station.instrument.receive(11) == bytes.fromhex(f"1923 c00{count} 0004 2f 11 01 0000")
    strangers = [report(7, "1924 c000"), report(7, "1923 c009"), report(7, "1923 c000", service=5), report(7, "1923")]
    station.deliver(*strangers, report(1, "1923 c001"), report(3, "1923 c001"), report(7, "1923 c002"))
    assert station.history() == {1: ["written"], 2: ["written", "accepted"], 3: ["written", "accepted", "completed"]}
    station.deliver(report(8, "1923 c001", "002a"), report(7, "1923 c001"))
    assert station.history()[2] == ["written", "accepted", "failed"]
    assert station.gateway.exported("--commands")[-1]["evidence"] == (
        "TM[1,8], failed completion, for APID 291 and count 1, followed by 0x002a"
    )


@pytest.mark.parametrize("subtype", [2, 4, 6, 8, 10])
def test_each_report_of_a_failure_fails_the_command(bench, redis, subtype):
    station = start_pus(bench, redis)
    station.send("LAB ALIVE")
    station.deliver(report(subtype, "1923 c000", "0001"))
    assert station.next_stage()[0] == "failed"


def test_commands_with_the_same_request_id_go_one_at_a_time(bench, redis):
    station = start_pus(bench, redis, more="")
    station.gateway.wait_for("ready")
    second = [redis.request("ALIVE") for _ in range(2)][1]
    station.instrument.receive(11)
    redis.wait_for_link(txsize=1)
    station.deliver(report(7, "1923 c000"))
    assert redis.result_of(second) == "SUCCESS"
    assert station.history() == {1: ["written", "accepted", "completed"], 2: ["written"]}


def verifier(kind, condition, **window):
    return tag(f"{kind}Verifier", condition, tag("CheckWindow", **{"timeToStopChecking": "PT15M"} | window))


def start_xtce(bench, redis, more, count=uint()):
    values = telemetry(
        container("HK", "LEN", "COUNT", "MODE"),
        LEN=uint(),
        COUNT=count,
        MODE=("Enumerated", uint(), labels(SAFE=0, RUN=1, FAULT=2)),
    )
    folder = bench.plugin / "targets/LAB/cmd_tlm"
    folder.mkdir(parents=True)
    (folder / "lab.xtce").write_text(system(values, commands(command("Go", "N", "V", more=more), N=uint(), V=uint())))
    return Station(bench, redis, "", definitions="")


def test_xtce_verifiers_and_constraints_run(bench, redis):
    change = tag("ParameterValueChange", tag("ParameterRef", parameterRef="COUNT"), tag("Change", value=2))
    verifiers = tag(
        "VerifierSet",
        verifier("Accepted", change),
        verifier("Complete", compare("MODE", "RUN")),
        verifier("Complete", compare("COUNT", 9, ">=")),
        verifier("Failed", compare("MODE", "FAULT"), timeWindowIsRelativeTo="commandRelease"),
    )
    constraint = tag("TransmissionConstraintList", tag("TransmissionConstraint", compare("MODE", "FAULT", "!=")))
    station = start_xtce(bench, redis, constraint + verifiers)
    assert left_out(bench.plugin) == {}
    station.deliver(bytes([3, 0, 2]))
    assert "LAB HK MODE is FAULT" in station.send("LAB GO with N 0, V 1")["result"]
    station.deliver(bytes([3, 0, 0]))
    station.send("LAB GO with N 0, V 1")
    for packet, stages in [([3, 1, 1], []), ([3, 2, 1], ["accepted"]), ([3, 9, 1], ["accepted", "completed"])]:
        station.deliver(bytes(packet))
        assert station.history()[2] == ["written", *stages]
    assert [station.next_stage()[0] for _ in range(2)] == ["accepted", "completed"]
    station.send("LAB GO with N 0, V 1")
    station.deliver(bytes([3, 9, 2]))
    assert station.history()[3] == ["written", "failed"]


def test_a_constraint_that_cannot_be_checked_refuses_unless_it_is_waived(bench, redis):
    algorithm = tag("CustomAlgorithm", tag("AlgorithmText", "return ok", language="JavaScript"), name="A")
    station = start_xtce(bench, redis, tag("TransmissionConstraintList", tag("TransmissionConstraint", algorithm)))
    assert left_out(bench.plugin)["LAB GO"]["kind"] == "command"
    assert "groundgate cannot check it" in station.send("LAB GO with N 0, V 7")["result"]
    assert station.send("LAB GO with N 0, V 7", waive=["1"])["outcome"] == "written"


def test_check_names_a_verifier_that_cannot_run(tmp_path):
    algorithm = tag("CustomAlgorithm", tag("AlgorithmText", "return ok", language="JavaScript"), name="A")
    more = tag("VerifierSet", verifier("Complete", compare("A", 1)), verifier("Complete", algorithm))
    file = save(tmp_path, telemetry(A=uint()), commands(command("Go", "V", more=more), V=uint()))
    assert "it needs an algorithm" in left_out(file)["a verifier of LAB GO"]["why"]


def test_the_levels_of_xtce_keep_their_names_and_can_fire_an_interlock(bench, redis):
    levels = ("Watch", "Warning", "Distress", "Critical", "Severe")
    ranges = [tag(f"{name}Range", maxInclusive=10 * number) for number, name in enumerate(levels, 1)]
    station = start_xtce(bench, redis, "", ("Integer", uint(), tag("DefaultAlarm", tag("StaticAlarmRanges", *ranges))))
    (bench.plugin / "operations.txt").write_text('ON_LIMIT LAB HK COUNT DISTRESS,CRITICAL "LAB GO with N 0, V 5"')
    station.run("reload")
    for number, name in enumerate(levels, 1):
        station.deliver(bytes([3, 10 * number + 10, 0]))
        [alarm] = station.listed("alarms")
        assert (alarm["worst_state"], alarm["worst_limits_state"][:3]) == (name.upper(), "YEL" if number < 4 else "RED")
        assert len(station.history()) == (number >= 3)
    assert station.instrument.receive(2) == bytes([2, 5])


def test_the_pus_verifier_of_yamcs_finds_the_request_id_behind_a_time_of_any_length(bench, redis):
    inputs = [
        tag("InputParameterInstanceRef", parameterRef=name, inputName=f"rcvd{name.title()}") for name in ("APID", "SEQ")
    ]
    text = tag("AlgorithmText", "org.yamcs.pus.Pus1Verifier({stage: 7})", language="Java")
    more = tag("VerifierSet", verifier("Complete", tag("CustomAlgorithm", text, tag("InputSet", *inputs), name="A")))
    entries = (
        entry("SIZE", at(72)),
        "TIME",
        entry("APID", at(5, "previousEntry")),
        entry("SEQ", at(2, "previousEntry")),
    )
    values = telemetry(
        container("ACK", *entries), SIZE=uint(), TIME=binary(dynamic("SIZE", 8)), APID=uint(11), SEQ=uint(14)
    )
    folder = bench.plugin / "targets/LAB/cmd_tlm"
    folder.mkdir(parents=True)
    (folder / "lab.xtce").write_text(system(values, commands(command("Go", "HEADER", more=more), HEADER=uint(56))))
    station = Station(bench, redis, "", "", protocol=CCSDS, more="PROTOCOL WRITE CCSDS_SEQUENCE")
    for count, time in enumerate(("02 aabb", "05 aabbccddee")):
        station.send("LAB GO with HEADER 0x1923c000000000")
        data = bytes.fromhex(f"20 01 07 {time} 1923 c00{count}")
        station.deliver(bytes.fromhex("0923 c000 00") + bytes([len(data) - 1]) + data)
        assert station.next_stage() == (
            "completed",
            f"Completed: TM[1,7], successful completion, for APID 291 and count {count}",
        )
