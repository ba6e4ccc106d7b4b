"""Framing on a real socket, and links that fail."""

import os
import socket
import struct
from pathlib import Path

import lab

ANYTHING = "TELEMETRY LAB ANY BIG_ENDIAN\nAPPEND_ITEM BYTES 0 BLOCK"
WITH_SYNC = "LENGTH 16 16 0 1 BIG_ENDIAN 0 0xEB90 64"


def packets(redis, count):
    return [entry["buffer"].hex() for entry in redis.read("DEFAULT__TELEMETRY__{LAB}__ANY", count)]


def reset(instrument):
    instrument.link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    instrument.hang_up()


def test_impossible_lengths_are_counted_and_passed_over(bench, redis):
    gateway, instrument = bench.connect(redis, definitions=ANYTHING, protocol=WITH_SYNC)
    instrument.send("EB90 0000 EB90 FFFF EB90 0005 11")
    assert packets(redis, 1) == ["eb90000511"]
    link = gateway.link()
    assert (link["discarded"]["bad_length"]["times"], link["packets_in"], link["connections"]) == (2, 1, 1)


def test_a_frame_over_the_cap_reopens_a_link_that_has_no_sync_pattern(bench, redis):
    gateway, instrument = bench.connect(redis, definitions=ANYTHING, protocol="LENGTH 0 32 4")
    instrument.send("FFFFFFFF 00")
    assert instrument.receive() == b""
    instrument.accept().send("00000001 22")
    assert packets(redis, 1) == ["0000000122"]
    assert gateway.link()["discarded"]["too_large"]["times"] == 1


def test_whole_packets_are_published_at_once_while_the_rest_waits(bench, redis):
    _, instrument = bench.connect(redis, definitions=ANYTHING, protocol="LENGTH 32 16 7")
    for sent, byte in enumerate(bytes.fromhex("0801C0000000AA 0801C0010001BBCC 0801C0"), 1):
        instrument.send(bytes([byte]))
        redis.wait_for_link(rxbytes=sent, rxcnt=(sent >= 7) + (sent >= 15))
    assert packets(redis, 2) == ["0801c0000000aa", "0801c0010001bbcc"]


def test_noise_and_leftovers_are_counted_and_spoil_nothing(bench, redis):
    gateway, instrument = bench.connect(redis, definitions=ANYTHING, protocol=WITH_SYNC)
    instrument.send("00 EB EB 90 0005 11  EB90 0008 01")
    instrument.accept().send("EB90 0005 22")
    assert packets(redis, 2) == ["eb90000511", "eb90000522"]
    discarded = gateway.link()["discarded"]
    assert (discarded["no_sync"]["bytes"], discarded["orphaned"]["bytes"]) == (2, 5)

    instrument.send(bytes.fromhex("EB90FFFF") * 250_000 + bytes.fromhex("EB90 0005 33"))
    assert packets(redis, 3)[2] == "eb90000533"
    assert len(gateway.lines) < 20


def test_a_silent_instrument_is_dropped_by_the_read_timeout(bench, redis):
    gateway, instrument = bench.connect(redis, timeouts="10 0.2")
    assert instrument.receive() == b""
    instrument.accept()
    gateway.wait_for("link lost: nothing read for 0.2 s")


def test_a_link_without_a_read_timeout_has_keepalive(bench, redis):
    _, instrument = bench.connect(redis)
    local = f":{instrument.link.getpeername()[1]:04X}"
    rows = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()]
    timer = next(row[5] for row in rows if row[1].endswith(local) and row[2].endswith(f":{instrument.port:04X}"))
    kind, centiseconds = timer.split(":")
    assert kind == "02" and int(centiseconds, 16) <= 1000


def test_a_closed_command_socket_is_noticed_without_a_command(bench, redis):
    commands = bench.new_instrument()
    gateway, telemetry = bench.connect(redis, write_port=commands.port)
    commands.accept()
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    assert commands.receive(6) == lab.pings([1])
    telemetry.send(lab.numbered([1]))
    commands.accept()
    gateway.wait_for("command socket: closed by the other end")
    telemetry.accept().send(lab.numbered([2]))
    assert [values["N"] for values in redis.values("NUMBERED", 2)] == [1, 2]


def test_every_kind_of_close_leads_to_a_reconnect_and_leaks_nothing(bench, redis):
    failing, steady = bench.new_instrument(listening=False), bench.new_instrument()
    steady_link = lab.interface(steady.port, name="STEADY", write_port="nil")
    bench.write_plugin(lab.interface(failing.port).replace("127.0.0.1", "localhost") + steady_link)
    gateway = bench.run(redis.url)
    gateway.wait_for("LAB_INT: cannot connect")
    steady.accept()
    assert redis.command("PING", {"N": 0}) == "Interface not connected: LAB_INT"
    descriptors = len(os.listdir(f"/proc/{gateway.pid}/fd"))

    failing.listener.listen()
    for turn in range(30):
        failing.accept()
        request = redis.request("PING", {"N": turn})
        if turn % 2:
            reset(failing)
        redis.result_of(request)
        steady.send(lab.numbered([turn]))
    failing.accept().send(lab.numbered([30]))
    assert sorted(values["N"] for values in redis.values("NUMBERED", 31)) == list(range(31))
    assert [link["state"] for link in gateway.status()["links"]] == ["CONNECTED", "CONNECTED"]
    assert len(os.listdir(f"/proc/{gateway.pid}/fd")) <= descriptors + 1
    assert gateway.stop() == 0


def test_retries_wait_for_the_reconnect_delay(bench, redis):
    gateway, instrument = bench.connect(redis, more="RECONNECT_DELAY 3600")
    instrument.hang_up()
    redis.wait_for_link(state="ATTEMPTING")
    link = gateway.link()
    assert (link["connections"], link["problem"]) == (1, "closed by the other end")
    assert gateway.stop() == 0


def test_links_stay_down_when_told_to_or_when_they_cannot_run(bench, redis):
    instrument = bench.new_instrument()
    bench.write_plugin(
        lab.interface(instrument.port, more="DONT_RECONNECT")
        + lab.interface(instrument.port, name="IDLE", more="DONT_CONNECT")
        + lab.interface(instrument.port, name="OTHER", protocol="my_protocol.rb")
    )
    gateway = bench.run(redis.url)
    instrument.accept().hang_up()
    gateway.wait_for("not trying again")
    links = gateway.status()["links"]
    assert [(link["state"], link["connections"]) for link in links] == [("DISCONNECTED", n) for n in (1, 0, 0)]
    assert "my_protocol.rb" in links[2]["problem"]
