import contextlib
import glob
import subprocess

import console
import lab
import pytest
from harness import HOST, Client, Disk, Gateway, Instrument, Process, Redis, SerialDevice, reserve_port


class Bench(contextlib.ExitStack):
    """Makes the parts of a test, and ends them after it."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.plugin = folder / "plugin"

    def new_redis(self, settings=""):
        return self.enter_context(contextlib.closing(Redis(self.folder, settings)))

    def new_instrument(self, **options):
        return self.enter_context(contextlib.closing(Instrument(**options)))

    def new_port(self):
        """For the gateway to listen on."""
        return self.enter_context(reserve_port()).getsockname()[1]

    def new_client(self, port, **options):
        client = Client(port, **options)
        self.callback(client.hang_up)
        return client

    def new_serial_device(self):
        device = SerialDevice(self.folder / "tty")
        self.callback(device.unplug)
        return device

    def new_disk(self, name, megabytes):
        """None without the right to mount one."""
        folder = self.folder / name
        folder.mkdir()
        if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs", folder]).returncode:
            return None
        self.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
        return Disk(folder)

    def new_clock(self):
        """A file that holds the wall clock's offset, and the variables that make a process obey it."""
        clock = self.folder / "clock"
        clock.write_text("+0\n")
        faked = {
            "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketime.so.1")[0],
            "FAKETIME_TIMESTAMP_FILE": str(clock),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        return clock, faked

    def own(self, process):
        self.callback(process.kill)
        return process

    def spawn(self, *command, **variables):
        return self.own(Process(*command, **variables))

    def write_plugin(self, interfaces="", definitions=lab.DEFINITIONS):
        (self.plugin / "targets/LAB/cmd_tlm").mkdir(parents=True, exist_ok=True)
        (self.plugin / "targets/LAB/cmd_tlm/lab.txt").write_text(definitions)
        (self.plugin / "plugin.txt").write_text(f"TARGET LAB LAB\n{interfaces}")
        return self.plugin

    def reload_with(self, gateway, definitions):
        (self.plugin / "targets/LAB/cmd_tlm/lab.txt").write_text(definitions)
        assert gateway.tool("reload").returncode == 0

    def write_twins(self, *names):
        """A plugin with the LAB target under each name, and an interface NAME_INT to an instrument for each."""
        self.write_plugin(definitions=lab.DEFINITIONS.replace(" LAB ", " <%= target_name %> "))
        instruments = {name: self.new_instrument() for name in names}
        lines = [f"TARGET LAB {name}\n" for name in names]
        lines += [lab.interface(instrument.port).replace("LAB", name) for name, instrument in instruments.items()]
        (self.plugin / "plugin.txt").write_text("".join(lines))
        return instruments

    def run(self, url, *flags, plugin=None, data="data", **variables):
        return self.own(Gateway(plugin or self.plugin, url, self.folder / data, *flags, **variables))

    def start(self, redis, interfaces, *flags, definitions=lab.DEFINITIONS):
        """A gateway with any links, once LAB_INT is up."""
        self.write_plugin(interfaces, definitions)
        gateway = self.run(redis.url, *flags)
        redis.wait_for_link(state="CONNECTED")
        return gateway

    def connect(self, redis, *flags, definitions=lab.DEFINITIONS, variables=None, **interface):
        """A gateway with one link, once that is up."""
        instrument = self.new_instrument()
        self.write_plugin(lab.interface(instrument.port, **interface), definitions)
        gateway = self.run(redis.url, *flags, **(variables or {}))
        gateway.wait_for("LAB_INT: connected")
        return gateway, instrument.accept()


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as parts:
        yield parts


@pytest.fixture
def redis(bench):
    server = bench.new_redis()
    yield server
    denied = [entry for entry in server.client.acl_log() if entry["reason"] != "auth"]
    assert denied == [], "groundgate asked for more than COSMOS's ACL allows"


@pytest.fixture(scope="session")
def browser():
    with console.start_chromium() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    opened = console.Page(browser)
    opened.resize(*console.USUAL_SIZE)
    yield opened
    # A later test's gateway may get the same port, and with it this one's drafts.
    browser.execute_script("if (location.host) sessionStorage.clear()")
    browser.get("about:blank")
    faults = [line for line in browser.get_log("browser") if line["source"] in ("javascript", "security")]
    assert faults == []


@pytest.fixture
def connect(bench, redis):
    """Starts a gateway with a console, and one link that is up."""

    def start(*flags, definitions=lab.DEFINITIONS, port=0, interface=None, **variables):
        flags = ("--http", f"{HOST}:{port}", *flags)
        return bench.connect(redis, *flags, definitions=definitions, variables=variables, **(interface or {}))

    return start
