"""Items over a range of time: in `export`, over HTTP, and for scripts that subscribe."""

import io
import shutil
import struct

import lab
import pandas
import pytest
from api_client import HOT, MILD, PASSWORDS, READ_ONLY_PASSWORD, Site
from harness import groundgate
from past import DEFINITIONS, START, Past, timed


@pytest.fixture
def past(bench, redis):
    """An hour at 1 Hz, with one spike. The instrument's clock runs backward."""
    site = Past(bench, redis)
    archive = site.receive(
        packet
        for second in range(3600)
        for packet in (
            (START + second, timed(9000 - second, 99 if second == 1234 else second % 10)),
            (START + second + 0.5, lab.housekeeping(second % 30)),
        )
    )
    assert archive["segments"] >= 3
    return site


def table(gateway, *flags):
    return pandas.read_csv(io.BytesIO(gateway.export(*flags)), parse_dates=["time"])


def test_pandas_reads_items_of_several_packets_with_their_units(past):
    items = ("--item", "volts", "--item", "LAB HK TEMP", "--item", "MODE", "--item", "CELLS[1]")
    rows = table(past.gateway, *items, "--from", START + 1234, "--to", START + 1236)

    assert list(rows.columns[:7]) == ["received_time", "time", "target_name", "packet_name", "stored"] + [
        "VOLTS",
        "VOLTS__UNITS",
    ]
    assert list(rows.packet_name) == ["TIMED", "HK"] * 2
    assert (list(rows.VOLTS.dropna()), list(rows["CELLS[1]"].dropna())) == ([99, 5], [99, 5])
    assert (list(rows["LAB HK TEMP"].dropna()), list(rows.MODE.dropna())) == ([4, 5], ["RUN"] * 2)
    assert (rows.VOLTS__UNITS[0], rows["LAB HK TEMP__UNITS"][1]) == ("V", "C")
    assert rows.time[0] == pandas.Timestamp(9000 - 1234, unit="s", tz="UTC")

    [line] = past.gateway.exported("--item", "VOLTS", "--raw", "--format", "jsonl", "--from", START + 3599)
    assert (line["values"], line["units"], line["received_time"]) == (
        {"VOLTS": 18},
        {"VOLTS": ""},
        (START + 3599) * 10**9,
    )


def test_text_that_is_not_utf_8_is_given_in_hexadecimal(bench, redis):
    site = Site(bench, redis)
    site.deliver(b"\x08\2\0\0\0\1\xff=" + b"\x08\2\0\0\0\1=1", 2)
    assert list(table(site.gateway, "--item", "PADDING").PADDING) == ["0xff3d", "'=1"]


def test_buckets_keep_a_peak_of_one_sample(past):
    rows = table(past.gateway, "--item", "VOLTS", "--buckets", 36, "--from", START, "--to", START + 3600)
    assert list(rows["count"]) == [100] * 36 and set(rows.units) == {"V"}
    assert list(rows.maximum) == [9] * 12 + [99] + [9] * 23 and set(rows.minimum) == {0}
    assert (rows["mean"][0], rows["mean"][12]) == (4.5, 5.45)
    assert rows.time[12] == pandas.Timestamp(START + 1200, unit="s", tz="UTC")
    assert table(past.gateway, "--item", "VOLTS", "--buckets", 7)["count"].sum() == 3600


def test_packets_are_found_and_ordered_by_their_own_time(past):
    lines = past.gateway.exported("--by", "packet-time", "--from", 6000, "--to", 8000)
    assert [line["values"]["SECONDS"] for line in lines] == list(range(6000, 8000))
    rows = table(past.gateway, "--item", "VOLTS", "--by", "packet-time", "--from", 7766, "--to", 7767, "--buckets", 1)
    assert list(rows.maximum) == [99]


