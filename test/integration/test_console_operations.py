"""Alarms, events, queues and the stages of a command, in the browser."""

import pytest
from console import SEND
from harness import groundgate
from lab import housekeeping
from operations import VERIFIED, Station, heat, said, status
from selenium.webdriver import Keys
from space_link import LOCKOUT, Pass, tc_frame


def count_beeps(page):
    page.browser.execute_script("window.beeps = 0; OscillatorNode.prototype.start = () => window.beeps++")
    page.browser.execute_script("OscillatorNode.prototype.stop = () => {}")


def test_an_alarm_is_acknowledged_with_a_note_and_goes_once_it_is_normal(page, bench, redis):
    station = Station(bench, redis, "EVENT LAB SAID TEXT")
    page.open(station.gateway, "overview")
    station.deliver(housekeeping(85), housekeeping(60), said(0, b"<img src=x> hot"))
    page.click(".health a", "1 new alarm")
    page.see(".alarms tr", "85 C")
    page.see(".events tr", "<img src=x> hot")
    page.click(".alarms button", "Acknowledge")
    page.fill("dialog [name=note]", "<b>Fan</b> stuck", Keys.ENTER)
    page.see(".alarms .aside", "<b>Fan</b> stuck")
    page.see(".health a", "1 known alarm")
    assert station.listed("alarms")[0]["acknowledged_by"] == "console 127.0.0.1"
    station.deliver(housekeeping(20))
    page.see(".alarms .note", "No alarm is open.")


def test_an_alarm_sounds_only_if_that_is_wanted_and_can_be_shelved(page, bench, redis):
    station = Station(bench, redis, "")
    page.open(station.gateway, "alarms")
    count_beeps(page)
    station.deliver(housekeeping(60))
    page.see(".health a", "1 new alarm")
    assert page.browser.execute_script("return beeps") == 0
    page.click("[name=sound]")
    page.until(lambda: page.browser.execute_script("return beeps") > 0, "sound")
    page.click("[name=sound]")
    page.click(".alarms button", "Shelve")
    page.click("dialog button.primary")
    page.see(".alarms .aside", "Shelved by console")
    page.click(".alarms button", "Unshelve")
    page.see(".health a", "1 new alarm")


def test_commands_are_queued_removed_released_and_held(page, bench, redis):
    station = Station(bench, redis, VERIFIED)
    page.keep_sending(station.instrument, status())
    page.open(station.gateway, "commands/LAB/HEAT")
    for entry in (1, 2, 3):
        page.enter("WATTS", str(entry))
        page.see(".preview[aria-busy=false]", f"{entry} W")
        page.click(".command button", "Queue")
        if entry == 3:
            page.browser.execute_script("arguments[0].value = '2100-01-02T03:04:05'", page.see("[name=expires]"))
        page.click("dialog button.primary")
        page.see(".outcome", f"Queued as entry {entry}. The queue is held.")
    station.assert_nothing_was_sent()

    page.click("nav a", "Queues")
    page.see(".queue tr", "2100-01-02 03:04:05")
    page.click(".queue tbody tr:first-child button", "Remove")
    page.until(lambda: len(page.all(".queue tbody tr")) == 2, "two entries")
    page.click(".queue button", "Release")
    page.see("dialog", "2 commands will be sent to LAB")
    page.click("dialog button.primary")
    page.see(".queue header", "Under way: LAB HEAT with WATTS 2")
    assert station.instrument.receive(4) == heat(2)
    page.click(".queue button", "Hold")
    page.see(".queue header", "held by console")
    page.keep_sending(station.instrument, status(accepted=1, watts=2))
    page.see(".history .mark.good", "completed")
    station.assert_nothing_was_sent()


@pytest.mark.parametrize("packet, mark", [(status(1, 0, 10, 6), ".good"), (status(0, 1, 0, 6), ".bad")])
def test_the_form_waives_a_precondition_for_one_press_and_follows_the_command(page, bench, redis, packet, mark):
    station = Station(bench, redis, VERIFIED + '  ONLY_IF "LAB STATUS VOLTS > 7.2" 900')
    page.keep_sending(station.instrument, status(volts=6))
    page.open(station.gateway, "commands/LAB/HEAT")
    page.see(".waivers", "Only if LAB STATUS VOLTS > 7.2, but LAB STATUS VOLTS is 6.0.")
    assert not page.see(SEND).is_enabled()
    page.click(".waivers input")
    page.send()
    page.see(".outcome .mark.info", "written, verifying")
    assert not page.see(".waivers input").is_selected()
    page.keep_sending(station.instrument, packet)
    page.see(f".outcome .mark{mark}")
    page.see(".history .aside", "Waived: precondition 1")


def test_a_page_that_is_logged_out_against_its_will_sounds(page, bench, redis):
    station = Station(bench, redis, "")
    page.open(station.gateway, "alarms")
    count_beeps(page)
    page.click("[name=sound]")
    assert groundgate("user", "add", "night", "--role", "viewer", "--data-dir", bench.folder / "data").returncode == 0
    page.see("#password")
    page.until(lambda: page.browser.execute_script("return beeps") > 0, "sound")
    page.browser.execute_script("localStorage.clear()")


def test_cop1_is_watched_bypassed_and_directed(page, bench, redis):
    flight = Pass(bench, redis, "--http", "127.0.0.1:0")
    flight.send_pings(1)
    flight.report(6)
    page.open(flight.gateway, "commands/LAB/HEAT")
    page.see(".history tr", "acknowledged on board")
    page.click("[name=bypass]")
    page.send()
    flight.expect(tc_frame(b"\0\x09\x0a\0", flags=2))
    page.see(".outcome", "It bypassed COP-1")
    assert not page.see("[name=bypass]").is_selected()

    flight.report(6, LOCKOUT)
    flight.direct("t1 1")
    page.click(".health a", "COP-1 stopped")
    page.see("[aria-label='Virtual channels'] tbody tr", "LAB_INT")
    page.see("[aria-label=COP-1] tr", "the spacecraft is in lockout")
    page.click("[aria-label=COP-1] button", "Directive")
    page.enter("directive", "set-vr")
    page.enter("value", "300")
    page.click("dialog button.primary")
    page.see("[aria-label=COP-1] [role=alert]", "from 0 to 255")
    page.click("[aria-label=COP-1] button", "Directive")
    page.enter("directive", "unlock")
    page.click("dialog button.primary")
    flight.expect(tc_frame(b"\0", flags=3))
