"""The gateway's side of the console, and the quality that `tlm` shows, with no browser."""

import struct

import lab
import pytest
from api_client import DEFINITIONS, HOT, MILD, PASSWORDS, Site
from harness import GROUNDGATE, strict_json

ODD_COMMANDS = """
COMMAND LAB SET BIG_ENDIAN
  APPEND_PARAMETER LEN 8 UINT 0 255 0
  APPEND_PARAMETER WRAPS 8 UINT 0 999 0
    OVERFLOW TRUNCATE
  APPEND_PARAMETER SIGNED 8 INT -128 255 0
    OVERFLOW ERROR_ALLOW_HEX
  APPEND_PARAMETER REAL 32 FLOAT MIN MAX 0
  APPEND_PARAMETER SCALED 8 UINT 0 100 0
    POLY_WRITE_CONVERSION 0 2
  APPEND_PARAMETER OUTSIDE 8 UINT 1 9 0
  APPEND_PARAMETER WORD 16 UINT MIN MAX 0
  PARAMETER LOW 80 8 UINT MIN MAX 0
    OVERLAP
  APPEND_PARAMETER CODED 8 UINT 0 999 0
    OVERFLOW SATURATE
    GENERIC_WRITE_CONVERSION_START
      value * 2
    GENERIC_WRITE_CONVERSION_END
COMMAND LAB DOCUMENT BIG_ENDIAN
  ACCESSOR JsonAccessor
  TEMPLATE '{"volts":2.7}'
  APPEND_PARAMETER VOLTS 32 INT 0 100 3
    KEY $.volts
COMMAND LAB RELAY BIG_ENDIAN
  ACCESSOR TemplateAccessor
  TEMPLATE "R<ROW><COLUMN>"
  APPEND_PARAMETER ROW 8 UINT 1 8 1
  APPEND_PARAMETER COLUMN 8 UINT 1 8 1
"""
CCSDS_COMMAND = """
COMMAND LAB SET BIG_ENDIAN
  APPEND_ID_PARAMETER STREAM 16 UINT 0x1801 0x1801 0x1801
  APPEND_PARAMETER SEQUENCE 16 UINT MIN MAX 0xC000
  APPEND_PARAMETER LENGTH 16 UINT MIN MAX 0
  APPEND_PARAMETER N 8 UINT MIN MAX 5
  APPEND_PARAMETER CHECK 16 UINT MIN MAX 0
"""


class Form:
    def __init__(self, site, name="SET"):
        self.api, self.name = site.api, {"target_name": "LAB", "packet_name": name}
        form = self.api.console("form", **self.name)
        self.id, self.defaults = form["form_id"], {field["name"]: field["default"] for field in form["fields"]}

    def filled(self, **values):
        return self.name | {"form_id": self.id, "values": self.defaults | values}

    def preview(self, **values):
        return self.api.console("preview", **self.filled(**values))

    def notices(self, **values):
        return [value["notice"] for value in self.preview(**values)["values"] if value["notice"]]


def test_a_value_that_the_bytes_would_not_hold_is_a_fault_and_a_near_one_a_notice(bench, redis):
    site = Site(bench, redis, definitions=ODD_COMMANDS)
    form = Form(site)

    assert form.notices() == []
    assert form.preview(WRAPS=300)["faults"] == {"WRAPS": "WRAPS would go out as 44"}
    assert form.preview(WORD=0x1234, LOW=1)["faults"] == {"WORD": "WORD would go out as 4609"}
    assert form.preview(WORD=255)["faults"] == {"LOW": "LOW would go out as 255"}
    assert form.notices(WORD=255, LOW=255) == []
    assert list(form.preview(WRAPS="1", REAL=None, OUTSIDE=10, NO=1)["faults"]) == ["", "OUTSIDE", "REAL", "WRAPS"]
    assert form.notices(SIGNED=255, REAL=16777217, SCALED=2.7, CODED=200) == [
        "SIGNED has the bits of -1",
        "REAL is rounded to 16777216.0",
        "SCALED converts to 5.4, and is cut to 5",
        "CODED converts to 400, and would go out as 255",
    ]
    assert site.api.console("send", **form.filled(WRAPS=300))["outcome"] == "refused"
    assert site.api.console("send", **form.filled(WRAPS=3))["outcome"] == "written"
    assert site.instrument.receive(12) == bytes([12, 3]) + bytes(10)


def test_reading_back_loses_neither_a_templates_fraction_nor_values_that_run_together(bench, redis):
    site = Site(bench, redis, definitions=ODD_COMMANDS, protocol="BURST")

    document = Form(site, "DOCUMENT").preview()
    assert (document["text"], bytes.fromhex(document["hex"])) == ("LAB DOCUMENT with VOLTS 2", b'{"volts":2}')
    relay = Form(site, "RELAY").preview(ROW=3, COLUMN=4)
    assert (relay["text"], bytes.fromhex(relay["hex"])) == ("LAB RELAY with ROW 3, COLUMN 4", b"R34")


