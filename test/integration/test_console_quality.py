"""The console shows nothing as better than it is."""

import json
import re
import socket
import struct

import lab
from harness import HOST
from lab import housekeeping
from selenium.webdriver.support.ui import Select

KINDS = """
TELEMETRY LAB KINDS BIG_ENDIAN
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 4
  APPEND_ITEM CODE 8 UINT
    STATE OK 0 GREEN
    STATE ERROR ANY RED
  APPEND_ITEM PHASE 16 STRING
    STATE UP "up"
    STATE DOWN "dn"
  APPEND_ARRAY_ITEM CELLS 8 UINT 24
    FORMAT_STRING "0x%02X"
  APPEND_ITEM HEIGHT 32 FLOAT
    UNITS Metres m
"""


def kinds(code, phase):
    return struct.pack(">BBB2s3Bf", 12, 4, code, phase, 10, 11, code, 810.29034)


def record_past(redis, ages):
    """Entries such as a gateway would have published, that many seconds ago."""
    now = redis.client.time()[0]
    with redis.client.pipeline() as batch:
        for age in ages:
            fields = {"received_time": int((now - age) * 1e9), "stored": "false", "json_data": json.dumps({"N": age})}
            batch.xadd(lab.DECODED, fields)
        batch.execute()


def test_silence_is_never_in_limits_and_an_old_red_value_is_not_drawn_as_live(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "packets/LAB/HK/TEMP")
    page.see(".health", "Limits unknown: 2 without data")
    page.see("[data-item=TEMP]", "NO DATA")
    page.keep_sending(instrument, housekeeping(21))
    page.see(".health .good", "In limits")
    page.see(".picker [href$=HK]", "live")
    page.keep_sending(instrument, housekeeping(55))
    page.see(".health .bad", "1 out of limits")
    page.keep_sending(instrument, None)

    gateway.tool("link", "disconnect", "LAB_INT")
    page.see("[data-item=TEMP] .mark.stale", "STALE, was RED HIGH")
    page.see(".plot header", "STALE")
    page.see(".detail header", "LAB_INT is not connected")
    page.see(".picker [href$=HK]", "stale")
    page.see(".health", "Limits unknown: 2 stale, 1 last seen out of limits")
    assert page.all(".health .good:not([hidden]), .items .good, .items .bad") == []
    page.click(".health a", "All data stale")
    page.see("[aria-label='Stale or unreadable'] tbody tr", "LAB HK STALE")
    page.see("[aria-label='Out of limits'] .mark.stale", "STALE, was RED HIGH")


def test_a_plot_has_a_gap_where_its_link_was_down(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "packets/LAB/HK/TEMP")
    instrument.send(housekeeping(10))
    page.see(".plot footer", "1 point")

    gateway.tool("link", "disconnect", "LAB_INT")
    page.see(".plot header", "STALE")
    gateway.tool("link", "connect", "LAB_INT")
    instrument.accept().send(housekeeping(30))
    page.see(".plot footer", "2 points, 1 gap")


def test_a_plot_has_a_gap_where_packets_are_missing_by_their_own_period(page, connect, redis):
    fast = [half / 2 for half in (*range(1000, 950, -1), *range(900, 850, -1))]
    record_past(redis, fast)
    gateway, _ = connect()
    page.open(gateway, "packets/LAB/NUMBERED/N")
    page.see(".plot footer", "100 points, 1 gap")

    # A later, longer period does not close that gap. It makes three more before it is learnt.
    record_past(redis, range(390, 0, -30))
    page.browser.refresh()
    page.see(".plot footer", "113 points, 4 gaps")


def test_what_a_short_packet_lacks_is_unreadable(page, connect):
    gateway, instrument = connect()
    page.open(gateway, "packets/LAB/HK")
    instrument.send(housekeeping(55))
    page.see("[data-item=MODE]", "GREEN")

    page.keep_sending(instrument, "02 01")
    for item in ("TEMP", "MODE"):
        row = page.see(f"[data-item={item}]", "UNREADABLE").text
        assert "GREEN" not in row and "RED" not in row
    page.click(".health a", "2 unreadable")
    page.see("[aria-label='Out of limits'] tbody tr", "LAB HK TEMP — UNREADABLE")
    page.see("[aria-label='Stale or unreadable']", "LAB HK MODE UNREADABLE")


