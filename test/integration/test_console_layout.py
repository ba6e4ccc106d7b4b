"""Getting about the console, in windows of any size."""

import lab
from lab import housekeeping
from selenium.webdriver import Keys

WORDY = f"""{lab.DEFINITIONS}
TELEMETRY LAB SYSTEM_TIME BIG_ENDIAN "The clock of the main controller. {"It has a great deal to say. " * 40}"
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 6
  APPEND_ITEM A_NAME_THAT_GOES_ON_FOR_LONGER_THAN_ANY_COLUMN_IS_WIDE 8 UINT
  APPEND_ITEM ROLLSPEED 8 UINT
  APPEND_ITEM ROLL 8 UINT "The bank angle"
    LIMITS DEFAULT 1 ENABLED 0 1 10 20
"""


def test_every_view_fits_from_640_pixels_up(page, connect):
    gateway, instrument = connect(definitions=WORDY)
    instrument.send(housekeeping(55) + b"\x28\x63" + bytes(38))
    parts = {
        "overview": [".health a", ".tiles"],
        "packets/LAB/SYSTEM_TIME/ROLL": ["[data-item=ROLL] a", "[data-item=ROLL] .value", ".chart", ".plot select"],
        "commands/LAB/HEAT": ["[name=BANK]", ".read-back", "button.primary", ".history h2"],
        "unknown": ["article h3", "[aria-label='Dropped bytes'] h2"],
    }
    overflow = """
        const parts = [...document.querySelectorAll("html, main, .panel, .scroll")];
        return parts.filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.className);
    """
    for size in ((640, 700), (800, 600), (960, 950)):
        page.resize(*size)
        for route, selectors in parts.items():
            page.open(gateway, route)
            for selector in selectors:
                page.until(lambda: page.is_in_reach(selector), f"{selector} in reach at {size}")
            assert page.browser.execute_script(overflow) == [], (size, route)


def test_the_address_holds_the_whole_view(page, connect):
    gateway, _ = connect()

    def view():
        boxes = [
            page.see(f":is(input, select)[aria-label='{label}']")
            for label in ("Search packets and items", "Filter items", "Time shown")
        ]
        return [box.get_attribute("value") for box in boxes] + [page.see(".plot [type=checkbox]").is_selected()]

    page.open(gateway, "packets/lab/hk/temp")
    page.see("[aria-label='Time shown']").send_keys("1 h")
    page.click(".plot [type=checkbox]")
    page.fill(".picker input", "hk")
    page.fill("[aria-label='Filter items']", "m")
    page.click("[data-item=MODE] a")
    page.see(".plot h2", "MODE")
    page.click("[data-item=TEMP] a")
    page.see(".plot h2", "TEMP")
    page.browser.refresh()
    assert view() == ["hk", "m", "3600", False]
    page.click("nav a", "Overview")
    page.see(".overview")
    page.click("nav a", "Packets")
    assert view() == ["hk", "m", "3600", False]

    page.open(gateway, "packets/LAB/HK/TMEP")
    page.see(".detail", "LAB HK has no item TMEP")


def test_the_banner_leads_to_alarms_and_a_new_one_moves_neither_a_row_nor_the_focus(page, connect):
    gateway, instrument = connect(definitions=WORDY)
    instrument.send(housekeeping(45))
    page.open(gateway, "commands")
    page.click(".health a", "1 out of limits")
    page.until(lambda: page.has_focus("[aria-label='Out of limits']"), "focus on the alarms")
    page.press(Keys.TAB)

    instrument.send("05 06 00 00 63")
    page.see("[aria-label='Out of limits']", "ROLL")
    assert page.texts("[aria-label='Out of limits'] a") == ["LAB HK TEMP", "LAB SYSTEM_TIME ROLL"]
    assert page.has_focus("[href$='HK/TEMP']")


def test_a_search_ranks_names_above_descriptions_and_escape_leaves_it(page, connect):
    gateway, _ = connect(definitions=WORDY)
    page.open(gateway, "packets")

    for words, found in (("roll", ["ROLL", "ROLLSPEED", "SYSTEM_TIME"]), ("bank angle", ["ROLL"])):
        page.fill(".picker input", words)
        page.until(lambda: page.texts(".picker .mono") == found, f"{found} for {words}")
    page.press(Keys.ESCAPE, "1")
    page.see(".overview")
