"""The WebSocket."""

import json

import lab
import pytest
import websocket
from api_client import DEFINITIONS, HOT, MILD, WIDE, Site


@pytest.fixture
def site(bench, redis):
    return Site(bench, redis)


def test_a_subscriber_gets_the_current_values_and_then_every_packet_as_in_redis(site):
    site.deliver(lab.numbered([0]))
    live = site.new_live().subscribe(packets=["lab numbered"])
    site.api.call("inject_tlm", "LAB", "HK", None)
    site.instrument.send(lab.numbered(range(1, 100)))
    assert [live.receive() for _ in range(100)] == [
        {"type": "packet", "target_name": "LAB", "packet_name": "NUMBERED", "skipped": 0, "values": values}
        for values in site.redis.values("NUMBERED", 100)
    ]


def test_items_come_alone_and_64_bit_values_are_exact(site):
    live = site.new_live().subscribe(items=["LAB WIDE N", "LAB WIDE SIGNED", "LAB HK TEMP"])
    site.instrument.send(WIDE + HOT)
    wide, hot = live.receive(), live.receive()
    assert (wide["type"], wide["values"]["N"], wide["values"]["SIGNED"]) == ("items", 2**64 - 1, 1 - 2**63)
    own = {key: value for key, value in hot["values"].items() if not key.startswith(("PACKET_", "RECEIVED_"))}
    assert own == {"TEMP": 120, "TEMP__C": 60.0, "TEMP__F": "60.0 C", "TEMP__L": "RED_HIGH"}
    assert hot["values"]["RECEIVED_COUNT"] == 1


def test_limits_events_and_command_outcomes_come_to_those_who_ask(site):
    of_limits, of_commands = site.new_live().subscribe(limits=True), site.new_live().subscribe(commands=True)
    site.deliver(MILD + HOT, 2)
    site.api.call("cmd", "LAB HEAT with WATTS 20")
    assert "not in valid range" in site.redis.command("HEAT", {"WATTS": 101}, username="ada")
    changes = [of_limits.receive() for _ in range(3)]
    assert [(change["type"], change["item_name"], change["new_limits_state"]) for change in changes] == [
        ("limits", "TEMP", "GREEN"),
        ("limits", "MODE", "GREEN"),
        ("limits", "TEMP", "RED_HIGH"),
    ]
    assert changes[2]["old_limits_state"] == "GREEN"
    written, refused = of_commands.receive(), of_commands.receive()
    assert (written["type"], written["text"], written["outcome"]) == (
        "command",
        'cmd("LAB HEAT with WATTS 20")',
        "written",
    )
    assert (refused["id"], refused["user"], refused["outcome"]) == (written["id"] + 1, "ada", "refused")
    of_limits.subscribe()


def test_a_message_replaces_the_one_before_unless_it_is_wrong(site):
    live = site.new_live().subscribe(packets=["LAB HK"]).subscribe(packets=["LAB NUMBERED"])
    for wishes, reason in [
        ({"packets": ["LAB KH"]}, "does not exist"),
        ({"items": ["LAB HK TMEP"]}, "did you mean TEMP?"),
        ({"items": ["LAB HK"]}, "TARGET PACKET ITEM"),
        ({"packets": ["UNKNOWN UNKNOWN"]}, "no values"),
        ({"packets": "LAB HK"}, "must be a list"),
        ({"packet": ["LAB HK"]}, "'packet' is none of"),
        ({"limits": "yes"}, "true or false"),
        ({"interval": -1}, "0 to 3600"),
    ]:
        assert reason in live.ask(**wishes)["message"]
    for text in ("{", "[]"):
        live.socket.send(text)
        assert live.receive()["type"] == "error"
    site.api.call("inject_tlm", "LAB", "NUMBERED", {"N": 1}, stored=True)
    site.instrument.send(bytes.fromhex(HOT) + lab.numbered([2]))
    assert live.receive()["values"]["N"] == 2


def read_up_to(live, last):
    """Each packet is either sent or counted in the next that is."""
    messages, expected = [], 0
    while expected <= last:
        messages.append(message := live.receive())
        if message["type"] == "packet":
            assert message["values"]["N"] == expected + message["skipped"]
            expected = message["values"]["N"] + 1
    return messages


def test_an_interval_thins_the_packets_out_and_the_last_still_comes(site):
    live = site.new_live().subscribe(packets=["LAB NUMBERED"], interval=0.2)
    site.instrument.send(lab.numbered(range(1000)))
    assert len(read_up_to(live, 999)) < 1000


def test_a_slow_client_gets_the_latest_and_packets_do_not_crowd_out_its_events(site):
    slow = site.new_live(window=4096).subscribe(packets=["LAB NUMBERED"], limits=True)
    site.deliver(lab.numbered(range(10_000), padding=200) + bytes.fromhex(HOT), 10_001)
    messages = read_up_to(slow, 9999)
    assert len(messages) < 5000 and messages[-1]["skipped"] > 0
    assert [message["item_name"] for message in messages if message["type"] != "packet"] == ["TEMP", "MODE"]


def test_a_slow_client_is_told_how_many_events_it_missed(site):
    site.deliver(MILD)
    slow = site.new_live(window=4096).subscribe(limits=True, commands=True)
    site.deliver((HOT + MILD) * 5000, 10_000)
    site.api.call("cmd", "LAB HEAT")
    received = 0
    while (message := slow.receive())["type"] == "limits":
        received += 1
    assert message == {"type": "gap", "missed": 10_001 - received}
    site.api.call("cmd", "LAB HEAT")
    assert slow.receive()["type"] == "command"


def test_a_client_that_asks_and_never_reads_is_let_go(site):
    live = site.new_live(window=4096).subscribe(packets=["LAB NUMBERED"])
    site.deliver(lab.numbered(range(10_000), padding=200), 10_000)
    live.socket.sock.sendall(b"".join(websocket.ABNF.create_frame("{}", 1).format() for _ in range(200)))
    for _ in range(200):
        site.api.fetch("/healthz")
    assert "have not been read" in list(iter(live.receive, None))[-1]["message"]


def test_a_subscription_outlasts_reloads_and_other_clients(bench, site):
    leaver, live = (site.new_live().subscribe(packets=["LAB WIDE", "LAB NUMBERED"]) for _ in range(2))
    leaver.close()
    for definitions, packets, name in (
        (lab.DEFINITIONS, bytes.fromhex(WIDE) + lab.numbered([1]), "NUMBERED"),
        ("TELEMETRY LAB FIRST BIG_ENDIAN\n  ID_ITEM ID 8 8 UINT 99\n" + DEFINITIONS, WIDE, "WIDE"),
    ):
        bench.write_plugin(lab.interface(site.instrument.port), definitions)
        assert site.gateway.tool("reload").returncode == 0
        site.instrument.send(packets)
        assert live.receive()["packet_name"] == name
    assert site.gateway.stop() == 0


def test_a_long_message_is_read_and_one_over_the_limit_ends_the_connection(site):
    live = site.new_live().subscribe(items=["LAB HK TEMP"] * 60_000)
    with pytest.raises((ConnectionError, websocket.WebSocketConnectionClosedException)):
        live.socket.send(json.dumps({"items": ["LAB HK TEMP"] * 80_000}))
        assert live.receive() is None
        live.receive()
    site.new_live().subscribe()
