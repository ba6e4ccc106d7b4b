"""Seeded faults under numbered traffic and commands. FAULTS and FAULT_SEED choose how many, and which."""

import collections
import contextlib
import os
import random
import struct
import threading

import lab
from harness import PATIENCE
from proxy import Proxy

FAULTS = int(os.environ.get("FAULTS", 20))
SEED = int(os.environ.get("FAULT_SEED", 1))


class Listener:
    """An instrument that takes each connection in turn, and keeps every command that it hears."""

    def __init__(self, instrument):
        self.instrument, self.heard, self.connections, self.ended = instrument, [], 0, 0
        self.changed = threading.Condition()
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        with contextlib.suppress(OSError):
            while True:
                self.instrument.accept().link.settimeout(None)
                self.note(connections=1)
                while len(command := self.instrument.receive(6)) == 6:
                    self.heard.append(struct.unpack(">2xI", command)[0])
                self.note(ended=1)

    def note(self, connections=0, ended=0):
        with self.changed:
            self.connections, self.ended = self.connections + connections, self.ended + ended
            self.changed.notify_all()

    def wait_for(self, condition):
        with self.changed:
            assert self.changed.wait_for(condition, PATIENCE)


class Trial:
    def __init__(self, bench):
        self.bench, self.random, self.sent, self.requests, self.runs = bench, random.Random(SEED), 0, {}, 0
        self.redis = bench.new_redis("appendonly yes\nappendfsync no")
        self.proxy = bench.enter_context(contextlib.closing(Proxy(self.redis)))
        self.listener = Listener(bench.new_instrument())
        bench.write_plugin(lab.interface(self.listener.instrument.port))
        self.start_gateway()

    def start_gateway(self):
        self.gateway, self.runs = self.bench.run(self.proxy.url), self.runs + 1
        self.listener.wait_for(lambda: self.listener.connections == self.runs)

    def packets(self):
        count = self.random.choice([1, 30, 600])
        self.listener.instrument.send(lab.numbered(range(self.sent, self.sent + count)))
        self.sent += count

    def traffic(self):
        for _ in range(self.random.randint(1, 4)):
            self.packets()
            number = len(self.requests)
            self.requests[self.redis.request("PING", {"N": number})] = number

    def settle(self):
        """Until requests are being taken again, so that the next fault falls among commands that are going out."""
        while True:
            number = len(self.requests)
            self.requests[request := self.redis.request("PING", {"N": number})] = number
            if self.redis.result_of(request) == "SUCCESS":
                return

    def kill_redis(self):
        self.redis.process.kill()
        self.packets()
        self.redis.start()

    def freeze_redis(self):
        self.redis.process.freeze()
        self.packets()
        self.gateway.status()
        self.redis.process.thaw()

    def kill_gateway(self):
        self.gateway.kill()
        self.start_gateway()

    def freeze_gateway(self):
        self.gateway.freeze()
        self.traffic()
        self.gateway.thaw()

    def kill_both(self):
        self.redis.process.freeze()
        self.packets()
        self.gateway.kill()
        self.redis.process.kill()
        self.start_gateway()
        self.packets()
        self.redis.start()

    def cut_mid_batch(self):
        self.proxy.cut_at(self.random.choice([b"EXEC", b"json_data", b"SUCCESS", b"XACK"]))
        while self.proxy.trap:
            self.traffic()
            self.settle()
        deliver = self.proxy.wait_for_cut()
        if self.random.random() < 0.5:
            self.traffic()
            self.settle()
        deliver()


def test_no_journaled_packet_is_lost_repeated_or_reordered_and_no_command_is_sent_twice(bench):
    trial = Trial(bench)
    faults = [trial.kill_redis, trial.freeze_redis, trial.kill_gateway, trial.freeze_gateway, trial.kill_both]
    faults = (faults + [trial.cut_mid_batch] * 2) * (FAULTS // 7 + 1)
    trial.random.shuffle(faults)
    for fault in faults[:FAULTS]:
        trial.traffic()
        fault()
        trial.settle()
    trial.packets()
    redis, listener = trial.redis, trial.listener
    next(entry for entry in redis.follow(lab.RAW) if lab.number_of(entry) == trial.sent - 1)
    assert trial.gateway.stop() == 0
    listener.wait_for(lambda: listener.ended == trial.runs)

    journaled = trial.gateway.exported("--packet", "NUMBERED")
    numbers = [line["values"]["N"] for line in journaled]
    assert numbers == sorted(set(numbers))
    expected = [(count, line["received_time"]) for count, line in enumerate(journaled, 1)]
    for stream in (lab.RAW, lab.DECODED):
        entries = redis.read(stream, redis.client.xlen(stream))
        assert [(int(entry["received_count"]), int(entry["received_time"])) for entry in entries] == expected
    assert lab.numbers_in(redis, len(numbers)) == numbers

    assert listener.heard == sorted(set(listener.heard))
    results = collections.defaultdict(set)
    for ack in redis.read(lab.ACKS, redis.client.xlen(lab.ACKS)):
        results[ack["id"]].add(ack["result"])
    assert results.keys() == trial.requests.keys()
    outcomes = collections.Counter()
    for request, number in trial.requests.items():
        [result] = results[request]
        outcome = "written" if result == "SUCCESS" else "uncertain" if result.startswith("Uncertain") else "refused"
        assert outcome == "uncertain" or (outcome == "written") == (number in listener.heard), result
        outcomes[outcome] += 1
    assert redis.client.xlen("DEFAULT__COMMAND__{LAB}__PING") == outcomes["written"]
    kinds = collections.Counter(fault.__name__ for fault in faults[:FAULTS])
    print(f"{dict(kinds)}; {len(numbers)} of {trial.sent} packets journaled; requests {dict(outcomes)}")
