"""The console, in headless Chromium, as an operator uses it."""

import contextlib
import functools
import struct

import lab
import pytest
from api_client import Api, port_of
from console import SEND
from lab import housekeeping
from selenium.webdriver import Keys

MARKUP = "<img src=x><b>bold</b>"
PASSWORDS = {"GROUNDGATE_PASSWORD": "may-command", "GROUNDGATE_READ_ONLY_PASSWORD": "may-only-look"}

DEFINITIONS = f"""{lab.DEFINITIONS}
TELEMETRY LAB ODD BIG_ENDIAN "{MARKUP}"
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 3
  APPEND_ITEM UNSIGNED 64 UINT "{MARKUP}"
  APPEND_ITEM SIGNED 64 INT
  APPEND_ITEM REAL 32 FLOAT
  APPEND_ITEM BYTES 16 BLOCK
  APPEND_ITEM TEXT 0 STRING
COMMAND LAB LOAD BIG_ENDIAN
  APPEND_PARAMETER LEN 8 UINT 0 0 0
  APPEND_ID_PARAMETER ID 8 UINT 4 4 4
  APPEND_PARAMETER ADDRESS 64 UINT MIN MAX 18446744073709551615
  APPEND_PARAMETER LABEL 0 STRING "none"
"""


def odd(text):
    return (
        struct.pack(">BBQqf", 24 + len(text), 3, 2**64 - 1, 1 - 2**63, float("nan")) + b"\xde\xad" + text.encode()
    )


@pytest.fixture
def connect(connect):
    return functools.partial(connect, definitions=DEFINITIONS)


def test_a_value_changes_and_its_limit_is_marked_in_words(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "packets/LAB/HK")
    page.see(".detail header", "Not received yet")

    instrument.send(housekeeping(21))
    page.see_value("TEMP", "21.0 C")
    page.see_value("MODE", "RUN")
    instrument.send(housekeeping(55))
    page.see_value("TEMP", "55.0 C")
    page.see("[data-item=TEMP]", "RED HIGH")


def test_an_override_is_marked_beside_the_true_value_and_listed(page, connect, redis):
    gateway, instrument = connect()
    instrument.send(housekeeping(21))
    page.open(gateway, "packets/LAB/HK")
    redis.client.hset("DEFAULT__override__LAB", "HK", '{"TEMP__C": 99}')
    page.see("[data-item=TEMP]", "OVERRIDDEN: scripts see 99")
    page.see_value("TEMP", "21.0 C")
    with contextlib.closing(Api(port_of(gateway))) as api:
        api.call("set_tlm", "LAB HK LEN = 9")
    page.see("[data-item=LEN]", "OVERRIDDEN: set by a script")
    page.see_value("LEN", "9")
    page.open(gateway, "overview")
    page.see(".panel", "LAB HK TEMP is overridden: CONVERTED 99")


def test_a_plot_has_the_history_the_limits_and_what_comes_next(page, connect, redis):
    gateway, instrument = connect()
    for count, celsius in enumerate((10, 20, 30), 1):
        instrument.send(housekeeping(celsius))
        redis.values("HK", count)
    page.open(gateway, "packets/LAB/HK")

    page.click("[data-item=TEMP] a")
    page.see(".plot footer", "3 points")
    instrument.send(housekeeping(35))
    page.see(".plot footer", "4 points")
    page.until(lambda: all(map(page.has_drawn, ("accent", "warn", "bad"))), "trace between limits")
    assert "yellow high 40, red high 50" in page.see(".chart").get_attribute("aria-label")
    assert page.browser.current_url.endswith("#/packets/LAB/HK/TEMP")


def test_an_item_among_thousands_is_found_and_plotted_by_keyboard(page, connect):
    items = "".join(f"  ITEM V{number} 16 8 UINT\n    OVERLAP\n" for number in range(3000))
    header = "TELEMETRY LAB WIDE BIG_ENDIAN\n  APPEND_ITEM LEN 8 UINT\n  APPEND_ID_ITEM ID 8 UINT 5\n"
    gateway, instrument = connect(definitions=DEFINITIONS + header + items)
    page.open(gateway, "overview")
    page.see(".overview")

    page.press("2")
    page.see(".picker")
    page.press("/", "v2718", Keys.ENTER)
    page.see(".plot h2", "V2718")
    instrument.send("03 05 2A")
    page.see_value("V2718", "42")
    assert len(page.all("[data-item]")) <= 200


@pytest.mark.parametrize("reviver_has_source", [True, False])
def test_values_that_a_double_cannot_hold_are_exact(page, connect, reviver_has_source):
    gateway, instrument = connect()
    old_parser = "{ const p = JSON.parse; JSON.parse = (text, f) => p(text, f && ((key, value) => f(key, value))); }"
    source = "" if reviver_has_source else old_parser
    script = page.browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": source})
    page.open(gateway, "packets/LAB/ODD")
    page.browser.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", script)

    instrument.send(odd('":12345678901234567890,'))
    page.see_value("UNSIGNED", "18446744073709551615")
    page.see_value("SIGNED", "-9223372036854775807")
    page.see_value("REAL", "NaN")
    page.see_value("BYTES", "0xDEAD")
    page.see_value("TEXT", '":12345678901234567890,')


