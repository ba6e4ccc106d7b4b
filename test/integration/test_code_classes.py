"""The conversions, processors, limits responses and validators of a plugin's own."""

import csv
import json
import shutil
from pathlib import Path

import lab
import own_classes as own
import pytest
from harness import groundgate
from own_classes import FLAG, in_both_languages

CONVERSIONS = (
    lab.DEFINITIONS
    + """
SELECT_TELEMETRY LAB NUMBERED
  ITEM LABEL 0 0 DERIVED
    READ_CONVERSION label_conversion.x
  ITEM DOUBLED 0 0 DERIVED
    GENERIC_READ_CONVERSION_START
      packet.read("TOTAL") * 2
    GENERIC_READ_CONVERSION_END
  ITEM TOTAL 0 0 DERIVED
    READ_CONVERSION total_conversion.x N
    LIMITS DEFAULT 1 ENABLED -2 -1 1000 2000
  ITEM STEP 0 0 DERIVED
    READ_CONVERSION processor_conversion.rb STEPS STEP
  ITEM HIGHEST 0 0 DERIVED
    READ_CONVERSION processor_conversion.rb MARKS HIGH_WATER
  PROCESSOR STEPS step_processor.x N
  PROCESSOR MARKS watermark_processor.rb TOTAL
"""
)
NOTE = (
    lab.DEFINITIONS
    + """
COMMAND LAB NOTE BIG_ENDIAN
  APPEND_PARAMETER LEN 8 UINT 0 255 0
  APPEND_ID_PARAMETER ID 8 UINT 3 3 3
  APPEND_PARAMETER DIGITS 8 UINT 0 9 0
  APPEND_PARAMETER TEXT 0 STRING "0"
    WRITE_CONVERSION note_conversion.x
"""
)
RESPONSE = lab.DEFINITIONS + "SELECT_TELEMETRY LAB HK\n  SELECT_ITEM TEMP\n    LIMITS_RESPONSE heat_response.x\n"
VALIDATOR = lab.DEFINITIONS + "SELECT_COMMAND LAB PING\n  VALIDATOR count_validator.x\n"


def connect(bench, redis, ending, definitions, *flags):
    instrument = bench.new_instrument()
    return (
        own.start(bench, redis, ending, lab.interface(instrument.port), *flags, definitions=definitions),
        instrument.accept(),
    )


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def exported_values(gateway):
    return [line["values"] for line in gateway.exported("--packet", "NUMBERED")]


@in_both_languages
def test_conversions_and_processors_run_once_and_their_results_are_journaled(bench, redis, ending):
    gateway, instrument = connect(bench, redis, ending, CONVERSIONS)
    instrument.send(lab.numbered([1, 5, 13, 3000]))
    names = ("TOTAL", "DOUBLED", "LABEL", "STEP", "HIGHEST")
    expected = [
        (1, 2, "LAB-2-in-6", 0, 1),
        (6, 12, "LAB-12-in-6", 4, 6),
        (19, 38, "LAB-38-in-6", None, 19),
        (3019, 6038, "LAB-6038-in-6", 2995, 3019),
    ]
    values = redis.values("NUMBERED", 4)
    assert columns(values, *names) == expected and values[-1]["TOTAL__L"] == "RED_HIGH"
    assert own.last_failure(gateway, "conversions").startswith(own.place_of("unlucky", ending, "step_processor"))
    assert gateway.stop() == 0

    shutil.rmtree(bench.plugin / "targets/LAB/lib")
    assert columns(exported_values(gateway), *names) == expected
    table = csv.DictReader(gateway.export("--item", "LAB NUMBERED TOTAL", "--format", "csv").decode().splitlines())
    assert [next(cell for name, cell in row.items() if name.endswith("TOTAL")) for row in table] == [
        "1",
        "6",
        "19",
        "3019",
    ]
    redis.client.flushall()
    restored = bench.run(redis.url)
    assert columns(redis.values("NUMBERED", 4), *names) == expected and own.children_of(restored) == []


