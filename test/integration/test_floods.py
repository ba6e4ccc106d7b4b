"""A flood on one link costs the housekeeping of another nothing. These assert order, and never time."""

import contextlib
import threading

import lab
import pytest
from proxy import Proxy


def start(bench, url, names, *flags):
    instruments = bench.write_twins(*names)
    gateway = bench.run(url, *flags)
    gateway.wait_for(": connected", len(names))
    return gateway, [instrument.accept() for instrument in instruments.values()]


def numbers_of(redis, target, count):
    return [lab.number_of(entry) for entry in redis.read(f"DEFAULT__TELEMETRY__{{{target}}}__NUMBERED", count)]


# A flood is told by its bytes a second. With padding, a slow machine still reads enough of each of twelve.
@pytest.mark.parametrize("floods, count, padding", [(1, 60_000, 0), (12, 5000, 240)])
def test_housekeeping_overtakes_a_backlog_and_each_stream_stays_whole_through_a_cut(
    bench, redis, floods, count, padding
):
    proxy = bench.enter_context(contextlib.closing(Proxy(redis)))
    names = [f"SCIENCE{number}" for number in range(floods)]
    gateway, (*sciences, quiet) = start(bench, proxy.url, [*names, "LAB"])
    redis.wait_for_link(state="CONNECTED")
    redis.process.freeze()
    for first in range(0, count, 100):
        for science in sciences:
            science.send(lab.numbered(range(first, first + 100), padding))
    gateway.wait_for_status(lambda it: sum(link["packets_in"] for link in it["links"]) == floods * count)
    quiet.send(lab.numbered([7]))
    gateway.wait_for_status(lambda it: it["links"][-1]["packets_in"] == 1)
    proxy.cut_at(b'"N":%d,' % (count * 3 // 4))
    redis.process.thaw()

    # The cut leaves Redis without the end of the flood, which came before the housekeeping.
    deliver = proxy.wait_for_cut()
    assert numbers_of(redis, "LAB", 1) == [7]
    deliver()
    for name in names:
        assert numbers_of(redis, name, count) == list(range(count))
    assert gateway.stop() == 0
    assert [redis.client.xlen(f"DEFAULT__DECOM__{{{name}}}__NUMBERED") for name in names] == [count] * floods
    [(housekeeping, _)] = redis.client.xrange(lab.RAW)
    assert redis.client.xrange("DEFAULT__TELEMETRY__{SCIENCE0}__NUMBERED", b"(" + housekeeping, count=count // 4)[999]


def test_a_flood_is_stopped_while_the_journal_still_has_room_for_the_other_links(bench, redis):
    gateway, (science, quiet) = start(bench, redis.url, ["SCIENCE", "LAB"], "--journal-mb", 24, "--publish", "raw")
    redis.wait_for_link(state="CONNECTED")
    # A burst of its own, some time before, does not make a link a flood for good.
    quiet.send(lab.housekeeping(20) * 5000)
    redis.read("DEFAULT__TELEMETRY__{LAB}__HK", 5000)
    redis.process.freeze()
    sender = threading.Thread(target=science.send, args=(lab.numbered(range(90_000), 240),), daemon=True)
    sender.start()
    gateway.wait_for("SCIENCE_INT: not reading")
    for number in range(5):
        quiet.send(lab.numbered([number]))
        gateway.wait_for_status(lambda it: it["links"][1]["packets_in"] == 5001 + number)
    gateway.wait_for_status(lambda it: it["journal"]["full"])

    redis.process.thaw()
    assert numbers_of(redis, "SCIENCE", 90_000) == list(range(90_000))
    assert numbers_of(redis, "LAB", 5) == list(range(5))
    sender.join()
