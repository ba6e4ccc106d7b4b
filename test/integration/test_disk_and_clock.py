"""A small or full disk, a flood of refusals and a wrong clock cost the journal no more than they must."""

import concurrent.futures
import struct

import lab
import pytest

MARK = b"\x02\x7f"


def wait_for_count(redis, count):
    key = "DEFAULT__TELEMETRYCNTS__{LAB}"
    redis.wait_until(key, lambda: redis.client.hget(key, "NUMBERED") == str(count).encode())


def small_disk(bench, megabytes):
    return bench.new_disk("data", megabytes) or pytest.skip("mounting a small disk needs root")


def test_on_a_disk_smaller_than_the_cap_published_records_make_room(bench, redis):
    small_disk(bench, 20)
    gateway, instrument = bench.connect(redis, "--publish", "latest")
    gateway.wait_for("the disk has room for 18 MB")
    instrument.send(lab.noisy(range(200_000), padding=240))
    wait_for_count(redis, 200_000)
    assert redis.command("PING", {"N": 1}) == "SUCCESS"

    journal = gateway.status()["journal"]
    assert (journal["faults"], journal["unrecorded"], journal["is_limited_by_disk"]) == (0, 0, True)
    assert 11_000_000 < journal["bytes"] <= journal["limit_bytes"] < 20_000_000
    gateway.stop()
    numbers = [number for (number,) in struct.iter_unpack(">2xI240x", gateway.export("--format", "raw"))]
    assert numbers == list(range(200_000 - len(numbers), 200_000))


def test_when_another_program_fills_the_disk_published_records_make_room_but_settings_stay(bench, redis):
    disk = small_disk(bench, 20)
    gateway, instrument = bench.connect(redis, "--publish", "latest")
    instrument.send(lab.numbered(range(30_000), padding=240))
    wait_for_count(redis, 30_000)
    disk.fill()
    instrument.send(lab.numbered(range(30_000, 60_000), padding=240))
    wait_for_count(redis, 60_000)
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    assert gateway.tool("link", "inhibit", "LAB_INT").returncode == 0
    assert gateway.status()["journal"]["faults"] == 0

    gateway.kill()
    gateway = bench.run(redis.url)
    gateway.wait_for("commands are inhibited")
    assert gateway.exported()[-1]["values"]["N"] == 59_999


def test_a_gateway_that_starts_on_a_full_disk_makes_room_too(bench, redis):
    disk = small_disk(bench, 20)
    gateway, instrument = bench.connect(redis, "--publish", "latest")
    instrument.send(lab.numbered(range(30_000), padding=240))
    wait_for_count(redis, 30_000)
    gateway.stop()
    disk.fill()
    bench.run(redis.url).wait_for("ready")
    instrument.accept()
    redis.wait_for_link(state="CONNECTED")
    assert redis.command("PING", {"N": 1}) == "SUCCESS"


def test_without_redis_links_stop_before_the_disk_is_full_and_read_on_when_it_has_room(bench, redis):
    disk = small_disk(bench, 40)
    disk.fill(leaving=10_000_000)
    redis.process.kill()
    gateway, instrument = bench.connect(redis)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(instrument.send, lab.numbered(range(60_000), padding=240) + MARK)
        gateway.wait_for("not reading")
        journal = gateway.status()["journal"]
        assert (journal["full"], journal["faults"]) == (True, 0)
        disk.empty()
        gateway.wait_for("unknown packet")
    assert len(gateway.exported("--packet", "NUMBERED")) == 60_000
    redis.start()


def test_a_packet_that_is_larger_than_the_disk_stops_neither_its_link_nor_commands(bench, redis):
    small_disk(bench, 6)
    image = "TELEMETRY LAB IMAGE BIG_ENDIAN\nAPPEND_ID_ITEM ID 16 UINT 7\nAPPEND_ITEM DATA 0 BLOCK\nHIDDEN\n"
    gateway, instrument = bench.connect(redis, definitions=lab.DEFINITIONS + image, protocol=lab.LONG_PROTOCOL)
    instrument.send(lab.frame(b"\0\7" + bytes(7_000_000)))
    gateway.wait_for("the disk is taking writes again")
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    instrument.send(lab.frame(lab.numbered([1])))
    assert lab.numbers_in(redis, 1) == [1]
    assert redis.client.xlen("DEFAULT__TELEMETRY__{LAB}__IMAGE") == 1
    assert gateway.status()["journal"]["unrecorded"] == 1
    assert [line["packet_name"] for line in gateway.exported()] == ["NUMBERED"]


def test_status_says_how_long_the_present_rate_can_be_kept(bench, redis):
    redis.process.kill()
    gateway, instrument = bench.connect(redis, "--journal-mb", "100")
    instrument.send(lab.numbered(range(10_000)) + MARK)
    gateway.wait_for("unknown packet")
    journal = gateway.status()["journal"]
    assert journal["holds_s"] == pytest.approx(100e6 / journal["bytes_per_s"])
    assert journal["outage_s"] == pytest.approx((100e6 - journal["bytes"]) / journal["bytes_per_s"])
    redis.start()


def test_refusals_take_only_a_share_of_the_journal_while_redis_is_away(bench, redis):
    port = bench.new_port()
    router = f"ROUTER IN tcpip_server_interface.rb {port} {port} 10 nil {lab.PROTOCOL}\nMAP_TARGET LAB"
    redis.process.kill()
    gateway, instrument = bench.connect(redis, "--journal-mb", "2", "--no-commands", more=router)
    gateway.wait_for("IN: listening")
    instrument.send(lab.numbered([1]))
    bench.new_client(port).send(lab.pings(range(20_000)))
    while (commands := gateway.status()["commands"])["refused"] < 20_000:
        pass
    assert gateway.journal_bytes() < 500_000
    recorded = gateway.exported("--commands")
    assert len(recorded) + commands["unrecorded_refusals"] == 20_000
    assert len(gateway.lines) < len(recorded) + 50

    instrument.send(lab.numbered([2]))
    redis.start()
    assert lab.numbers_in(redis, 2) == [1, 2]
    gateway.wait_for("ready")
    redis.command("PING", {"N": 1})
    assert gateway.exported("--commands")[-1]["command_id"] == 20_001


def test_a_clock_that_jumps_during_a_run_or_between_two_deletes_nothing(bench, redis):
    clock, faked = bench.new_clock()
    gateway, instrument = bench.connect(redis, variables=faked)
    for number, offset in enumerate(["+30d", "-30d", "+400d"]):
        instrument.send(lab.numbered([number]))
        redis.read(lab.RAW, number + 1)
        clock.write_text(offset + "\n")
    for number in (3, 4):
        assert gateway.stop() == 0
        gateway = bench.run(redis.url, **faked)
        instrument.accept().send(lab.numbered([number]))
        assert lab.numbers_in(redis, number + 1) == list(range(number + 1))
    assert gateway.stop() == 0
    assert [line["values"]["N"] for line in gateway.exported()] == list(range(5))
    assert redis.client.xlen(lab.RAW) == 5