@in_both_languages
def test_generic_code_and_arrays_beyond_the_interpreter_run_in_the_real_language(bench, ending):
    code = {
        "rb": ["value.to_s[/\\d$/]", "Time.at(value)"],
        "py": [
            "import re\n re.findall(r'\\d', str(value))[-1]",
            "import datetime\n datetime.datetime.fromtimestamp(value)",
        ],
    }[ending]
    generic = "  GENERIC_READ_CONVERSION_START\n {}\n  GENERIC_READ_CONVERSION_END\n"
    definitions = "TELEMETRY LAB P BIG_ENDIAN\nAPPEND_ARRAY_ITEM LAST 8 UINT 16\n" + generic.format(code[0])
    plugin = own.write_plugin(
        bench, ending, definitions=definitions + "APPEND_ITEM PACKET_TIME 8 UINT\n" + generic.format(code[1])
    )
    values = json.loads(groundgate("decode", plugin, "--hex", FLAG, stdin="0c223c").stdout)["values"]
    assert (values["LAST__C"], values["PACKET_TIMESECONDS"]) == (["2", "4"], 60)
    assert json.loads(groundgate("decode", plugin, "--hex", stdin="0c223c").stdout)["values"]["LAST__C"] == [None, None]


@in_both_languages
@pytest.mark.parametrize("number, says", [(own.RAISES, "out of spite"), (own.HANGS, "Hangs here"), (own.DIES, "")])
def test_a_conversion_that_fails_costs_only_its_own_items(bench, redis, ending, number, says):
    gateway, instrument = connect(bench, redis, ending, CONVERSIONS)
    instrument.send(lab.numbered([number]) + lab.housekeeping(20))
    assert redis.values("HK", 1)[0]["TEMP__C"] == 20
    assert columns(redis.values("NUMBERED", 1), "N", "TOTAL", "DOUBLED", "STEP") == [(number, None, None, 0)]
    failure = own.last_failure(gateway, "conversions")
    assert failure.startswith(own.place_of(says, ending) + ": ") if says else "signal 9" in failure

    for entry in redis.follow(lab.DECODED):
        if json.loads(entry["json_data"])["TOTAL"] == 1:
            break
        instrument.send(lab.numbered([1]))


def test_packets_that_wait_for_a_conversion_survive_a_kill_once(bench, redis):
    gateway, instrument = connect(bench, redis, "py", CONVERSIONS)
    instrument.send(lab.numbered([1, 2, own.HANGS, 4]))
    gateway.wait_for("falling asleep")
    gateway.kill()
    left = bench.folder / "left"
    shutil.copytree(gateway.data / "journal/unconverted", left)

    for _ in range(2):
        gateway = bench.run(redis.url, FLAG)
        gateway.wait_for("ready")
        assert own.children_of(gateway) == [] and gateway.stop() == 0
        values = exported_values(gateway)
        assert columns(values, "N", "RECEIVED_COUNT") == [(1, 1), (2, 2), (own.HANGS, 3), (4, 4)]
        assert columns(values[2:], "TOTAL", "STEP") == [(None, None)] * 2
        # As if a power cut had undone its removal.
        shutil.copytree(left, gateway.data / "journal/unconverted", dirs_exist_ok=True)


def test_the_unconverted_packets_of_format_1_are_recorded(bench, redis):
    shutil.copytree(Path(__file__).parent / "unconverted/format-1", bench.folder / "data/journal")
    bench.write_plugin()
    gateway = bench.run(redis.url)
    gateway.wait_for("2 packets were waiting for the plugin's code")
    assert columns(redis.values("NUMBERED", 3), "N", "TOTAL") == [(1, 1), (own.HANGS, None), (4, None)]


def test_a_flood_and_a_stop_lose_nothing_that_waits_for_conversions(bench, redis):
    gateway, instrument = connect(bench, redis, "py", CONVERSIONS)
    numbers = list(range(1000, 4000))
    instrument.send(lab.numbered(numbers))
    lab.wait_for_number(redis, 1010)
    assert gateway.tool("reload").returncode == 0 and gateway.stop() == 0
    assert [values["N"] for values in exported_values(gateway)] == numbers


def test_ingested_packets_are_converted_apart_from_live_ones(bench, redis):
    gateway, instrument = connect(bench, redis, "py", CONVERSIONS)
    instrument.send(lab.numbered([50]))
    lab.wait_for_number(redis, 50)
    (bench.folder / "pass.bin").write_bytes(lab.numbered([1, 2]))
    done = groundgate("ingest", bench.folder / "pass.bin", "--target", "LAB", "--data-dir", gateway.data)
    assert done.returncode == 0, done.stderr
    lab.wait_for_number(redis, 2)
    instrument.send(lab.numbered([5]))
    assert columns(redis.values("NUMBERED", 4), "TOTAL") == [(50,), (1,), (3,), (55,)]


