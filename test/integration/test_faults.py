"""Seeded faults under numbered traffic and commands. FAULTS and FAULT_SEED choose how many, and which."""

import collections
import contextlib
import json
import os
import random
import struct
import threading

import lab
import pytest
from harness import PATIENCE
from proxy import Proxy

FAULTS = int(os.environ.get("FAULTS", 44))
SEED = int(os.environ.get("FAULT_SEED", 1))
# Redis reads all its history at each start, so a run is made of several trials, each with the next seed.
FAULTS_PER_TRIAL = min(FAULTS // 2, 50)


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
    def __init__(self, bench, seed, publish):
        self.publish = publish
        self.bench, self.random, self.sent, self.requests, self.runs = bench, random.Random(seed), 0, {}, 0
        self.disk, (self.clock, self.faked) = bench.new_disk("data", 64), bench.new_clock()
        self.redis = bench.new_redis("appendonly yes\nappendfsync no")
        self.proxy = bench.enter_context(contextlib.closing(Proxy(self.redis)))
        self.listener = Listener(bench.new_instrument())
        bench.write_plugin(lab.interface(self.listener.instrument.port))
        self.gateways = []
        # A full disk costs the journal its start, and Redis could then not get all its history back.
        self.loses_history = not (self.disk and seed % 2)
        self.start_gateway()

    def start_gateway(self):
        # A restore goes by the packets' time stamps, so its retention has to span the clock's steps.
        retention = str(86400 * (30 if self.loses_history else 1))
        flags = ("--retention", retention, "--publish", self.publish)
        self.gateway, self.runs = self.bench.run(self.proxy.url, *flags, **self.faked), self.runs + 1
        self.gateways.append(self.gateway)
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

    def end_redis(self):
        """Frozen first, it finishes writing its AOF. Redis 7.0 would later apply half a transaction left there."""
        self.redis.process.freeze()
        self.redis.process.kill()

    def kill_redis(self):
        self.end_redis()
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
        values = b"columns" if self.publish == "packed" else b"json_data"
        self.proxy.cut_at(self.random.choice([b"EXEC", values, b"SUCCESS", b"XACK"]))
        while self.proxy.trap:
            self.traffic()
            self.settle()
        deliver = self.proxy.wait_for_cut()
        if self.random.random() < 0.5:
            self.traffic()
            self.settle()
        deliver()

    def lose_history(self):
        """Redis comes back without the packets and their positions, but with the acks, which are evidence too."""
        self.gateway.freeze()
        self.end_redis()
        self.redis.start()
        if keys := self.redis.client.keys("DEFAULT__*{LAB}*"):
            self.redis.client.delete(*keys)
        self.gateway.thaw()

    def fill_disk(self):
        """Commands go on for as long as published records can make room, and are refused after that."""
        self.disk.fill()
        for _ in range(self.random.randint(1, 8)):
            self.traffic()
        self.redis.result_of(next(reversed(self.requests)))
        self.disk.empty()

    def fill_redis(self):
        self.redis.client.config_set("maxmemory", 1)
        if self.random.random() < 0.5:
            self.gateway.kill()
            self.start_gateway()
        faults = self.gateway.status()["redis"]["faults"]
        self.packets()
        while self.gateway.status()["redis"]["faults"] == faults:
            pass
        self.redis.client.config_set("maxmemory", 0)

    def delete_keys(self):
        """Any but the streams, which are the evidence."""
        client = self.redis.client
        keys = sorted(key for key in client.keys() if client.type(key) != b"stream")
        is_killed = self.random.random() < 0.5
        if is_killed:
            self.gateway.kill()
        if chosen := self.random.sample(keys, self.random.choice([min(1, len(keys)), len(keys) // 2, len(keys)])):
            client.delete(*chosen)
        if is_killed:
            self.start_gateway()

    def step_clock(self):
        (draft := self.clock.with_suffix(".new")).write_text(self.random.choice(["+0", "+1h", "-1h", "+8d", "-8d"]))
        draft.replace(self.clock)

    def wait_for_last_packet(self):
        if self.publish == "packed":
            next(it for it in self.redis.follow(lab.PACKED) if lab.rows_in(it)[-1]["N"] == self.sent - 1)
        else:
            lab.wait_for_number(self.redis, self.sent - 1)

    def published(self, stream):
        """Each packet's count, the microsecond of its receipt, and its number."""
        entries = self.redis.read(stream, self.redis.client.xlen(stream))
        if stream == lab.PACKED:
            rows = [row for entry in entries for row in lab.rows_in(entry)]
            assert all(row["N"] == lab.number_of(row) for row in rows)
            return [(row["RECEIVED_COUNT"], round(row["RECEIVED_TIMESECONDS"] * 1e6), row["N"]) for row in rows]
        number = lab.number_of if stream == lab.RAW else lambda entry: json.loads(entry["json_data"])["N"]
        return [(int(entry["received_count"]), int(entry["received_time"]) // 1000, number(entry)) for entry in entries]


@pytest.mark.parametrize("publish", ["all", "packed"])
@pytest.mark.parametrize("first", range(0, FAULTS, FAULTS_PER_TRIAL))
def test_no_journaled_packet_is_lost_repeated_or_reordered_and_no_command_is_sent_twice(bench, first, publish):
    seed, count = SEED + first // FAULTS_PER_TRIAL, min(FAULTS - first, FAULTS_PER_TRIAL)
    trial = Trial(bench, seed, publish)
    faults = [trial.kill_redis, trial.freeze_redis, trial.kill_gateway, trial.freeze_gateway, trial.kill_both]
    faults += [trial.cut_mid_batch] * 2 + [trial.fill_redis, trial.delete_keys, trial.step_clock]
    faults += [trial.lose_history if trial.loses_history else trial.fill_disk]
    faults *= -(-count // len(faults))
    trial.random.shuffle(faults)
    for fault in faults[:count]:
        trial.traffic()
        fault()
        trial.settle()
    trial.packets()
    redis, listener = trial.redis, trial.listener
    trial.wait_for_last_packet()
    assert trial.gateway.stop() == 0
    listener.wait_for(lambda: listener.ended == trial.runs)

    # A full disk takes the start of the journal, but counts with no gap show that the streams had all of that.
    journaled = trial.gateway.exported("--packet", "NUMBERED")
    expected = [(line["received_count"], line["received_time"] // 1000, line["values"]["N"]) for line in journaled]
    for stream in [lab.PACKED] if publish == "packed" else [lab.RAW, lab.DECODED]:
        published = trial.published(stream)
        assert [own for own, _, _ in published] == list(range(1, len(published) + 1))
        assert published[-len(expected) :] == expected
        numbers = [number for _, _, number in published]
        assert numbers == sorted(set(numbers))
    assert not any(run.matching("--journal-age") for run in trial.gateways)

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
    kinds = collections.Counter(fault.__name__ for fault in faults[:count])
    print(f"{dict(kinds)}; {len(numbers)} of {trial.sent} packets journaled; requests {dict(outcomes)}")
