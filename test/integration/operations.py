"""A gateway with an `operations.txt`, and an instrument that the test plays one packet at a time."""

import contextlib
import struct
import time

import lab
from api_client import Api, Live, port_of
from harness import GROUNDGATE, HOST, PATIENCE, strict_json

DEFINITIONS = (
    lab.DEFINITIONS
    + """
TELEMETRY LAB STATUS BIG_ENDIAN
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 4
  APPEND_ITEM ACCEPTED 8 UINT
  APPEND_ITEM REJECTED 8 UINT
  APPEND_ITEM WATTS 8 UINT
  APPEND_ITEM VOLTS 32 FLOAT
TELEMETRY LAB SAID BIG_ENDIAN
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 5
  APPEND_ITEM KIND 8 UINT
  APPEND_ITEM TEXT 0 STRING
COMMAND LAB UNLOCK BIG_ENDIAN
  APPEND_PARAMETER LEN 8 UINT 0 255 0
  APPEND_ID_PARAMETER ID 8 UINT 7 7 7
  APPEND_PARAMETER KEY 8 UINT 0 255 0
    OBFUSCATE
"""
)

# No window ends while a test runs, unless the test gives a short one.
VERIFIED = """
SELECT_COMMAND LAB HEAT
  ACCEPTED_IF "LAB STATUS ACCEPTED increases" 900
  FAILED_IF "LAB STATUS REJECTED increases"
  COMPLETED_IF "LAB STATUS WATTS == <WATTS>" 900
"""
PLAYBACK = "OPTION STORED_TELEMETRY TRUE"


def status(accepted=0, rejected=0, watts=0, volts=8):
    return struct.pack(">5Bf", 9, 4, accepted, rejected, watts, volts)


def said(kind, text):
    return bytes([3 + len(text), 5, kind]) + text


def heat(watts, bank=0):
    return bytes([4, 9, watts, bank])


class Station:
    """It hears of packets and stages by the WebSocket, so it needs no Redis."""

    def __init__(
        self,
        bench,
        redis,
        operations,
        definitions=DEFINITIONS,
        target_lines="",
        max_age=900,
        variables=None,
        **interface,
    ):
        self.bench, self.redis, self.flags = bench, redis, ("--http", f"{HOST}:0", "--max-command-age", max_age)
        self.instrument, self.recorder = bench.new_instrument(), bench.new_instrument()
        self.variables = variables or {}
        playback = lab.interface(self.recorder.port, name="PLAYBACK", more=PLAYBACK).replace("MAP_", "MAP_TLM_")
        bench.write_plugin(f"{target_lines}\n{lab.interface(self.instrument.port, **interface)}{playback}", definitions)
        (bench.plugin / "operations.txt").write_text(operations)
        self.start()

    def start(self):
        self.gateway = self.bench.run(self.redis.url, *self.flags, **self.variables)
        self.gateway.wait_for(": connected to", times=2)
        self.instrument.accept()
        self.recorder.accept()
        self.port = port_of(self.gateway)
        self.api = self.bench.enter_context(contextlib.closing(Api(self.port)))
        self.stages = self.new_live().subscribe(commands=True)

    def restart(self, kill=True):
        self.gateway.kill() if kill else self.gateway.stop()
        self.start()

    def new_live(self):
        return self.bench.enter_context(contextlib.closing(Live(self.port)))

    def deliver(self, *packets, stored=False):
        """Returns once the gateway has acted on them."""
        expected = self.count_packets(stored) + len(packets)
        (self.recorder if stored else self.instrument).send(b"".join(packets))
        deadline = time.monotonic() + PATIENCE
        while self.count_packets(stored) < expected:
            assert time.monotonic() < deadline, "the gateway did not read the packets"

    def count_packets(self, stored):
        return self.api.console("status")["links"][stored]["packets_in"]

    def send(self, text, **more):
        """Returns once it is written or refused."""
        outcome = self.api.console("send", command=text, **more)
        assert self.next_stage()[0] == outcome["outcome"]
        return outcome

    def start_cmd(self, *words):
        return self.bench.spawn(GROUNDGATE, "cmd", *words, *self.gateway.place)

    def next_stage(self):
        message = self.stages.receive()
        return message["outcome"], message["result"]

    def history(self):
        """The stages of each command, by its ID."""
        stages = {}
        for line in self.gateway.exported("--commands"):
            if "stage" in line:
                stages.setdefault(line["command_id"], []).append(line["stage"])
        return stages

    def run(self, *words):
        done = self.gateway.tool(*words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def listed(self, *words):
        return strict_json(self.run(*words, "--json"))

    def assert_nothing_was_sent(self):
        """Whatever was would come before this."""
        assert self.api.console("send", command="LAB PING with N 777")["outcome"] == "written"
        assert self.instrument.receive(6) == lab.pings([777])
