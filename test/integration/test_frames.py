"""Frames into packets on the executable. The captures and the peers' vectors are not part of this repository."""

import collections
import hashlib
import json
import random
import socket
import urllib.request

import lab
import pytest
from api_client import port_of
from harness import HOST, ROOT, groundgate, strict_json
from space_link import DOWN, tm_frame

FRAMES = ROOT.parent / "shared/corpus/frames"
needs_captures = pytest.mark.skipif(not FRAMES.exists(), reason="the captures are not beside the repository")
SNPP = ["CADU frame=892 interleave=4", "AOS_FRAMES length=892 scid=157"]
CAPTURES = {
    "snpp-cadu/cadus.bin": SNPP,
    "snpp-cadu/cadus-2vc.bin": SNPP,
    "europa-clipper-aos/frames.bin": ["AOS_FRAMES length=1113 scid=159"],
    "stereo-a-tm/frames.bin": ["TM_FRAMES length=1115 scid=234 fecf=TRUE"],
    "tianwen2-aos/frames.bin": ["AOS_FRAMES length=892 scid=237 insert=8"],
}
ANY_PACKET = "TELEMETRY LAB ANY BIG_ENDIAN\n  APPEND_ITEM ALL 0 BLOCK\n"


def through(tool, protocols, data, *flags):
    done = groundgate(tool, *[f"--protocol={line}" for line in protocols], *flags, stdin=data)
    assert done.returncode == 0, done.stderr
    return done.stdout


def deframed(protocols, data):
    return [strict_json(line) for line in through("deframe", protocols, data, "--json").splitlines()]


def framed(protocols, digits):
    return through("frame", protocols, digits).encode("latin-1").hex()


def expected_of(name):
    return json.loads((FRAMES / name).with_name("expected.json").read_text())


def digest(packets):
    return hashlib.sha256(b"".join(packets)).hexdigest()


def assert_as_expected(name, packets, extras, frames):
    wanted = next(own for own in expected_of(name)["expected"] if name.endswith("/" + own["file"]))
    assert (len(packets), digest(packets)) == (wanted["packets"], wanted["packets_sha256"])
    by_channel = collections.defaultdict(list)
    for packet, extra in zip(packets, extras):
        by_channel[str(extra["vc"])].append(packet)
    assert {vc: digest(own) for vc, own in by_channel.items()} == wanted["packets_sha256_per_vc"]
    for ours, theirs in {
        "frames": "frames",
        "idle_frames": "idle_frames",
        "gaps": "count_gaps",
        "missing": "missing_frames",
    }.items():
        assert {str(own["vc"]): own[ours] for own in frames["channels"] if own[ours]} == wanted[f"{theirs}_per_vc"]
    faults = {fault: count for fault, count in frames["bad_frames"].items() if count}
    assert faults == {fault: len(places) for fault, places in wanted["rejected_frame_indexes"].items()}
    assert frames["corrected_symbols"] == wanted.get("rs_symbols_corrected", 0)
    assert frames["clcws"] == sum(wanted.get("ocf_counts", {}).values())


def send_in_pieces(modem, data):
    cuts = random.Random(1)
    while data:
        size = cuts.choice([1, 2, 7, 300, 1021, 5000])
        modem.send(data[:size])
        data = data[size:]


def connect_any(bench, redis, protocols):
    lines = "".join(f"PROTOCOL READ {line}\n" for line in protocols)
    return bench.connect(redis, definitions=ANY_PACKET, protocol="", more=lines)


@needs_captures
@pytest.mark.parametrize("name", CAPTURES)
def test_a_capture_gives_its_packets_and_counts_by_deframe_and_over_tcp(bench, redis, name):
    data = (FRAMES / name).read_bytes()
    lines = deframed(CAPTURES[name], data)
    counts = strict_json(through("deframe", CAPTURES[name], data, "--counts"))
    assert_as_expected(
        name, [bytes.fromhex(line["hex"]) for line in lines], [line["extra"] for line in lines], counts["frames"]
    )

    gateway, modem = connect_any(bench, redis, CAPTURES[name])
    send_in_pieces(modem, data)
    entries = redis.read("DEFAULT__TELEMETRY__{LAB}__ANY", len(lines))
    link = gateway.wait_for_status(lambda it: it["links"][0]["bytes_in"] == len(data))["links"][0]
    assert_as_expected(
        name, [own["buffer"] for own in entries], [json.loads(own["extra"]) for own in entries], link["frames"]
    )


