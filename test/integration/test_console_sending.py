"""Sending from the console: once, by the definitions that the form was made from, and on the record."""

import lab
from api_client import PASSWORD, PASSWORDS, Api, port_of
from console import SEND
from selenium.webdriver import ActionChains, Keys

HAZARDOUS = lab.DEFINITIONS.replace('"Set the heater"', '"Set the heater"\n  HAZARDOUS "It gets hot"')
OTHER_COMMAND = "COMMAND LAB OTHER BIG_ENDIAN\n  APPEND_ID_PARAMETER ID 16 UINT 77 77 77\n"


def heat(watts, bank=0):
    return bytes([4, 9, watts, bank])


def test_what_is_typed_and_an_open_confirmation_survive_an_unrelated_reload(page, connect, bench):
    gateway, instrument = connect(definitions=HAZARDOUS)
    page.open(gateway, "commands/LAB/HEAT")
    page.enter("WATTS", "99")
    page.send()
    page.see("dialog")

    bench.reload_with(gateway, HAZARDOUS + OTHER_COMMAND)
    page.see(".picker", "OTHER")
    page.click("dialog button", "Send hazardous command")
    assert instrument.receive(4) == heat(99)
    assert page.entered("WATTS") == "99" and page.all(".command .caution") == []


def test_a_changed_definition_ends_the_confirmation_and_keeps_what_is_typed(page, connect, bench):
    gateway, instrument = connect(definitions=HAZARDOUS)
    page.open(gateway, "commands/LAB/HEAT")
    page.enter("WATTS", "40")
    page.send()
    page.see("dialog")

    bench.reload_with(gateway, HAZARDOUS.replace('10 "Power"', '10 "Power"\n    POLY_WRITE_CONVERSION 0 2'))
    page.see(".command .caution", "definition has changed")
    page.see("[data-name=WATTS]", "40 W (raw 80)")
    assert page.all("dialog") == []
    gateway.stop()
    assert instrument.receive() == b""


def test_an_outcome_names_its_own_values_whatever_is_typed_meanwhile(page, connect):
    gateway, instrument = connect(interface={"more": "  OPTION COMMAND_GAP 2"})
    page.open(gateway, "commands/LAB/HEAT")
    page.send()
    page.see(".outcome", "written")

    page.enter("WATTS", "11")
    page.send()
    page.enter("WATTS", "22")
    page.see("[data-name=WATTS]", "22")
    assert instrument.receive(8) == heat(10) + heat(11)
    assert "WATTS 11" in page.see(".outcome", "written").text


def test_a_command_that_waits_is_still_shown_after_a_visit_to_another_view(page, connect):
    gateway, instrument = connect("--max-command-age", 900, interface={"more": "  OPTION COMMAND_GAP 600"})
    page.open(gateway, "commands/LAB/HEAT")
    page.send()
    assert instrument.receive(4) == heat(10)
    page.enter("WATTS", "22")
    page.send()
    page.see(".history header", "1 command waiting")

    page.click("nav a", "Overview")
    page.see(".overview")
    page.browser.back()
    page.see(".outcome", "Sending LAB HEAT with WATTS 22")
    assert page.see(SEND).get_attribute("aria-disabled") == "true"
    gateway.tool("link", "inhibit", "LAB_INT")
    page.see(".outcome", "refused")


def test_a_typed_value_is_kept_when_the_default_that_it_equals_is_changed(page, connect, bench):
    gateway, _ = connect()
    page.open(gateway, "commands/LAB/HEAT")
    page.enter("WATTS", "10")

    bench.reload_with(gateway, lab.DEFINITIONS.replace("0 100 10", "0 100 90"))
    page.see(".parameter", "default 90")
    assert page.entered("WATTS") == "10"


