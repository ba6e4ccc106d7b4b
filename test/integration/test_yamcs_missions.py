"""operations.txt, and Yamcs projects from their import to their bytes on the wire."""

import binascii
import functools
import operator
import re
import socket
import struct
from pathlib import Path

import pytest
from harness import HOST, PATIENCE, groundgate
from offline import decode, left_out, refusal, write_files
from xtce import command, commands, compare, container, system, tag, telemetry, uint

ALIAS = tag("AliasSet", tag("Alias", nameSpace="ops", alias="Bus"))
CONSTRAINT = tag("TransmissionConstraintList", tag("TransmissionConstraint", compare("Volts", 1)))
HEADER = tag("FixedValueEntry", binaryValue="1805c0000000", sizeInBits=48)
MISSION = system(
    telemetry(
        container("Packet", "Id", "Count", "Length", abstract="true"),
        container("HK", "Seconds", "Fraction", "Volts", base="Packet", criteria=compare("Id", 0x805)),
        container("Beacon", "Id"),
        Id=uint(16),
        Count=uint(16),
        Length=uint(16),
        Seconds=uint(32),
        Fraction=uint(16),
        Volts=uint(),
    ).replace('"Volts_T">\n</Parameter>', f'"Volts_T">{ALIAS}</Parameter>'),
    commands(command("Set", HEADER, "Level"), command("Guarded", "Level", more=CONSTRAINT), Level=uint(16)),
    name="Sat",
)
HALF_PAST = 1577836800.5  # 2020-01-01, when GPS was 18 s ahead of UTC.


def with_crc(packet):
    return packet + struct.pack(">H", binascii.crc_hqx(packet, 0xFFFF))


def housekeeping(volts, trailer=0):
    return struct.pack(">HHHIHB", 0x805, 0xC000, 6 + trailer, 0x4B36A392, 0x8000, volts)


def mission(folder, operations, interfaces=""):
    files = {
        "plugin.txt": f"TARGET SAT SAT\n{interfaces}",
        "operations.txt": operations,
        "targets/SAT/cmd_tlm/sat.xml": MISSION,
    }
    return write_files(folder / "plugin", files)


def project(folder, links, loaders="- {type: xtce, spec: mdb/sat.xml}", more="", files=None):
    usual = {
        "etc/yamcs.yaml": "instances: [sat]",
        "etc/yamcs.sat.yaml": f"dataLinks:\n{links}\nmdb:\n{loaders}\n{more}",
        "mdb/sat.xml": MISSION,
    }
    write_files(folder / "project/src/main/yamcs", usual | (files or {}))
    return folder / "project"


def imported(source, *flags):
    done = groundgate("import", source, source.parent / "plugin", *flags)
    assert done.returncode == 0, done.stderr
    return source.parent / "plugin"


def link(name, kind, port=1, more=""):
    return f"- {{name: {name}, class: org.yamcs.tctm.{kind}DataLink, host: {HOST}, port: {port}, {more}}}\n"