@in_both_languages
def test_check_leaves_out_a_class_that_cannot_be_made(bench, ending):
    plugin = own.write_plugin(bench, ending, definitions=CONVERSIONS.replace("step_processor.x N", "step_processor.x"))
    (part,) = json.loads(groundgate("check", plugin, FLAG, "--json").stdout)["left_out"]
    assert part["what"] == "STEPS of LAB NUMBERED" and "argument" in part["why"]


@in_both_languages
def test_a_write_conversion_builds_a_command_or_refuses_it(bench, redis, ending):
    gateway, instrument = connect(bench, redis, ending, NOTE)
    assert groundgate("encode", bench.plugin, "LAB NOTE with TEXT 'a1b2'", FLAG).stdout == "0003033132\n"
    assert gateway.tool("cmd", "LAB NOTE with TEXT 'a1b2'").returncode == 0
    assert "not in valid range" in gateway.tool("cmd", "LAB NOTE with DIGITS 10", "--dry-run").stderr
    assert own.place_of("out of spite", ending) in redis.command("NOTE", {"TEXT": str(own.RAISES)})
    assert own.place_of("Hangs here", ending) in redis.command("NOTE", {"TEXT": str(own.HANGS)})
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    assert instrument.receive(11) == b"\x05\x03\x0312" + lab.pings([1])


def scaled_by(item):
    return (
        lab.DEFINITIONS
        + f'SELECT_TELEMETRY LAB NUMBERED\n  SELECT_ITEM N\n    READ_CONVERSION scaled_conversion.x "{item}"\n'
    )


PAIRS = "".join(
    f"""
{kind} LAB PART BIG_ENDIAN
  VIRTUAL
  APPEND_{item} GAIN 8 UINT {limits}
  APPEND_{item} X 8 UINT {limits}
    {direction}_CONVERSION scaled_conversion.x GAIN
{kind} LAB PAIR BIG_ENDIAN
  APPEND_{item} GAIN 8 UINT {limits}
  APPEND_STRUCTURE A 16 {kind} LAB PART
  APPEND_STRUCTURE B 16 {kind} LAB PART
"""
    for kind, item, limits, direction in [
        ("TELEMETRY", "ITEM", "", "READ"),
        ("COMMAND", "PARAMETER", "0 255 1", "WRITE"),
    ]
)


@in_both_languages
def test_a_conversion_in_a_structure_reads_its_own_neighbours(bench, ending):
    plugin = own.write_plugin(bench, ending, definitions=PAIRS)
    values = json.loads(groundgate("decode", plugin, "--hex", FLAG, stdin="6402030405").stdout)["values"]
    assert (values["A.X__C"], values["B.X__C"]) == (6, 20)
    text = "LAB PAIR with GAIN 9, A.GAIN 2, A.X 3, B.GAIN 4, B.X 5"
    assert groundgate("encode", plugin, text, FLAG).stdout == "0902060414\n"


@in_both_languages
def test_a_write_conversion_that_changes_the_buffer_refuses_its_command(bench, ending):
    plugin = own.write_plugin(bench, ending, definitions=PAIRS)
    assert "only with packet.write" in groundgate("encode", plugin, "LAB PAIR with A.X 71", FLAG).stderr


def test_a_read_conversion_cannot_run_a_write_conversion(bench, redis):
    gateway, instrument = connect(bench, redis, "py", scaled_by("LEN") + PAIRS[PAIRS.index("COMMAND") :])
    instrument.send(lab.numbered([72]))
    assert "cannot run within a read conversion" in own.last_failure(gateway, "LAB conversions")


@in_both_languages
def test_a_conversion_reads_other_packets_as_they_were_when_its_own_came(bench, redis, ending):
    gateway, instrument = connect(bench, redis, ending, scaled_by("LAB HK TEMP"))
    # The first time, nothing has told the gateway to keep that value.
    instrument.send(lab.housekeeping(1) + lab.numbered([1]) + lab.housekeeping(2))
    assert "LAB HK TEMP has come again" in own.last_failure(gateway, "conversions")
    instrument.send(b"".join(lab.numbered([10]) + lab.housekeeping(celsius) for celsius in (3, 4, 5)))
    assert columns(redis.values("NUMBERED", 4), "N__C") == [(None,), (20,), (30,), (40,)]