def test_default_values_are_in_the_confirmation_and_the_history(page, connect):
    gateway, instrument = connect(definitions=HAZARDOUS)
    page.open(gateway, "commands/LAB/HEAT")
    page.send()

    assert page.read_back("dialog") == {"WATTS": "10", "BANK": "'MAIN'", "LEN": "4", "ID": "9"}
    page.click("dialog button", "Send hazardous command")
    page.see(".history tbody tr", "LAB HEAT with WATTS 10, BANK 'MAIN'")


def test_enter_pressed_twice_sends_one_command(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "commands/LAB/HEAT")
    page.enter("WATTS", "5")
    page.see("[data-name=WATTS]", "5")
    page.press(Keys.ENTER)
    assert page.has_focus(SEND)

    ActionChains(page.browser).send_keys(Keys.ENTER).pause(0.08).send_keys(Keys.ENTER).perform()
    page.see(".outcome", "written")
    page.enter("WATTS", "6")
    page.send()
    assert instrument.receive(8) == heat(5) + heat(6)


def test_a_lost_reply_leaves_one_row_with_the_real_outcome(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "commands/LAB/HEAT")
    page.browser.execute_script(
        """
        const real = fetch;
        fetch = async (path, options) => {
          const response = await real(path, options);
          if (path === "/api/send") throw new TypeError("The connection dropped");
          return response;
        };
        """
    )
    page.send()

    page.see(".outcome .good", "written")
    page.until(lambda: ["written" in row for row in page.texts(".history tbody tr")] == [True], "single row")
    gateway.stop()
    assert instrument.receive() == heat(10)


def test_the_history_survives_a_restart_can_be_searched_and_hides_automatic_commands(page, connect, redis):
    polls = {"more": '  OPTION PERIODIC_CMD DONT_LOG 0.002 "LAB PING with N 1"'}
    gateway, instrument = connect(interface=polls)
    assert [redis.command("HEAT", {"WATTS": watts}) for watts in (31, 32)] == ["SUCCESS"] * 2
    instrument.receive(8 + 6 * 250)
    gateway.stop()
    gateway, instrument = connect()
    page.open(gateway, "commands")

    def shown():
        return page.texts(".history tbody .wide > span")

    page.until(lambda: shown() == ["LAB HEAT with WATTS 32", "LAB HEAT with WATTS 31"], "commands of operators")
    page.fill(".history [type=search]", "watts 31")
    page.until(lambda: shown() == ["LAB HEAT with WATTS 31"], "match")
    page.browser.refresh()
    page.until(lambda: shown() == ["LAB HEAT with WATTS 31"], "match, from the address")
    page.fill(".history [type=search]", Keys.DELETE)
    page.click(".history [type=checkbox]")
    page.until(lambda: shown() == ["LAB PING with N 1"] * 100, "page of polls")
    page.click(".history button", "Older")
    page.until(lambda: len(shown()) == 200, "second page")


def test_logging_out_ends_the_token_in_every_tab_and_keeps_what_was_typed(page, connect):
    gateway, instrument = connect(**PASSWORDS)
    browser, api = page.browser, Api(port_of(gateway))
    first, tokens = browser.current_window_handle, []
    for is_second in (False, True):
        if is_second:
            browser.switch_to.new_window("tab")
        page.open(gateway, "commands/LAB/HEAT")
        page.log_in(PASSWORD)
        page.enter("WATTS", "33")
        tokens.append(browser.execute_script("return sessionStorage.getItem('groundgate-token')"))

    page.click("button", "Log out")
    page.see("#password")
    for api.headers["Authorization"] in tokens:
        page.until(lambda: api.fetch("/api/status", {})[0] == 401, "end of the token")
        assert api.fetch("/api/send", {"command": "LAB HEAT"})[0] == 401
    api.close()
    browser.close()
    browser.switch_to.window(first)
    page.log_in(PASSWORD)
    assert page.entered("WATTS") == "33"
    browser.refresh()
    page.send()
    assert instrument.receive(4) == heat(33)