def test_markup_in_descriptions_and_values_stays_text(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "packets/LAB/ODD")

    instrument.send(odd(MARKUP))
    page.see_value("TEXT", MARKUP)
    for place in (".picker", ".detail header", "[data-item=UNSIGNED]"):
        page.see(place, MARKUP)
    assert page.all("img, b") == []


def test_a_command_is_previewed_written_and_listed(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "commands/LAB/HEAT")

    page.fill("[name=WATTS]", "101")
    page.see_remark("WATTS", "101 not in valid range of 0 to 100")
    assert page.all("[name=ID], [name=LEN]") == []
    page.fill("[name=WATTS]", "42")
    page.see(".preview .hex", "04 09 2A 00")
    page.see("[data-name=LEN]", "4 (set by the link)")
    page.send()
    assert instrument.receive(4) == bytes([4, 9, 42, 0])
    page.see(".outcome", "written")
    row = page.see(".history tbody tr", "LAB HEAT with WATTS 42, BANK 'MAIN'").text
    assert "written" in row and "SUCCESS" not in row


def test_long_integers_and_awkward_text_reach_the_instrument_unchanged(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "commands/LAB/LOAD")
    assert page.see("[name=ADDRESS]").get_attribute("value") == str(2**64 - 1)

    page.fill("[name=ADDRESS]", str(2**64 - 2))
    page.fill("[name=LABEL]", "it's, a\\")
    page.send()
    assert instrument.receive(18) == struct.pack(">BBQ", 18, 4, 2**64 - 2) + b"it's, a\\"


def test_a_hazardous_command_is_written_only_once_confirmed(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "commands/LAB/HEAT")
    page.enter("BANK", "SPARE")

    # Enter must land on Cancel.
    for refusal in (Keys.ENTER, Keys.ESCAPE):
        page.send()
        page.see("dialog", "Untested bank")
        page.press(refusal)
        page.see(".outcome", "Nothing was sent")
    page.fill("[name=WATTS]", "77")
    page.send()
    page.click("dialog button", "Send hazardous command")
    page.see(".outcome", "written")
    gateway.stop()
    assert instrument.receive() == bytes([4, 9, 77, 1])


def test_a_command_whose_reply_is_lost_is_uncertain(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "commands/LAB/HEAT")
    page.enter("BANK", "SPARE")
    page.send()
    page.see("dialog")

    gateway.kill()
    page.click("dialog button", "Send hazardous command")
    page.see(".outcome", "uncertain")
    page.see(".history tbody tr", "uncertain")


def test_the_overview_leads_to_what_is_wrong(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "overview")
    page.see("[aria-label=Links] tbody tr", "CONNECTED, nothing heard")

    instrument.send(housekeeping(45) + b"\x04\x63hi")
    page.see("[aria-label=Losses]", "1 unknown packets")
    page.see("[aria-label='Out of limits']", "45.0 C YELLOW HIGH")
    page.click("a", "LAB HK TEMP")
    page.see(".plot h2", "TEMP")
    page.click("a", "Unknown packets")
    page.see("article .hex", "04 63 68 69")
    page.see("article", "99")


def test_a_password_is_asked_for_and_the_read_only_one_cannot_send(page, connect):
    gateway, instrument = connect(**PASSWORDS)
    instrument.send(housekeeping(21))
    page.open(gateway, "packets/LAB/HK")

    page.log_in("a guess")
    page.see(".login", "Wrong password")
    page.log_in("may-only-look")
    page.see_value("TEMP", "21.0 C")
    page.open(gateway, "commands/LAB/HEAT")
    page.see(".command footer", "read-only")
    assert not page.see(SEND).is_enabled()

    page.click("button", "Log out")
    page.log_in("may-command")
    page.send()
    assert instrument.receive(4) == bytes([4, 9, 10, 0])


def test_a_gateway_that_stops_or_hangs_is_reported_lost_until_it_is_back(page, connect, bench):
    port = bench.new_port()
    gateway, instrument = connect(port=port)
    page.open(gateway, "packets/LAB/HK")
    instrument.send(housekeeping(21))
    page.see_value("TEMP", "21.0 C")

    gateway.freeze()
    page.see(".notice", "Lost the gateway")
    page.see("[data-item=TEMP]", "STALE")
    gateway.thaw()
    instrument.send(housekeeping(22))
    page.see_value("TEMP", "22.0 C")
    assert page.all(".notice")[0].text == ""

    gateway.stop()
    page.see(".notice", "Lost the gateway")
    gateway, instrument = connect(port=port)
    instrument.send(housekeeping(23))
    page.see_value("TEMP", "23.0 C")
    assert page.all(".notice")[0].text == "" and "STALE" not in page.see("[data-item=TEMP]").text