@needs_captures
def test_real_cadus_are_read_at_any_bit_inverted_and_with_errors_and_are_written_back_the_same():
    data = (FRAMES / "snpp-cadu/cadus.bin").read_bytes()
    frames = through("deframe", SNPP[:1], data)
    assert digest([bytes.fromhex(frames)]) == expected_of("snpp-cadu/x")["expected"][0]["frames_sha256"]
    assert framed(SNPP[:1], frames) == data.hex()
    spoiled = bytes(byte ^ (0x5A if 500 <= place % 1024 < 564 else 0) for place, byte in enumerate(data))
    moved = (~(int.from_bytes(spoiled, "big") << 5)).to_bytes(len(data) + 2, "big", signed=True)
    assert deframed(SNPP, moved) == deframed(SNPP, data)
    assert strict_json(through("deframe", SNPP, moved, "--counts"))["frames"]["corrected_symbols"] == 65 * 64


@needs_captures
def test_real_ax25_frames_give_their_senders_and_contents(bench, redis):
    data = (FRAMES / "amateur-ax25-csp/ax25.kiss").read_bytes()
    frames = expected_of("amateur-ax25-csp/x")["ax25"]["frames"]
    assert [digest([bytes.fromhex(line["hex"])]) for line in deframed(["KISS"], data)] == [
        own["frame_sha256"] for own in frames
    ]
    wanted = [(own["source"], own["destination"], own["via"], own["info_sha256"]) for own in frames if own["ax25"]]
    gateway, modem = connect_any(bench, redis, ["KISS", "AX25"])
    send_in_pieces(modem, data)
    live = [
        (json.loads(own["extra"]), own["buffer"]) for own in redis.read("DEFAULT__TELEMETRY__{LAB}__ANY", len(wanted))
    ]
    for found in (live, [(line["extra"], bytes.fromhex(line["hex"])) for line in deframed(["KISS", "AX25"], data)]):
        assert [
            (own["source"], own["destination"], own.get("via", []), digest([info])) for own, info in found
        ] == wanted
    assert gateway.link()["discarded"]["bad_frame"]["times"] == 1


@needs_captures
def test_real_csp_packets_give_their_headers_and_pass_their_crcs(bench, redis):
    packets = {
        own["name"]: own["hex"] for own in json.loads((FRAMES / "amateur-ax25-csp/csp-packets.json").read_text())
    }
    for wanted in expected_of("amateur-ax25-csp/x")["csp"]["packets"]:
        has_crc = wanted["trailing_crc32c_covers"] is not None
        csp = (
            f"CSP order={wanted['header_byte_order']}_endian crc={'flag' if has_crc == wanted['crc_flag'] else has_crc}"
        )
        (line,) = deframed(["KISS", csp], bytes.fromhex(framed(["KISS"], packets[wanted["name"]])))
        assert line["hex"] == packets[wanted["name"]][8 : -8 if has_crc else None]
        for field in ("priority", "source", "destination", "source_port", "destination_port"):
            assert line["extra"][f"csp_{field}"] == wanted[field], wanted["name"]
    beacons = [digits for name, digits in packets.items() if name.startswith("Catsat")]
    _, modem = connect_any(bench, redis, ["KISS", "CSP"])
    send_in_pieces(modem, bytes.fromhex(framed(["KISS"], "\n".join(beacons))))
    entries = redis.read("DEFAULT__TELEMETRY__{LAB}__ANY", len(beacons))
    assert [own["buffer"].hex() for own in entries] == [digits[8:-8] for digits in beacons]


@needs_captures
def test_the_peers_cltus_and_uslp_frames_match():
    vectors = expected_of("peer-vectors/x")
    for vector in vectors["tc"]["frames"]:
        for key, cltu in (("cltu", "CLTU"), ("cltu_randomised", "CLTU randomize=TRUE")):
            assert framed([cltu], vector["frame"]) == vector[key]
            assert through("deframe", [cltu], bytes.fromhex(vector[key])).split() == [vector["frame"]]
    found = [
        [
            line["hex"]
            for line in deframed(
                [f"USLP_FRAMES length=99 scid=4660 fecf=TRUE insert={own['insert_zone']}"], bytes.fromhex(own["frame"])
            )
        ]
        for own in vectors["uslp"]["frames"]
    ]
    assert found == [["0801c0000000aa"] * count for count in (1, 2, 1, 0)]