def test_a_server_with_no_client_and_udp_that_has_heard_nothing_are_listening(page, bench, redis):
    server, datagrams = bench.new_port(), bench.new_port()
    listen = f"  OPTION LISTEN_ADDRESS {HOST}"
    links = lab.block(f"tcpip_server_interface.rb {server} {server} 10 nil {lab.PROTOCOL}", more=listen)
    links += lab.block(f"udp_interface.rb {HOST} nil {datagrams} nil nil 1 10 nil {HOST}", "UDP_INT")
    gateway = bench.start(redis, links, "--http", f"{HOST}:0")
    page.open(gateway, "overview")
    page.see(".health", "0 of 2 links up, 2 listening")
    assert page.texts("[aria-label=Links] .mark") == ["LISTENING"] * 2
    assert gateway.tool("status").stdout.count("CONNECTED, ONLY LISTENING") == 2

    client = bench.new_client(server)
    page.see("[aria-label=Links]", "CONNECTED, nothing heard")
    client.send(housekeeping(1))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(lab.numbered([1]), (HOST, datagrams))
    page.see(".health .good", "2 of 2 links up")
    client.hang_up()
    page.see("[aria-label='Stale or unreadable']", "LAB_INT has no client")


def test_bytes_that_fail_framing_are_shown_with_the_reason_in_words(page, connect):
    gateway, instrument = connect(interface={"protocol": "LENGTH 16 8 0 1 BIG_ENDIAN 2 0xABCD"})
    page.open(gateway, "unknown")
    page.see("[aria-label='Unknown packets']", "No packet has been received")

    instrument.send(b"hello" + bytes.fromhex("abcd 09 01"))
    dropped = "[aria-label='Dropped bytes'] article"
    assert "68 65 6C 6C 6F" in page.see(dropped, "5 bytes that do not start with the sync pattern").text
    assert "AB CD 09 01" in page.see(dropped, "4 bytes that are still waiting for the end of their frame").text
    instrument.hang_up()
    assert "AB CD 09 01" in page.see(dropped, "unfinished when the connection ended").text
    page.open(gateway, "overview")
    assert "no_sync" not in page.see("[aria-label=Losses]", "do not start with the sync pattern").text


def test_a_frequent_unknown_packet_hides_no_other_and_a_reload_makes_no_reason_absurd(page, connect, bench):
    gateway, instrument = connect()
    instrument.send(b"\x03\x62!" + b"".join(bytes([3, 99, number % 256]) for number in range(5000)))
    page.open(gateway, "unknown")
    assert "5,000 packets" in page.see("article", "saw ID = 99").text
    assert "1 packet" in page.see("article", "saw ID = 98").text

    new = "TELEMETRY LAB NEW BIG_ENDIAN\n  APPEND_ITEM LEN 8 UINT\n  APPEND_ID_ITEM ID 8 UINT 99\n"
    bench.reload_with(gateway, lab.DEFINITIONS + new)
    page.see("article", "since a reload, it would be LAB NEW")
    assert "saw ID = 99" not in page.see("main").text + json.dumps(gateway.link())


def test_a_plot_has_its_whole_span_or_says_how_far_back_it_goes(page, connect, redis):
    record_past(redis, [quarter / 4 for quarter in range(5000, 0, -1)])
    gateway, _ = connect()
    page.open(gateway, "packets/LAB/NUMBERED/N")
    ten_minutes = r"2,[1-4]\d\d points"
    page.until(lambda: re.fullmatch(ten_minutes, page.see(".plot .summary").text), "points of a second page")

    Select(page.see("[aria-label='Time shown']")).select_by_visible_text("1 h")
    page.see(".plot footer", "5,000 points · Goes back 2")
    page.see(".plot footer", "Redis has nothing older")


def test_the_history_of_a_plot_comes_once_redis_is_back(page, connect, redis):
    gateway, instrument = connect()
    redis.process.kill()
    instrument.send(lab.numbered([1, 2, 3]))
    page.open(gateway, "packets/LAB/NUMBERED/N")
    page.see(".plot footer", "No history")

    redis.start()
    page.see(".plot footer", "Redis has nothing older")


def test_every_state_text_and_element_is_plotted_and_values_keep_their_form(page, connect, redis):
    gateway, instrument = connect(definitions=KINDS)
    instrument.send(kinds(0, b"up") + kinds(7, b"dn") + kinds(9, b"??") + kinds(0, b"up"))
    redis.values("KINDS", 4)

    for item, labels in (("CODE", ", OK, ERROR"), ("PHASE", ", UP, DOWN, ??"), ("CELLS", "UTC")):
        page.open(gateway, f"packets/LAB/KINDS/{item}")
        page.see(".plot h2", item)
        page.see(".plot footer", "4 points")
        assert page.see(".chart").get_attribute("aria-label").endswith(labels)
    assert page.texts(".legend > span") == ["[0]", "[1]", "[2]"]
    page.until(lambda: page.has_drawn("line-2"), "third line")
    page.see_value("CELLS", "[0x0A, 0x0B, 0x00]")
    page.see_value("HEIGHT", "810.29034 m")