def test_corrected_definitions_apply_to_the_past_at_its_own_times(bench, redis):
    site = Site(bench, redis, definitions=lab.DEFINITIONS)
    site.deliver(bytes.fromhex(HOT) + timed(77), 2)
    site.gateway.stop()
    site = Site(bench, redis, definitions=lab.DEFINITIONS)
    site.gateway.compacted()
    corrected = shutil.copytree(bench.plugin, bench.folder / "corrected")
    watermark = "PROCESSOR MARKS watermark_processor.rb TEMP\nITEM HIGH 0 0 DERIVED\n"
    watermark += "READ_CONVERSION processor_conversion.rb MARKS HIGH_WATER\n"
    text = DEFINITIONS.replace("0 0.5", "0 0.25", 1).replace(
        "TELEMETRY LAB NUMBERED", watermark + "TELEMETRY LAB NUMBERED"
    )
    (corrected / "targets/LAB/cmd_tlm/lab.txt").write_text(text)

    then, now = site.gateway.exported(), site.gateway.exported("--plugin", corrected)
    assert [line["packet_name"] for line in then + now] == ["HK", "UNKNOWN", "HK", "TIMED"]
    assert [(lines[0]["values"]["TEMP__C"], lines[0]["values"]["TEMP__L"]) for lines in (then, now)] == [
        (60, "RED_HIGH"),
        (30, "GREEN"),
    ]
    assert (now[0]["values"]["HIGH"], now[1]["time"], now[1]["interface_name"]) == (30, 77 * 10**9, "LAB_INT")
    assert [line["received_time"] for line in now] == [line["received_time"] for line in then]
    rows = table(
        site.gateway, "--plugin", corrected, "--item", "VOLTS", "--by", "packet-time", "--to", 78, "--buckets", 1
    )
    assert list(rows.maximum) == [8]


def test_an_item_whose_units_have_changed_is_never_mixed_with_itself(bench, redis):
    site = Past(bench, redis)
    site.receive([(START, timed(1))])
    bench.reload_with(site.gateway, DEFINITIONS.replace("0 0.5\n    UNITS Volts V", "0 500\n    UNITS Millivolts mV"))
    site.receive([(START + 1, timed(2))])

    rows = table(site.gateway, "--item", "VOLTS")
    assert list(zip(rows.VOLTS, rows.VOLTS__UNITS)) == [(8, "V"), (8000, "mV")]
    rows = table(site.gateway, "--item", "VOLTS", "--buckets", 1)
    assert list(zip(rows["mean"], rows.units)) == [(8, "V"), (8000, "mV")]


def test_a_value_from_a_packet_whose_crc_failed_is_unreadable(bench, redis):
    site = Site(bench, redis, more="PROTOCOL READ CrcProtocol nil FALSE ERROR -16 16")
    site.deliver(struct.pack(">BBIH", 8, 2, 5, 0))
    [line] = site.gateway.exported("--item", "LAB NUMBERED N", "--format", "jsonl")
    [row] = site.gateway.exported("--item", "LAB NUMBERED N", "--format", "jsonl", "--buckets", 1)
    assert (line["values"], row["count"], row["unreadable"]) == ({"LAB NUMBERED N": None}, 0, 1)


@pytest.mark.parametrize(
    "flags, words",
    [
        (("--item", "TEMPP"), "no packet has the item 'TEMPP'; did you mean TEMP?"),
        (("--item", "TEMP", "--packet", "NUMBERED"), "no chosen packet has the item 'TEMP'"),
        (("--item", "TEMP[0]"), "no packet has the item"),
        (("--item", "CELLS[2]"), "no packet has the item"),
        (("--item", "A B C D"), "is not an item"),
        (("--item", "TEMP", "--format", "mcap"), "items are exported as csv or jsonl"),
        (("--commands", "--by", "packet-time"), "only telemetry has a packet time"),
    ],
)
def test_a_question_that_cannot_be_meant_is_refused(bench, redis, flags, words):
    done = groundgate("export", "--data-dir", Past(bench, redis).gateway.data, *flags)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


@pytest.mark.parametrize("by", ["received", "packet-time"])
def test_samples_come_over_http_a_page_at_a_time_without_redis(past, redis, by):
    redis.process.kill()
    seconds, next_page = [], None
    for _ in range(4):
        page = past.api.console("samples", items=["SECONDS"], by=by, limit=1000, next=next_page)
        seconds += [sample["values"]["SECONDS"] for sample in page["samples"]]
        next_page = page["next"]
    assert next_page is None and seconds == sorted(range(5401, 9001), reverse=by == "received")
    redis.start()


def test_buckets_over_http_have_gaps_states_and_the_times_of_peaks(past):
    past.receive((START + 5000 + second, timed(0)) for second in range(100))
    answer = past.api.console(
        "buckets", items=["VOLTS", "LAB HK MODE"], buckets=60, **{"from": START, "to": START + 6000}
    )

    volts, mode = answer["series"]
    assert (answer["bucket_s"], answer["losses"], volts["units"], mode["states"]) == (
        100,
        [],
        "V",
        {"SAFE": 0, "RUN": 1},
    )
    assert [bucket["start"] for bucket in volts["buckets"] if bucket["follows_gap"]] == [START + 5000]
    assert (volts["buckets"][12]["maximum"], volts["buckets"][12]["maximum_time"]) == (99, START + 1234)
    for wrong, words in (({"items": []}, "1 to 32"), ({"buckets": 0}, "from 1 to 10000"), ({"from": "x"}, "seconds")):
        status, text = past.api.fetch("/api/buckets", {"items": ["VOLTS"]} | wrong)
        assert status == 400 and words in text