def test_a_pass_is_recorded_as_it_came_and_can_be_decoded_and_ingested(bench, redis):
    lines = f"PROTOCOL READ_WRITE CADU frame=32\n{DOWN} strip=TRUE stored=1 ignore=2\nLOG_STREAM"
    gateway, modem = bench.connect(redis, "--http", f"{HOST}:0", protocol="", more=lines)
    frames = [
        tm_frame(count, lab.numbered([number]), vc=vc)
        for count, number, vc in ((0, 1, 0), (3, 2, 0), (0, 3, 1), (0, 4, 2))
    ]
    cadus = bytearray.fromhex(framed(["CADU frame=32"], "\n".join(frame.hex() for frame in frames)))
    cadus[10] ^= 1
    modem.send(cadus)
    entries = redis.read(lab.RAW, 3)
    assert [(json.loads(own["extra"]), own["stored"]) for own in entries[1:]] == [
        ({"vc": 0, "frame_count": 3}, "false"),
        ({"vc": 1, "frame_count": 0}, "true"),
    ]
    assert redis.command("PING", {"N": 1}) == "SUCCESS" and modem.receive(6) == b"\0\1\0\0\0\1"
    shown = gateway.tool("status").stdout
    assert "4 good, 1 symbols corrected" in shown and "2 frames; 2 packets; 1 gaps, 2 frames missing" in shown
    metrics = urllib.request.urlopen(f"http://{HOST}:{port_of(gateway)}/metrics").read().decode().splitlines()
    assert 'groundgate_channel_missing_frames_total{link="LAB_INT",vc="0"} 2' in metrics
    assert 'groundgate_link_corrected_symbols_total{link="LAB_INT"} 1' in metrics

    (recording,) = gateway.data.glob("**/*-read.bin")
    assert recording.read_bytes() == cadus
    decoded = map(strict_json, groundgate("decode", bench.plugin, recording, "--target", "LAB").stdout.splitlines())
    assert [(own["values"]["N"], own["extra"]["vc"]) for own in decoded] == [(1, 0), (2, 0), (3, 1)]
    gateway.stop()
    other = bench.run(redis.url, data="other")
    other.wait_for("LAB_INT: connected")
    recording.write_bytes(bytes(3000) + cadus + cadus[:4] + bytes(range(64)) + cadus[:50])
    done = groundgate("ingest", recording, "--target", "LAB", "--data-dir", other.data, "--json")
    assert done.returncode == 0 and strict_json(done.stdout)["added"] == 3
    assert [own["extra"] for own in other.exported()] == [json.loads(own["extra"]) for own in entries]


def test_a_datagram_of_the_wrong_size_costs_only_itself(bench, redis):
    port = bench.new_port()
    gateway = bench.start(redis, lab.block(f"udp_interface.rb 127.0.0.1 nil {port}", more=f"{DOWN} strip=TRUE"))
    with socket.socket(type=socket.SOCK_DGRAM) as modem:
        for datagram in (tm_frame(0, lab.numbered([1]))[:-1], tm_frame(1, lab.numbered([2]))):
            modem.sendto(datagram, (HOST, port))
    assert lab.numbers_in(redis, 1) == [2] and gateway.link()["frames"]["bad_frames"]["length"] == 1


def test_ax25_goes_both_ways_over_a_serial_port(bench, redis):
    tnc = bench.new_serial_device()
    layers = "PROTOCOL READ_WRITE KISS\nPROTOCOL READ_WRITE AX25 remote=RS8S local=ALL"
    bench.start(redis, lab.block(f"serial_interface.rb {tnc.path} {tnc.path} 9600 NONE 1 10 nil", more=layers))
    tnc.send(bytes.fromhex("c000 829898404040e0 a4a670a6404061 03f0 0602000000dbdc c0"))
    assert lab.numbers_in(redis, 1) == [0xC0]
    assert redis.command("PING", {"N": 0xDB}) == "SUCCESS"
    assert tnc.receive(26) == bytes.fromhex("c000 a4a670a64040e0 82989840404061 03f0 0001000000dbdd c0")


PASS_THROUGH = """
from openc3.interfaces.protocols.protocol import Protocol
class {}Protocol(Protocol):
    def read_data(self, data, extra=None):
        return (data[1:], extra) if data else super().read_data(data, extra)
"""


def test_a_plugins_own_class_runs_between_layers_and_keeps_its_name(bench, redis):
    modem = bench.new_instrument()
    layers = f"PROTOCOL READ_WRITE KISS\nPROTOCOL READ csp_protocol.py\n{DOWN} strip=TRUE"
    bench.write_plugin(lab.interface(modem.port, "", more=layers))
    (bench.plugin / "lib").mkdir()
    (bench.plugin / "lib/csp_protocol.py").write_text(PASS_THROUGH.format("Csp"))
    gateway = bench.run(redis.url, "--allow-plugin-code")
    gateway.wait_for("LAB_INT: connected")
    modem.accept().send(framed(["KISS"], "99" + tm_frame(4, lab.numbered([1])).hex()))
    assert json.loads(redis.read(lab.RAW, 1)[0]["extra"]) == {"kiss_port": 0, "vc": 0, "frame_count": 4}
    assert gateway.link()["frames"]["channels"][0]["frames"] == 1
    assert redis.command("PING", {"N": 1}) == "SUCCESS" and modem.receive(9).hex() == "c000000100000001c0"


def test_lengths_that_disagree_and_a_router_that_would_obey_twice_are_refused(bench):
    for links, message in (
        (lab.interface(1, "CADU frame=223", more=DOWN), "plugin.txt:5: length= is 32, but CADU has frame=223"),
        (lab.interface(1, "TC_FRAMES scid=1").replace("INTERFACE", "ROUTER"), "a router cannot read TC frames"),
    ):
        assert message in groundgate("check", bench.write_plugin(links)).stderr
