"""One pass through the console in Firefox. Debian has no geckodriver, so this speaks WebDriver BiDi to it directly."""

import itertools
import json

import pytest
import websocket
from console import SEND, address_of
from harness import HOST, PATIENCE
from lab import housekeeping


class Firefox:
    def __init__(self, bench):
        profile = bench.folder / "firefox"
        profile.mkdir()
        # What it would ask of other hosts goes to a port where nothing listens.
        nowhere = bench.new_port()
        settings = {"network.proxy.type": 1, "network.proxy.failover_direct": False, "network.dns.disabled": True}
        for scheme in ("http", "ssl"):
            settings |= {f"network.proxy.{scheme}": HOST, f"network.proxy.{scheme}_port": nowhere}
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items())
        (profile / "user.js").write_text("".join(lines))
        flags = ("--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", 0)
        self.process = bench.spawn("firefox-esr", *flags, HOME=str(profile))
        address = self.process.wait_for("WebDriver BiDi listening on").split()[-1]
        self.socket = websocket.create_connection(f"{address}/session", 2 * PATIENCE, suppress_origin=True)
        self.numbers, self.errors = itertools.count(), []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv())).get("id") != number:
            if reply["params"].get("type") == "javascript" and reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, address):
        self.call("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def see(self, selector, text=""):
        """The first match that has the text, once there is one."""
        script = f"""new Promise((resolve, reject) => {{
            const look = () => {{
                const all = [...document.querySelectorAll({json.dumps(selector)})];
                const found = all.find((element) => element.innerText.includes({json.dumps(text)}));
                if (found) resolve(found);
            }};
            new MutationObserver(look).observe(document, {{ subtree: true, childList: true, attributes: true }});
            setTimeout(() => reject(document.body.innerText), {PATIENCE * 1000});
            look();
        }})"""
        outcome = self.call("script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True)
        assert outcome["type"] == "success", (selector, text, outcome)
        return {"sharedId": outcome["result"]["sharedId"]}

    def act(self, device, *actions):
        source = {"type": device, "id": device, "actions": actions}
        self.call("input.performActions", context=self.context, actions=[source])

    def click(self, selector, text=""):
        move = {
            "type": "pointerMove",
            "x": 0,
            "y": 0,
            "origin": {"type": "element", "element": self.see(selector, text)},
        }
        self.act("pointer", move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def type(self, text):
        self.act("key", *({"type": motion, "value": key} for key in text for motion in ("keyDown", "keyUp")))

    def close(self):
        self.call("browser.close")
        self.socket.shutdown()
        self.process.wait()


@pytest.fixture
def firefox(bench):
    browser = Firefox(bench)
    yield browser
    browser.close()
    assert browser.errors == []


def test_values_are_plotted_and_a_hazardous_command_is_sent(firefox, connect):
    gateway, instrument = connect()
    firefox.open(f"{address_of(gateway)}/#/packets/LAB/HK/TEMP")
    instrument.send(housekeeping(55))
    firefox.see("[data-item=TEMP]", "RED HIGH")
    firefox.see(".plot footer", "1 point")

    firefox.click("nav a", "Commands")
    firefox.click(".picker a", "HEAT")
    firefox.click("[name=WATTS]")
    firefox.type("0\ue004S")  # The second is Tab.
    firefox.see(".preview[aria-busy=false] [data-name=BANK]", "SPARE")
    firefox.click(SEND)
    firefox.click("dialog button", "Send hazardous command")
    assert instrument.receive(4) == bytes([4, 9, 100, 1])
    firefox.see(".history tbody tr", "LAB HEAT with WATTS 100, BANK 'SPARE'")
