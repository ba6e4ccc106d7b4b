"""A spacecraft that the test plays one frame at a time. It shares no code with the gateway."""

import binascii
import struct
import time

import lab
from harness import PATIENCE, strict_json
from operations import DEFINITIONS

SCID = 42
ZONE = 20
DOWN = f"PROTOCOL READ TM_FRAMES length={ZONE + 12} scid={SCID} fecf=TRUE"
LOCKOUT, WAIT, RETRANSMIT = 0x2000, 0x1000, 0x0800


def with_fecf(frame):
    return frame + struct.pack(">H", binascii.crc_hqx(frame, 0xFFFF))


def tm_frame(count, packet=b"", clcw=0, vc=0):
    """A packet of the LAB target goes in an encapsulation packet."""
    zone = (bytes([0xFD, len(packet) + 2]) + packet if packet else b"").ljust(ZONE, b"\xe0")
    header = struct.pack(">HBBH", SCID << 4 | vc << 1 | 1, count % 256, count % 256, 0x1800)
    return with_fecf(header + zone + struct.pack(">I", clcw))


def tc_frame(data, number=0, flags=0):
    return with_fecf(struct.pack(">HHB", flags << 12 | SCID, len(data) + 6, number) + data)


def ping(number):
    return b"\0" + lab.pings([number])[1:]


class Pass:
    """A gateway whose COP-1 is active at V(S) 5, with a T1 that does not run out unless the test shortens it."""

    def __init__(self, bench, redis, *flags, arguments="", operations="", apart=False, max_age=900):
        self.bench, self.redis, self.count = bench, redis, 0
        self.flags = ("--max-command-age", max_age, *flags)
        self.uplink = bench.new_instrument()
        self.downlink = bench.new_instrument() if apart else self.uplink
        up = f"PROTOCOL WRITE TC_FRAMES scid={SCID} cop1=TRUE t1=900 {arguments}"
        down = f"{DOWN} strip=TRUE stored=6"
        links = lab.interface(self.uplink.port, "", more=f"{up} clcw=down" if apart else f"{up}\n{down}")
        if apart:
            links += lab.interface(self.downlink.port, "", "DOWN", more=down).replace("MAP_", "MAP_TLM_")
        bench.write_plugin(links, DEFINITIONS)
        (bench.plugin / "operations.txt").write_text(operations)
        self.start()
        for directive in ("terminate", "set-vs 5", "initiate-unchecked"):
            self.direct(directive)

    def start(self):
        self.gateway = self.bench.run(self.redis.url, *self.flags)
        self.gateway.wait_for(": connected to", times=len({self.uplink, self.downlink}))
        for modem in {self.uplink, self.downlink}:
            modem.accept()

    def direct(self, directive=""):
        done = self.gateway.tool("link", "cop1", "LAB_INT", *directive.split(), "--json")
        assert done.returncode == 0, done.stderr
        return strict_json(done.stdout)

    def refusal_of(self, *words):
        done = self.gateway.tool(*words)
        assert done.returncode == 1, done.stdout
        return done.stderr

    def report(self, expected, flags=0, packet=b"", vc=0):
        """Sends a CLCW, and returns once the gateway has read it."""
        before = self.count_frames()
        self.downlink.send(tm_frame(self.count, packet, 0x01000000 | flags | expected, vc))
        self.count += 1
        self.gateway.wait_for_status(lambda status: self.count_frames(status) > before)

    def report_until_active(self, expected):
        deadline = time.monotonic() + PATIENCE
        while self.direct()["state"] != "active":
            assert time.monotonic() < deadline, self.direct()
            self.report(expected)
        assert self.direct()["vs"] == expected

    def count_frames(self, status=None):
        return sum(own["frames"] for own in (status or self.gateway.status())["links"][-1]["frames"]["channels"])

    def wait_for_cop1(self, **wanted):
        self.gateway.wait_for_status(lambda status: wanted.items() <= status["links"][0]["cop1"].items())

    def expect(self, *frames):
        assert self.uplink.receive(sum(map(len, frames))).hex() == b"".join(frames).hex()

    def send_pings(self, *numbers, first=5):
        for place, number in enumerate(numbers):
            assert self.redis.command("PING", {"N": number}) == "SUCCESS"
            self.expect(tc_frame(ping(number), first + place))

    def assert_nothing_was_sent(self):
        """Whatever was would come before this."""
        assert self.gateway.tool("cmd", "--bypass", "LAB PING with N 777").returncode == 0
        self.expect(tc_frame(ping(777), flags=2))

    def history(self):
        """The stages of each command."""
        stages = {}
        for line in self.gateway.exported("--commands"):
            if "stage" in line:
                stages.setdefault(line["command_id"], []).append(line["stage"])
        return [" ".join(own) for own in stages.values()]

    def alarms(self):
        return [
            (own["target_name"], own["worst_state"])
            for own in strict_json(self.gateway.tool("alarms", "--json").stdout)
        ]