def test_what_the_link_fills_in_has_no_field_and_is_previewed_as_it_will_go(bench, redis):
    layers = "  PROTOCOL WRITE CRC CHECK false ERROR -16 16\n  PROTOCOL WRITE CCSDS_SEQUENCE\n"
    layers += "  PROTOCOL WRITE LENGTH 32 16 7 1 BIG_ENDIAN 0 nil nil TRUE"
    site = Site(bench, redis, definitions=CCSDS_COMMAND, protocol="BURST", more=layers)
    form = Form(site)
    assert form.defaults == {"SEQUENCE": 0xC000, "N": 5}

    for count in range(2):
        preview = form.preview(SEQUENCE=0x4000)
        site.api.console("send", **form.filled(SEQUENCE=0x4000))
        sent = site.instrument.receive(9)
        assert sent.hex() == preview["frame_hex"] and sent[:7] == struct.pack(">HHHB", 0x1801, 0x4000 + count, 2, 5)
        assert [value["name"] for value in preview["values"] if value["set_by"] == "link"] == ["LENGTH", "CHECK"]
        assert preview["values"][1]["raw"] == str(0x4000 + count)


def test_a_send_from_an_outdated_form_or_from_long_ago_is_refused_and_recorded(bench, redis):
    site = Site(bench, redis)
    form = Form(site, "HEAT")
    pressed_at = site.api.console("status")["time"] - 60
    assert "s old" in site.api.console("send", **form.filled(), pressed_at=pressed_at)["result"]

    bench.reload_with(site.gateway, DEFINITIONS.replace("STATE MAIN 0", "STATE MAIN 2"))
    assert site.api.fetch("/api/preview", form.filled())[0] == 409
    assert "definition has changed" in site.api.console("send", **form.filled())["result"]
    assert [command["outcome"] for command in site.api.console("command_history")["commands"]] == ["refused"] * 2
    site.assert_nothing_was_sent()


def search(api, **question):
    """The numbers of the PINGs in all pages of the history."""
    numbers, until = [], None
    while True:
        page = api.console("command_history", until=until, **question)
        numbers += [int(command["text"].split()[-1].strip('")')) for command in page["commands"]]
        if not (until := page["older"]):
            return numbers


def test_the_history_is_whole_across_segments_and_runs_and_can_be_followed(bench, redis):
    for run in range(2):
        site = Site(bench, redis, "--journal-mb", 4)
        for batch in range(2):
            for number in range(70):
                site.api.call("cmd", f"LAB PING with N {run * 140 + batch * 70 + number}")
            # Enough to fill a segment that has no command.
            site.deliver(lab.numbered(range(1900), 249), 1900)
        site.gateway.kill()
    site = Site(bench, redis)

    assert search(site.api) == list(range(279, -1, -1))
    assert search(site.api, search='ping Written 99")') == [199, 99]
    newest = site.api.console("command_history")["newest"]
    assert search(site.api, after=newest) == []
    site.api.call("cmd", "LAB PING with N 280")
    assert search(site.api, after=newest) == [280]


def test_a_flood_of_many_kinds_of_unknown_packet_makes_a_bounded_list(bench, redis):
    site = Site(bench, redis)
    site.deliver(b"".join(bytes([2, kind]) for kind in range(10, 250)) * 10, 2400)

    groups = site.api.console("unknown")["groups"]
    assert len({group["reason"] for group in groups}) == len(groups) == 32
    assert all(f"saw ID = {int(group['hex'][2:], 16)};" in group["reason"] for group in groups)


def test_logging_out_closes_the_tokens_socket_and_leaves_other_tokens(bench, redis):
    site = Site(bench, redis, variables=PASSWORDS)
    live, other = site.new_live().subscribe(token=site.token, packets=["LAB HK"]), site.new_api()
    other.log_in(PASSWORDS["GROUNDGATE_PASSWORD"])

    site.api.console("log_out")
    assert (live.receive()["message"], live.receive()) == ("Token is invalid", None)
    assert (site.api.fetch("/api/status", {})[0], other.fetch("/api/status", {})[0]) == (401, 200)


def next_quality(live, wanted):
    return next(message["quality"] for message in iter(live.receive, None) if message["quality"]["packet"] == wanted)