def test_a_conversion_reads_the_packet_before_its_own_in_a_burst(bench, redis):
    definitions = scaled_by("LAB NUMBERED RECEIVED_COUNT")
    connect(bench, redis, "py", definitions)[1].send(lab.numbered([10] * 200))
    assert columns(redis.values("NUMBERED", 200), "N__C") == [(10 * count,) for count in range(200)]


def test_a_conversion_gets_no_old_value_from_a_target_that_is_behind(bench, redis):
    instrument = bench.new_instrument()
    other = "TELEMETRY TWO X BIG_ENDIAN\n  APPEND_ITEM LEN 8 UINT\n  APPEND_ID_ITEM ID 8 UINT 7\n"
    plugin = own.write_plugin(
        bench, "py", "TARGET TWO TWO\n" + lab.interface(instrument.port, more="  MAP_TARGET TWO"), scaled_by("LEN")
    )
    shutil.copytree(plugin / "targets/LAB", plugin / "targets/TWO")
    (plugin / "targets/TWO/cmd_tlm/lab.txt").write_text(
        other + '    READ_CONVERSION scaled_conversion.py "LAB NUMBERED N"\n'
    )
    gateway = bench.run(redis.url, FLAG)
    instrument.accept().send(lab.numbered([1]))
    redis.values("NUMBERED", 1)
    instrument.send(b"\2\7")
    redis.values("X", 1, "TWO")
    instrument.send(lab.numbered([70]) + b"\2\7")
    assert columns(redis.values("X", 2, "TWO"), "ID__C") == [(42,), (None,)]
    assert "still waiting" in own.last_failure(gateway, "TWO conversions")
    (bench.plugin / "go").touch()


def test_a_precondition_waits_for_the_conversions_of_a_packet_that_has_come(bench, redis):
    instrument = bench.new_instrument()
    plugin = own.write_plugin(bench, "py", lab.interface(instrument.port), scaled_by("LEN"))
    (plugin / "operations.txt").write_text('SELECT_COMMAND LAB HEAT\n  ONLY_IF "LAB NUMBERED N == 6" 900\n')
    gateway = bench.run(redis.url, FLAG)
    instrument.accept()
    instrument.send(lab.numbered([1]))
    redis.values("NUMBERED", 1)
    assert redis.command("HEAT") == "SUCCESS"
    instrument.send(lab.numbered([70]))
    gateway.wait_for("waiting to go")
    request = redis.request("HEAT")
    gateway.wait_for_status(lambda it: it["links"][0]["commands_queued"] == 1 or it["commands"]["refused"] == 1)
    (bench.plugin / "go").touch()
    assert "does not hold" in redis.result_of(request)


def test_a_reload_warns_of_a_class_that_cannot_be_loaded(bench, redis):
    gateway, _ = connect(bench, redis, "py", CONVERSIONS)
    (bench.plugin / "targets/LAB/lib/mischief.py").write_text("def play(:\n")
    done = gateway.tool("reload")
    assert "total_conversion.py cannot be loaded: targets/LAB/lib/mischief.py:1" in done.stdout + done.stderr


@in_both_languages
def test_a_limits_response_sends_checked_commands_under_its_own_name(bench, redis, ending):
    gateway, instrument = connect(bench, redis, ending, RESPONSE)
    instrument.send(b"".join(lab.housekeeping(celsius) for celsius in (20, 60, 61, -30)))
    assert instrument.receive(4) == bytes([4, 9, 0, 0])
    assert "Untested bank" in gateway.wait_for("LIMITS_RESPONSE heat_response")
    assert [line.split("TEMP went ")[1] for line in gateway.matching("TEMP went")] == [
        "from nothing to GREEN at 20.0",
        "from GREEN to RED_HIGH at 60.0",
        "from RED_HIGH to RED_LOW at -30.0",
    ]
    (sent,) = redis.read("DEFAULT__COMMAND__{LAB}__HEAT", 1)
    assert json.loads(sent["extra"])["username"] == f"heat_response.{ending}"
    assert "FAILED" in gateway.tool("alarms").stdout
    assert gateway.stop() == 0 and instrument.receive() == b""