@pytest.mark.parametrize(
    "arguments, packet",
    [
        ("item=/Sat/Seconds fraction=FRACTION fraction_unit=1/65536 epoch=GPS", housekeeping(0)),
        ("byte=6 code=CUC pfield=0x1E epoch=GPS", housekeeping(0)),
        ("byte=6 code=CUC epoch=2020-01-01", housekeeping(0)[:6] + bytes.fromhex("2e000000008000")),
        ("byte=6 code=CDS pfield=0x40", housekeeping(0)[:6] + struct.pack(">HIB", 22645, 500, 0)),
        ("byte=6 code=INT64 unit=0.001 order=LITTLE_ENDIAN", housekeeping(0)[:6] + struct.pack("<q", 1577836800500)),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_one_line_names_the_time_of_every_packet_under_a_container(tmp_path, arguments, packet):
    [values] = decode(mission(tmp_path, f"PACKET_TIME SAT Packet {arguments}"), packet)
    assert values["PACKET_TIMESECONDS"] == HALF_PAST


@pytest.mark.parametrize(
    "line, words",
    [
        ("XTCE_DIALECT STA YAMCS", "did you mean SAT"),
        ("XTCE_DIALECT SAT YAMKS", "did you mean YAMCS"),
        ("XTCE_FILE SAT absent.xml", "there is no file"),
        ("XTCE_FILE SAT ../../../../secret.xml", "outside the plugin"),
        ("PACKET_TIME SAT * item=ABSENT", "no packet of SAT has"),
        ("PACKET_TIME SAT * item=SECONDS epoc=GPS", "did you mean epoch"),
        ("PACKET_TIME SAT * epoch=GPS", "needs item= or byte="),
        ("PACKET_TIMES SAT", "unknown keyword"),
    ],
)
def test_a_mistake_in_operations_names_its_line(tmp_path, line, words):
    error = refusal("check", mission(tmp_path, f"# First.\n{line}"))
    assert "operations.txt:2: " in error and words in error


def test_each_link_reads_only_what_is_under_its_root(bench, redis):
    peers = {root: bench.new_instrument() for root in ("Packet", "Beacon")}
    blocks = [
        f"INTERFACE {root} tcpip_client_interface.rb {HOST} nil {peer.port} 10 nil LENGTH 32 16 7\n"
        f"OPTION ROOT_CONTAINER /Sat/{root}\nMAP_TLM_TARGET SAT\n"
        for root, peer in peers.items()
    ]
    bench.run(redis.url, plugin=mission(bench.folder, "", "".join(blocks)))
    peers["Beacon"].accept().send(housekeeping(1))
    assert redis.values("BEACON", 1, "SAT")[0]["ID"] == 0x805
    peers["Packet"].accept().send(housekeeping(2))
    assert redis.values("HK", 1, "SAT")[0]["VOLTS"] == 2
    assert "VOLTS" not in decode(bench.plugin, housekeeping(1), flags=("--root", "beacon"))[0]
    assert "SAT BEACON" in left_out(mission(bench.folder, "", blocks[0]))
    assert "plugin.txt:3: " in refusal("check", mission(bench.folder, "", blocks[0].replace("/Sat/", "/Other/")))


def test_the_plugin_in_the_manual_flies(bench, redis):
    manual = (Path(__file__).parents[2] / "docs/xtce.md").read_text()
    blocks = dict(re.findall(r"```\n# (\w+\.txt)\n(.*?)```", manual, re.S))
    folder = write_files(bench.plugin, blocks | {"targets/SAT/cmd_tlm/sat.xml": MISSION})
    down, up = bench.new_instrument(), bench.new_instrument()
    gateway = bench.run(redis.url, "--var", f"tm_port={down.port}", "--var", f"tc_port={up.port}", plugin=folder)
    down.accept().send(with_crc(housekeeping(7, trailer=2)))
    [values] = redis.values("HK", 1, "SAT")
    assert (values["VOLTS"], values["PACKET_TIMESECONDS"]) == (7, HALF_PAST)
    up.accept()
    redis.wait_for_link("TC_OUT", state="CONNECTED")
    assert "does not hold: SAT HK VOLTS is 7" in redis.command("GUARDED", {"LEVEL": 1}, "SAT")
    assert gateway.tool("cmd", "SAT /Sat/Set with Level 258").returncode == 0
    assert up.receive(10) == with_crc(bytes.fromhex("1805c00000030102"))
    assert re.search(r"VOLTS +7", gateway.tool("tlm", "SAT", "/Sat/HK", "bus").stdout)


def test_a_pus_project_runs_as_imported(bench, redis):
    down, up = bench.new_instrument(), bench.new_instrument()
    crc = "errorDetection: {type: CRC-16-CCIIT}"
    time = "pktTimeOffset: 6, timeEncoding: {type: CUC, epoch: GPS, implicitPField: 0x1e}"
    reading = (
        f"packetPreprocessorClassName: org.yamcs.pus.PusPacketPreprocessor, packetPreprocessorArgs: {{{crc}, {time}}}"
    )
    writing = (
        f"commandPostprocessorClassName: org.yamcs.pus.PusCommandPostprocessor, commandPostprocessorArgs: {{{crc}}}"
    )
    bench.run(
        redis.url,
        plugin=imported(
            project(bench.folder, link("tm", "TcpTm", down.port, reading) + link("tc", "TcpTc", up.port, writing))
        ),
    )
    down.accept().send(with_crc(housekeeping(7, trailer=2)))
    [values] = redis.values("HK", 1, "SAT")
    assert (values["VOLTS"], values["PACKET_TIMESECONDS"]) == (7, HALF_PAST)
    up.accept()
    redis.wait_for_link("TC", state="CONNECTED")
    for count in (0, 1):
        assert redis.command("SET", {"LEVEL": 258}, "SAT") == "SUCCESS"
        assert up.receive(10) == with_crc(bytes([0x18, 5, 0xC0, count, 0, 3, 1, 2]))


def test_a_datagram_loses_its_initial_bytes_and_other_options_are_listed(tmp_path):
    plugin = imported(project(tmp_path, link("tm", "UdpTm", more="initialBytesToStrip: 2, invalidPackets: DIVERT")))
    assert groundgate("deframe", "--plugin", plugin, "--target", "SAT", stdin=b"\1\2\3").stdout == "03\n"
    assert "the option invalidPackets of tm" in left_out(plugin)


def test_a_cfs_postprocessor_fills_the_length_and_the_checksum(tmp_path):
    writing = "commandPostprocessorClassName: org.yamcs.tctm.cfs.CfsCommandPostprocessor"
    plugin = imported(project(tmp_path, link("tc", "UdpTc", more=writing)))
    frame = groundgate("frame", "--plugin", plugin, "--target", "SAT", stdin="1805c0000000010003").stdout.encode(
        "latin-1"
    )
    assert frame[4:7] == b"\0\2\1" and functools.reduce(operator.xor, frame) == 0xFF


@pytest.mark.parametrize(
    "first, second, more",
    [
        ("commandPostprocessorClassName: com.example.Signer", "enabledAtStartup: false", ""),
        ("commandPostprocessorArgs: {errorDetection: {type: ISO-16}}", "enabledAtStartup: false", ""),
        ("stream: b", "stream: a, enabledAtStartup: false", "streamConfig: {tc: [a, b]}"),
        ("stream: a", "stream: b", "streamConfig: {tc: [{name: a, tcPatterns: [/Sat/A.*]}, b]}"),
    ],
    ids=["own class", "other check word", "second stream", "patterns"],
)
def test_commands_wait_for_a_person_where_yamcs_would_send_them_otherwise(bench, redis, first, second, more):
    peer = bench.new_instrument()
    plugin = imported(
        project(
            bench.folder,
            link("one", "TcpTc", peer.port, first) + link("two", "TcpTc", bench.new_port(), second),
            more=more,
        )
    )
    assert "commanding on one" in left_out(plugin)
    bench.run(redis.url, plugin=plugin)
    redis.wait_for_link("ONE", state="CONNECTED")
    assert redis.command("SET", {"LEVEL": 1}, "SAT") != "SUCCESS"


def test_loaders_nest_and_what_is_not_carried_over_is_listed(tmp_path):
    pack = system(telemetry(container("Cells", "V"), V=uint()), name="Pack")
    loaders = """
- type: xtce
  args: {file: mdb/sat.xml}
  subLoaders:
    - {type: emptyNode, spec: One, subLoaders: &pack [{type: xtce, spec: "mdb/pack[1].xml"}]}
    - {type: emptyNode, spec: Two, subLoaders: *pack}
- {type: xtce, args: {fileset: "${extras:mdb}/extra-*.xml"}}
- {type: xtce, spec: "${env.NO_SUCH_FOLDER}/part.xml"}
- {type: sheet, spec: mdb/old.xls}
"""
    files = {"mdb/pack[1].xml": pack, "mdb/extra-a.xml": pack.replace("Pack", "Extra").replace("Cells", "Spare")}
    frames = "- {name: radio, class: org.yamcs.tctm.ccsds.UdpTmFrameLink, port: 1}\n"
    services = "services: [{class: org.yamcs.archive.XtceTmRecorder}, {class: org.yamcs.cfdp.CfdpService}]"
    plugin = imported(project(tmp_path, frames, loaders, services, files))
    assert [decode(plugin, "05", flags=("--root", root))[0]["V"] for root in ("/Sat/Two/Pack/Cells", "Spare")] == [5, 5]
    assert {what: part["kind"] for what, part in left_out(plugin).items() if "operations" in part["where"]} == {
        "radio": "link",
        "org.yamcs.cfdp.CfdpService": "action",
        "${env.NO_SUCH_FOLDER}/part.xml": "other",
        "mdb/old.xls": "other",
    }


def test_an_instance_is_chosen_among_several(tmp_path):
    source = project(
        tmp_path,
        "",
        files={
            "etc/yamcs.yaml": "instances: [sat, spare]",
            "etc/yamcs.spare.yaml": "mdb: shared",
            "etc/mdb.yaml": "shared: [{type: xtce, spec: mdb/sat.xml}]",
        },
    )
    assert "--instance: sat, spare" in refusal("import", source, tmp_path / "plugin")
    assert not (tmp_path / "plugin").exists()
    assert "TARGET SPARE" in (imported(source, "--instance", "spare") / "plugin.txt").read_text()


@pytest.mark.parametrize(
    "links, words",
    [
        ("- {name: [", "not YAML"),
        (link("tm", "UdpTm", "many"), "port must be a number"),
        ("- {name: tm, class: org.yamcs.tctm.UdpTmDataLink}", "port is missing"),
    ],
)
def test_a_mistake_in_the_project_names_its_line(tmp_path, links, words):
    error = refusal("import", project(tmp_path, links), tmp_path / "plugin")
    assert re.search(r"yamcs\.sat\.yaml:\d+: ", error) and words in error


def test_a_projects_text_stays_text_in_the_plugin(tmp_path):
    name = r""" "a <%= 1 / 0 %> \"b\" 'c'\nXTCE_DIALECT SAT COSMOS" """
    [what] = [
        what
        for what, part in left_out(imported(project(tmp_path, f"- {{name: {name}, class: Own}}"))).items()
        if part["kind"] == "link"
    ]
    assert what.startswith("a <%= 1 / 0 %> ") and what.endswith("COSMOS")


FRAME_LINKS = """
- {name: up, class: org.yamcs.tctm.ccsds.UdpTcFrameLink, host: 127.0.0.1, port: %d, spacecraftId: 0xAB,
   maxFrameLength: 1024, cltuEncoding: BCH, randomizeCltu: true, virtualChannels: [
     {vcId: 3, stream: other},
     {vcId: 2, stream: tc, mapId: 1, useCop1: true, clcwStream: clcw, initialClcwWait: 60, cop1T1: 900}]}
- {name: down, class: org.yamcs.tctm.ccsds.UdpTmFrameLink, port: %d, frameType: AOS, spacecraftId: 0xAB,
   frameLength: 40, frameHeaderErrorControlPresent: true, errorDetection: CRC16, clcwStream: clcw,
   rawFrameDecoder: {codec: RS, interleavingDepth: 2, derandomize: true}, virtualChannels: [
     {vcId: 0, ocfPresent: true, service: PACKET, stream: tm, packetPreprocessorClassName: %s},
     {vcId: 1, ocfPresent: false, service: PACKET, stream: tm_dump, packetPreprocessorClassName: %s},
     {vcId: 4, ocfPresent: false, service: PACKET, stream: tm, encryptionSpis: [1]},
     {vcId: 63, ocfPresent: false, service: IDLE}]}
- {name: ldpc, class: org.yamcs.tctm.ccsds.UdpTcFrameLink, port: 1, spacecraftId: 1, maxFrameLength: 99,
   cltuEncoding: LDPC64, virtualChannels: [{vcId: 0, stream: tc}]}
"""


def test_frame_links_are_carried_over_with_their_channels_and_cop1(bench, redis):
    modem = bench.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    modem.bind((HOST, 0))
    modem.settimeout(PATIENCE)
    port = bench.new_port()
    links = FRAME_LINKS % (modem.getsockname()[1], port, *["org.yamcs.tctm.GenericPacketPreprocessor"] * 2)
    plugin = imported(project(bench.folder, links, more="streamConfig: {tm: [tm, tm_dump], tc: [tc, other]}"))
    assert {what for what, part in left_out(plugin).items() if "operations" in part["where"]} == {
        "virtual channel 3 of up",
        "virtual channel 4 of down",
        "ldpc",
    }
    gateway = bench.run(redis.url, plugin=plugin)
    redis.wait_for_link("DOWN", state="CONNECTED")
    cadu = "CADU frame=40 marker=nil interleave=2 basis=conventional"
    for channel in ("vc=4", "vc=0 ocf=TRUE", "vc=1"):
        layers = ("--protocol", cadu, "--protocol", f"AOS_FRAMES length=40 scid=171 fhec=TRUE fecf=TRUE {channel}")
        modem.sendto(groundgate("frame", *layers, stdin=housekeeping(7).hex()).stdout.encode("latin-1"), (HOST, port))
    entries = redis.read("DEFAULT__TELEMETRY__{SAT}__HK", 2)
    assert [(own["buffer"], own["stored"]) for own in entries] == [
        (housekeeping(7), "false"),
        (housekeeping(7), "true"),
    ]

    for directive in ("terminate", "set-vs 9", "initiate-unchecked"):
        assert gateway.tool("link", "cop1", "UP", *directive.split()).returncode == 0
    assert gateway.tool("cmd", "SAT SET with LEVEL 3").returncode == 0
    frame = groundgate("deframe", "--protocol", "CLTU randomize=TRUE", stdin=modem.recv(999)).stdout.strip()
    assert frame == with_crc(bytes.fromhex("00ab080f09 c1 1805c0000000 0003")).hex()