def test_the_feed_says_when_a_packet_is_overdue_by_its_own_period(bench, redis):
    site = Site(bench, redis)
    live = site.new_live().subscribe(packets=["LAB HK"], quality=True)
    assert next_quality(live, "never_received")["age_s"] is None

    site.instrument.send(MILD)
    while next_quality(live, "live")["period_s"] is None:
        site.instrument.send(MILD)
    stale = next_quality(live, "stale")
    assert "it usually comes" in stale["why"] and stale["age_s"] > stale["stale_after_s"] > stale["period_s"]


def quality_of_hk(site):
    [packet] = site.api.console("status")["quality"]["packets"]
    return packet["packet"], packet["why"]


def test_a_value_stays_stale_after_a_new_connection_or_a_change_to_its_own_definition(bench, redis):
    site = Site(bench, redis)
    site.deliver(MILD)
    definitions = DEFINITIONS
    for old, new, quality in (("Power", "Heat", "live"), ("Celsius C", "Kelvin K", "stale")):
        definitions = definitions.replace(old, new)
        bench.reload_with(site.gateway, definitions)
        assert quality_of_hk(site)[0] == quality

    site.deliver(MILD)
    assert quality_of_hk(site) == ("live", "")
    site.instrument.accept()
    site.gateway.wait_for("LAB_INT: connected", times=2)
    assert quality_of_hk(site) == ("stale", "LAB_INT has been connected again since")


def test_nothing_passes_for_in_limits_that_the_limits_in_force_have_not_passed(bench, redis):
    site = Site(bench, redis)

    def alarms():
        status = site.api.console("status")
        return [(item["state"], item["value"]) for item in status["out_of_limits"]], status["quality"]["unjudged"]

    site.deliver(HOT)
    site.api.call("inject_tlm", "LAB", "HK", {"TEMP": 40}, type="RAW", stored=True)
    assert alarms() == ([("RED_HIGH", "60.0 C")], 0)
    site.deliver(MILD)
    site.api.call("set_limits", "LAB", "HK", "TEMP", 0, 1, 2, 3, None, None, "DEFAULT")
    assert alarms() == ([], 1)
    site.deliver(MILD)
    assert alarms() == ([("RED_HIGH", "21.5 C")], 0)


def test_a_packet_with_a_bad_crc_is_unreadable_and_an_injected_one_overridden(bench, redis):
    site = Site(bench, redis, more="  PROTOCOL READ CRC nil TRUE ERROR -16 16")

    site.deliver("07 01 002b 01 0000")
    assert site.api.console("status")["quality"]["limits_counts"]["unreadable"] == 2
    site.api.call("inject_tlm", "LAB", "HK")
    assert site.api.console("status")["quality"]["limits_counts"]["overridden"] == 2


def shown_by_tlm(gateway):
    quality = strict_json(gateway.tool("tlm", "LAB", "HK", "--json").stdout)["quality"]
    heading, *rows = gateway.tool("tlm", "LAB", "HK").stdout.splitlines()
    return quality["packet"], quality["items"], heading.partition("STALE: ")[2], rows[2].split(maxsplit=1)[1]


@pytest.fixture
def publish(redis):
    def send(site, packet, count):
        site.instrument.send(packet)
        redis.wait_until("DEFAULT__tlm__LAB", lambda: redis.current("HK").get("RECEIVED_COUNT") == count)

    return send


def test_tlm_shows_each_quality(bench, redis, publish):
    site = Site(bench, redis)
    assert shown_by_tlm(site.gateway) == ("never_received", {}, "", "-")
    publish(site, HOT, 1)
    assert shown_by_tlm(site.gateway) == ("live", {}, "", "60.0 C  RED_HIGH")
    site.api.call("override_tlm", "LAB HK MODE = 'SAFE'")
    site.api.call("set_tlm", "LAB HK LEN = 9")
    assert shown_by_tlm(site.gateway)[1] == {"LEN": "overridden", "MODE": "overridden"}
    publish(site, "02 01", 2)
    assert shown_by_tlm(site.gateway) == ("live", {"TEMP": "unreadable", "MODE": "unreadable"}, "", "-  UNREADABLE")

    publish(site, HOT, 3)
    follower = bench.spawn(GROUNDGATE, "tlm", "LAB", "HK", "--follow", *site.gateway.place)
    follower.wait_for("RED_HIGH")
    site.gateway.tool("link", "disconnect", "LAB_INT")
    follower.wait_for("STALE: LAB_INT is not connected")
    site.gateway.tool("link", "connect", "LAB_INT")
    site.gateway.stop()
    assert shown_by_tlm(site.gateway) == ("stale", {}, "no gateway answers for it", "60.0 C  STALE, was RED_HIGH")
    assert shown_by_tlm(Site(bench, redis).gateway)[:3] == ("stale", {}, "it came before the gateway started")
