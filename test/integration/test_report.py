"""`groundgate report`: the page that one sends after a pass."""

import re
import struct

import lab
from api_client import HOT, MILD
from harness import groundgate
from operations import VERIFIED, Station, status
from past import START, Past, relayed, timed


def report(gateway, *flags):
    done = groundgate("report", "--data-dir", gateway.data, *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows(text, title):
    """The cells of a section of the text, without its heading."""
    lines = text.split(f"\n\n{title}\n")[1].split("\n\n")[0].splitlines()
    return [re.split(r"  +", line[1:].strip()) for line in lines[1:]]


def test_contacts_and_gaps_are_told_apart_and_items_are_summed_up(bench, redis):
    site = Past(bench, redis)
    seconds = [*range(600), *range(6000, 6300)]
    packets = [(START + second, timed(0, 99 if second == 77 else 8)) for second in seconds]
    packets += [(START + second + 0.5, lab.housekeeping(20)) for second in seconds if not 100 <= second < 160]
    site.receive(sorted(packets))

    text = report(site.gateway, "--item", "VOLTS")
    assert rows(text, "Contacts") == [
        ["LAB_INT", "2023-11-14 22:13:20.000", "2023-11-14 22:23:19.500", "10 min 0 s", "1140"],
        ["LAB_INT", "2023-11-14 23:53:20.000", "2023-11-14 23:58:19.500", "5 min 0 s", "600"],
    ]
    assert [(row[0], row[1], row[5]) for row in rows(text, "Packets")] == [
        ("LAB HK", "840", "1"),
        ("LAB TIMED", "900", "0"),
    ]
    assert rows(text, "Gaps within contacts") == [
        ["LAB HK", "2023-11-14 22:14:59.500", "2023-11-14 22:16:00.500", "1 min 1 s"]
    ]
    [item] = rows(text, "Items")
    assert item[:3] + item[5:7] == ["LAB TIMED VOLTS (V)", "900", "8", "99", "2023-11-14 22:14:37.000"]
    assert "99 |*\n" in text
    until = report(site.gateway, "--to", START + 6400)
    assert "!  Longest silence     1 h 30 min on LAB_INT, from 2023-11-14 22:23:19.500\n" in until
    assert "from 2023-11-14 23:58:19.500 to the end" in text
    assert len(rows(report(site.gateway, "--from", START + 1000), "Contacts")) == 1


def test_packets_that_sequence_counts_show_to_be_missing_are_counted(bench, redis):
    site = Past(bench, redis, "TELEMETRY LAB SPACE BIG_ENDIAN\nAPPEND_ITEM DATA 56 BLOCK")
    packets = [struct.pack(">HHHB", 5, 0xC000 | count, 0, 0) for count in (16382, 16383, 3, 4)]
    site.deliver(b"".join(relayed(START + second, it, "SPACE") for second, it in enumerate(packets)), 4)
    assert "3 skipped by sequence count" in report(site.gateway)


def test_commands_have_their_fates_and_alarms_who_saw_them_and_all_stays_text(bench, redis, page):
    station = Station(bench, redis, VERIFIED)
    gateway, note = station.gateway, "<script>document.title='run'</script> & so on"
    station.deliver(status())
    for watts, reply in ((5, status(1, 0, 5)), (6, status(1, 1, 5))):
        station.api.call("cmd", f"LAB HEAT with WATTS {watts}")
        station.deliver(reply)
    station.api.refusal("cmd", "LAB HEAT with WATTS 999")
    station.deliver(bytes.fromhex(HOT))
    assert gateway.tool("alarms", "ack", "LAB", "HK", "TEMP", "--note", note).returncode == 0
    station.deliver(bytes.fromhex(MILD))
    station.deliver(bytes.fromhex("05 01 002b 00"))

    text = report(gateway)
    assert [(row[1], row[4]) for row in rows(text, "Commands")] == [
        ("1", "completed"),
        ("2", "failed"),
        ("3", "refused"),
    ]
    seen, unseen = rows(text, "Alarms")
    assert seen[1:3] == ["LAB HK TEMP", "RED_HIGH: 60.0 C"] and seen[4].endswith(note) and seen[5] != "open"
    assert (unseen[1], *unseen[4:]) == ("LAB HK MODE", "not acknowledged", "open")
    assert rows(report(gateway, "--from", "now"), "Alarms") == [unseen]

    file = bench.folder / "pass.html"
    report(gateway, "--item", "TEMP", "--item", "MODE", "--title", "<b>Pass</b>", "--output", file)
    page.browser.get(file.as_uri())
    assert page.browser.title == "<b>Pass</b>" and page.all("script, b") == []
    page.see("td", note)
    assert page.texts("figcaption") == ["LAB HK TEMP (C)", "LAB HK MODE"]
    assert [len(page.all(f"figure:first-of-type .{kind}")) for kind in ("command", "alarm", "mean")] == [2, 2, 1]


def test_stored_telemetry_is_plotted_by_packet_time_or_is_said_not_to_be(bench, redis):
    site = Past(bench, redis)
    site.receive([(START, timed(START))])
    done = groundgate("ingest", "--hex", "--data-dir", site.gateway.data, stdin=timed(START - 60, 65).hex())
    assert done.returncode == 0, done.stderr
    assert "--by packet-time puts it in place" in report(site.gateway, "--item", "VOLTS")
    [item] = rows(report(site.gateway, "--item", "VOLTS", "--by", "packet-time"), "Items")
    assert item[5:7] == ["65", "2023-11-14 22:12:20.000"]
