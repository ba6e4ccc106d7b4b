"""The Plots view: several items on one time axis, through all of the history."""

import csv
import time

import lab
import pytest
from api_client import HOT, Site
from past import Past, timed
from selenium.webdriver import ActionChains, Keys

READY = ".plots[aria-busy=false]"
VOLTS = f"{READY} .strip[data-item='LAB TIMED VOLTS']"


@pytest.fixture
def site(bench, redis):
    """Two hours at 1 Hz, with an outage, and a spike of one sample an hour ago."""
    site = Past(bench, redis)
    now = int(time.time())
    site.spike = now - 3900
    seconds = [second for second in range(now - 7200, now) if not now - 6000 < second < now - 5400]
    packets = [(it, timed(it - 86400, 99 if it == site.spike else 8 + it // 60 % 2)) for it in seconds]
    assert site.receive(sorted(packets + [(it + 0.5, lab.housekeeping(20)) for it in seconds[::10]]))["segments"] > 0
    return site


def add(page, words):
    page.fill(".item-search input", words, Keys.ENTER)


def highest_drawn(page, strip):
    """Where the line reaches highest, as shares of the plot's width and height."""
    return page.browser.execute_script(
        """
        const [canvas, over] = ["canvas", ".u-over"].map((part) => arguments[0].querySelector(part));
        const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const at = data.findIndex((red, at) => at % 4 == 0 && data[at + 2] - red > 80 && data[at + 3] > 100) / 4;
        return [(at % width - over.offsetLeft) / over.offsetWidth, (at / width - over.offsetTop) / over.offsetHeight];
        """,
        page.see(strip),
    )


def test_three_items_are_plotted_and_a_spike_of_one_sample_is_found_an_hour_before(site, page):
    page.open(site.gateway, "plots")
    for words in ("volts", "hk temp", "mode"):
        add(page, words)
    page.see(f"{READY} .strip:last-child .peak", "max RUN")
    assert page.texts(".strip h2") == ["LAB TIMED VOLTS (V)", "LAB HK TEMP (C)", "LAB HK MODE"]
    page.see(f"{VOLTS} .peak", "max 9")

    for _ in range(3):
        page.click("[aria-label='Zoom out']")
    page.see(f"{VOLTS} .peak", "max 99")
    across, down = highest_drawn(page, VOLTS)
    assert across == pytest.approx(900 / 4800, abs=0.02) and down < 0.1

    area = page.see(f"{VOLTS} .u-over")
    drag = ActionChains(page.browser).move_to_element_with_offset(
        area, int((across - 0.5) * area.size["width"]) - 20, 0
    )
    drag.click_and_hold().move_by_offset(20, 0).move_by_offset(20, 0).release().perform()
    page.see("button[aria-pressed=false]", "Live")
    page.click(f"{VOLTS} .peak", "max 99")
    page.until(lambda: page.see(f"{VOLTS} .summary").text in [f"{n} samples" for n in range(7, 11)], "close-up")
    ActionChains(page.browser).move_to_element(page.see(f"{VOLTS} .u-over")).perform()
    page.see(f"{VOLTS} .pointed", "99 at " + time.strftime("%H:%M:%S.000", time.gmtime(site.spike)))

    shown = page.texts(".strip h2, .strip .summary")
    page.browser.refresh()
    page.see(f"{VOLTS} .peak", "max 99")
    assert page.texts(".strip h2, .strip .summary") == shown
    for _ in range(2):
        page.browser.back()
    page.see("button[aria-pressed=true]", "Live")
    page.see(f"{VOLTS} .peak", "max 99")


def test_all_of_the_history_shows_its_gap_by_either_time_and_is_saved_as_csv(site, page, tmp_path):
    page.open(site.gateway, "plots?item=LAB+TIMED+VOLTS&by=packet-time")
    page.see(f"{VOLTS} .summary", "No packet in this range")
    page.click("button", "All")
    page.see(f"{VOLTS} .summary", "6,601 samples, 1 gap")

    page.browser.execute_cdp_cmd("Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.click("button", "CSV")
    [file] = page.until(lambda: list(tmp_path.glob("plot-*.csv")), "download")
    rows = list(csv.DictReader(file.read_text().splitlines()))
    assert sum(int(row["count"]) for row in rows) == 6601 and {row["units"] for row in rows} == {"V"}
    assert max(float(row["maximum"]) for row in rows) == 99


def test_a_time_can_be_typed_and_panned_from_and_live_goes_back_to_the_edge(site, page):
    page.open(site.gateway, "plots?item=LAB+TIMED+VOLTS&span=60")
    page.fill(".until", time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(site.spike + 70)), Keys.ENTER)
    page.see(f"{VOLTS} .summary", "60 samples")
    assert "max 99" not in page.texts(".peak")
    page.click("[aria-label=Earlier]")
    page.see(f"{VOLTS} .peak", "max 99")

    page.click("button", "Live")
    page.see("button[aria-pressed=true]", "Live")
    site.receive([(time.time(), timed(0, 55))])
    page.see(f"{VOLTS} .peak", "max 55")


def test_commands_and_alarms_are_marked_and_an_item_comes_from_its_packet(bench, redis, page):
    site = Site(bench, redis)
    site.deliver(HOT)
    site.api.call("cmd", "LAB HEAT with WATTS 3")
    page.open(site.gateway, "packets/LAB/HK/TEMP")
    page.click(".plot a", "Add to Plots")

    page.click(f"{READY} .marks summary", "1 command, 1 alarm")
    page.see(".marks td", "LAB HK TEMP RED_HIGH")
    page.see(".marks td", "WATTS 3")
    page.click("[aria-label='Remove LAB HK TEMP']")
    page.see(".note", "Search for an item")
    page.open(site.gateway, "plots?item=LAB+HK+%3Cb%3EGONE&item=LAB+HK+TEMP")
    page.see(".peak", "max 60")
    page.see(".caution", "no packet has the item 'LAB HK <B>GONE'")
