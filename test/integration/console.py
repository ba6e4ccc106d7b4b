"""The console in headless Chromium, and the few things that an operator does with it."""

import json
import os
import re
import shutil

import pytest
from harness import PATIENCE
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

SEND = ".command button.primary"
USUAL_SIZE = (1280, 800)


def address_of(gateway):
    return re.search(r"http://[\d.]+:\d+", gateway.wait_for("serving http://"))[0]


class Page:
    def __init__(self, browser):
        self.browser, self.repeated = browser, None

    def open(self, gateway, route):
        self.browser.get(f"{address_of(gateway)}/#/{route}")

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def keep_sending(self, instrument, packet):
        """While it waits, so that the packet does not go stale however slow the machine is. None ends that."""
        self.repeated = packet and (instrument, packet)

    def until(self, condition, what):
        def look(_):
            if self.repeated:
                self.repeated[0].send(self.repeated[1])
            return condition()

        try:
            wait = WebDriverWait(self.browser, PATIENCE, 0.05, [StaleElementReferenceException])
            return wait.until(look)
        except TimeoutException:
            pytest.fail(f"no {what} in:\n{self.all('body')[0].text}")

    def see(self, selector, text=""):
        """The first match that is on show and has the text, once there is one."""

        def find():
            return next((found for found in self.all(selector) if found.is_displayed() and text in found.text), None)

        return self.until(find, f"{selector} with {text!r}")

    def see_value(self, item, text):
        cell = f"[data-item={item}] .value"
        self.until(lambda: [found.text for found in self.all(cell)[:1]] == [text], f"{item} of {text!r}")

    def click(self, selector, text=""):
        self.until(lambda: self.see(selector, text).is_enabled(), f"enabled {selector}")
        self.see(selector, text).click()

    def fill(self, selector, *keys):
        self.see(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, *keys)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def has_drawn(self, colour):
        """Whether a line in one of the theme's colours is on the plot, left of the labels."""
        return self.browser.execute_script(
            """
            const canvas = document.querySelector(".plot canvas");
            const hex = getComputedStyle(canvas).getPropertyValue(arguments[0]).trim();
            const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width - 100, canvas.height);
            return data.some((_, at) => at % 4 == 0 && wanted.every((part, n) => Math.abs(data[at + n] - part) < 8));
            """,
            f"--{colour}",
        )

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.innerText)"
        return self.browser.execute_script(script, selector)

    def has_focus(self, selector):
        return self.browser.execute_script("return document.activeElement.matches(arguments[0])", selector)

    def is_in_reach(self, selector):
        """Whether it is in the window with no scrolling, and nothing covers it."""
        script = """
            const { x, y, width, height } = arguments[0].getBoundingClientRect();
            return arguments[0].contains(document.elementFromPoint(x + width / 2, y + height / 2));
        """
        return self.browser.execute_script(script, self.see(selector))

    def enter(self, name, text, notation=None):
        """Puts a value in a field of a command's form."""
        field = self.see(f"[name='{name}']")
        if notation:
            Select(self.see(f"[aria-label='How {name} is written']")).select_by_value(notation)
        if field.tag_name == "select":
            Select(field).select_by_value(text)
        else:
            self.fill(f"[name='{name}']", text or Keys.DELETE)

    def entered(self, name):
        return self.see(f"[name='{name}']").get_attribute("value")

    def see_remark(self, name, text, is_fault=True):
        """A fault or a notice, at its field."""
        self.see(f"[id='parameter-{name}-hint'] .{'bad' if is_fault else 'warn'}", text)
        assert self.see(f"[name='{name}']").get_attribute("aria-invalid") == json.dumps(is_fault)
        assert self.see(SEND).is_enabled() != is_fault

    def read_back(self, place=".preview[aria-busy=false]"):
        """The text of each value, by name."""
        self.see(f"{place} .read-back")
        return dict(zip(self.texts(f"{place} dt"), self.texts(f"{place} .sent")))

    def send(self):
        self.see(".preview[aria-busy=false]")
        self.click(f"{SEND}[aria-disabled=false]")

    def log_in(self, password):
        self.fill("#password", password, Keys.ENTER)


def start_chromium():
    driver = shutil.which("chromedriver")
    assert driver, "install chromium and chromium-driver"
    options = webdriver.ChromeOptions()
    for flag in ("headless=new", "window-size=1280,900", "disable-dev-shm-usage", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        # Chromium's sandbox does not start as root.
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(service=Service(driver), options=options)