def test_a_limits_response_is_not_called_for_playback_or_again_after_a_restart(bench, redis):
    gateway, instrument = connect(bench, redis, "py", RESPONSE)
    instrument.send(lab.housekeeping(60))
    assert instrument.receive(4) == bytes([4, 9, 0, 0])
    assert gateway.stop() == 0

    gateway = bench.run(redis.url, FLAG)
    instrument.accept().send(lab.housekeeping(61))
    redis.values("HK", 2)
    (bench.folder / "pass.bin").write_bytes(lab.housekeeping(-30))
    assert (
        groundgate("ingest", bench.folder / "pass.bin", "--target", "LAB", "--data-dir", gateway.data).returncode == 0
    )
    instrument.send(lab.housekeeping(20))
    assert gateway.wait_for("TEMP went").endswith("from RED_HIGH to GREEN at 20.0")


def validated(bench, redis, ending, *flags):
    gateway, instrument = connect(bench, redis, ending, VALIDATOR, *flags)
    instrument.send(lab.housekeeping(20) + lab.numbered([7]))
    lab.wait_for_number(redis, 7)
    return gateway, instrument


@in_both_languages
def test_a_validator_is_a_precondition_and_a_verification(bench, redis, ending):
    gateway, instrument = validated(bench, redis, ending)
    for number, says in [
        (2, "failed: count_validator.{}: never works"),
        (3, "unknown: count_validator.{}: cannot tell"),
        (4, "no packet has come since the command"),
    ]:
        done = gateway.tool("cmd", f"LAB PING with N {number}", "--until", "completed")
        assert done.returncode == 1 and says.format(ending) in done.stdout + done.stderr
    assert instrument.receive(18) == lab.pings([2, 3, 4])

    instrument.send(lab.housekeeping(45))
    redis.values("HK", 2)
    assert (
        redis.command("PING", {"N": 1}) == f"Not sent: its validator, count_validator.{ending}, stops it: it is too hot"
    )
    assert own.place_of("out of spite", ending) in redis.command("PING", {"N": own.RAISES})
    assert "signal 9" in redis.command("PING", {"N": own.DIES})
    assert redis.command("PING", {"N": 5}, validate="false") == "SUCCESS"
    assert gateway.tool("cmd", "LAB PING with N 6", "--waive", "validator").returncode == 0
    assert gateway.tool("queue", "add", "LAB PING with N 7", "--waive", "validator").returncode == 0
    assert gateway.tool("queue", "release", "--target", "LAB").returncode == 0
    assert instrument.receive(18) == lab.pings([5, 6, 7])
    gateway.wait_for("waived for", 2)


@in_both_languages
def test_validated_commands_take_turns_so_that_each_has_its_own_evidence(bench, redis, ending):
    gateway, instrument = validated(bench, redis, ending)
    requests = [redis.request("PING", {"N": number}) for number in (10, 11)]
    for count, request in enumerate(requests, 7):
        assert instrument.receive(6) == lab.pings([count + 3]) and redis.result_of(request) == "SUCCESS"
        assert gateway.link()["commands_out"] == count - 6
        instrument.send(lab.numbered([count + 1]))
    gateway.wait_for_status(lambda it: it["verified"]["completed"] == 2)
    stages = gateway.export("--commands").decode()
    assert "rose from 7" in stages and "rose from 8" in stages


def test_a_validator_does_not_pass_a_command_on_stale_values(bench, redis):
    gateway, instrument = validated(bench, redis, "rb")
    instrument.accept()
    gateway.wait_for("LAB_INT: connected", 2)
    assert "is stale: LAB_INT has been connected again since" in redis.command("PING", {"N": 1})


def test_a_validator_that_hangs_refuses_its_command_and_is_restarted(bench, redis):
    gateway, instrument = validated(bench, redis, "py")
    assert own.place_of("Hangs here", "py") in redis.command("PING", {"N": own.HANGS})
    instrument.send(lab.housekeeping(20) + lab.numbered([8]))
    lab.wait_for_number(redis, 8)
    assert redis.command("PING", {"N": 2}) == "SUCCESS"
    assert instrument.receive(6) == lab.pings([2])