def test_marks_are_the_commands_and_alarms_of_a_range_and_need_a_log_in(bench, redis):
    site = Site(bench, redis, variables=PASSWORDS)
    site.api.call("cmd", "LAB HEAT with WATTS 1")
    between = site.api.console("status")["time"]
    site.api.call("cmd", "LAB HEAT with WATTS 2")
    site.deliver(HOT)

    viewer = site.new_api()
    assert [viewer.fetch(f"/api/{name}", {"items": ["TEMP"]})[0] for name in ("marks", "buckets", "samples")] == [
        401
    ] * 3
    viewer.log_in(READ_ONLY_PASSWORD)
    marks = viewer.console("marks", **{"from": between})
    assert [(mark["command_id"], mark["outcome"]) for mark in marks["commands"]] == [(2, "written")]
    assert [(mark["item_name"], mark["state"], mark["value"]) for mark in marks["alarms"]] == [("TEMP", "RED_HIGH", 60)]


def test_a_script_gets_each_subscribed_packet_once_even_across_a_restart(bench, redis):
    site = Site(bench, redis, "--journal-mb", 1)
    site.deliver(lab.numbered([0]))
    start = site.api.call("subscribe_packets", [["lab", "numbered"], ["LAB", "HK"]])
    assert site.api.call("get_packets", start)[1] == []

    waiting = site.new_api()
    waiting.start_call("get_packets", start, block=60_000)
    site.deliver(HOT)
    place, [packet] = waiting.finish_call()
    assert (packet["target_name"], packet["packet_name"], packet["TEMP__C"]) == ("LAB", "HK", 60)
    assert packet["TEMP__L"] == "RED_HIGH" and packet["PACKET_TIMESECONDS"] > 0

    site.api.call("disable_limits", "LAB HK TEMP")
    site.deliver(lab.numbered(range(1, 5000)) + bytes.fromhex(HOT), 5000)
    site.gateway.stop()
    site = Site(bench, redis)
    site.gateway.compacted()
    packets = []
    for _ in range(4):
        place, page = site.api.call("get_packets", place, count=2000)
        packets += page
    assert [packet.get("N") for packet in packets] == [*range(1, 5000), None] and "TEMP__L" not in packets[-1]


def test_a_subscription_that_is_wrong_or_has_been_overtaken_says_so(bench, redis):
    site = Site(bench, redis)
    assert "does not exist" in str(site.api.refusal("subscribe_packets", [["LAB", "NONE"]]))
    assert "list of lists" in str(site.api.refusal("subscribe_packets", ["LAB", "HK"]))
    assert "The ID must be" in str(site.api.refusal("get_packets", "nonsense"))
    start = site.api.call("subscribe_packets", [["LAB", "HK"]])
    site.deliver(MILD)
    site.gateway.stop()
    site = Site(bench, redis, "--journal-age", 1)
    site.gateway.wait_for("older than the 1 s")
    site.gateway.wait_for_status(lambda _: not site.gateway.exported())
    assert "no longer goes back" in str(site.api.refusal("get_packets", start))
    assert "has deleted its telemetry" in groundgate("export", "--data-dir", site.gateway.data, "--from=-1h").stderr


def test_a_subscription_is_told_of_damage_once_and_can_go_on_past_it(bench, redis):
    site = Site(bench, redis)
    start = site.api.call("subscribe_packets", [["LAB", "NUMBERED"], ["LAB", "HK"]])
    site.deliver(bytes.fromhex(MILD) + lab.numbered([1]), 2)
    site.gateway.stop()
    site = Site(bench, redis)
    site.gateway.compacted()
    [file] = site.gateway.data.glob("journal/archive/*.tlm")
    content = bytearray(file.read_bytes())
    content[-1] ^= 1
    file.write_bytes(content)
    assert len(site.api.call("get_packets", start)[1]) == 2

    content[-16 - 3 * 80 - 1] ^= 1
    file.write_bytes(content)
    onward = str(site.api.refusal("get_packets", start)).split("use the ID '")[1][:-1]
    assert [packet["packet_name"] for packet in site.api.call("get_packets", onward)[1]] == ["HK"]
