"""What real plugins have that a small one does not, and how `check` tells what of them will run."""

import io
import struct
import tarfile

import lab
import pytest
from harness import HOST, groundgate
from offline import COMMAND, PACKET, decode, encode, generic, left_out, plugin, refusal, warnings, write_files

PART = """{0} LAB PART BIG_ENDIAN
  VIRTUAL
  ACCESSOR {1}Accessor
  {2}
    KEY $.a
"""


def test_a_json_structure_lies_within_a_binary_command(tmp_path):
    part = PART.format("COMMAND", "Json", """TEMPLATE '{"a":5,"z":"k"}'\nAPPEND_PARAMETER A 8 UINT 0 9 1""")
    outer = "APPEND_PARAMETER N 8 UINT 0 255 0\nAPPEND_STRUCTURE J 0 CMD LAB PART\n"
    outer += "VARIABLE_BIT_SIZE N\nAPPEND_PARAMETER T 8 UINT 0 9 9"
    folder = plugin(tmp_path, part + COMMAND + outer)
    assert encode(folder) == b'\x0f{"a":5,"z":"k"}\x09'
    assert encode(folder, "J.A 7") == b'\x0f{"a":7,"z":"k"}\x09'
    assert "valid range" in refusal("encode", folder, "LAB SET with J.A 10")


@pytest.mark.parametrize("accessor, document", [("Json", b'{"a": 300}'), ("Cbor", bytes.fromhex("a1616119012c"))])
def test_a_document_lies_within_binary_telemetry(tmp_path, accessor, document):
    part = PART.format("TELEMETRY", accessor, "APPEND_ITEM A 16 UINT")
    folder = plugin(
        tmp_path, part + PACKET + "APPEND_ID_ITEM H 8 UINT 1\nAPPEND_STRUCTURE J -8 TLM LAB PART\nITEM T -8 8 UINT"
    )
    whole, broken = decode(folder, b"\1" + document + b"\2", b"\1" + document[:-1] + b"\2")
    assert [(values["H"], values["J.A"], values["T"]) for values in (whole, broken)] == [(1, 300, 2), (1, None, 2)]
    assert warnings(folder) == []


def test_a_structure_that_cannot_be_followed_costs_only_its_packet(tmp_path):
    part = PART.format("TELEMETRY", "Json", "APPEND_ITEM A 16 UINT")
    nested = (
        "TELEMETRY LAB NESTED BIG_ENDIAN\nACCESSOR JsonAccessor\nAPPEND_STRUCTURE J 0 TLM LAB PART\nSELECT_ITEM J.A\n"
    )
    folder = plugin(tmp_path, part + nested + PACKET + "APPEND_ID_ITEM V 8 UINT 5")
    assert decode(folder, "05")[0]["V"] == 5 and list(left_out(folder)) == ["LAB NESTED"]


def test_integers_may_have_more_than_64_bits(tmp_path):
    items = "APPEND_ID_ITEM ID 72 UINT 0x010000000000000002\nAPPEND_ITEM S 96 INT\n"
    items += "APPEND_ITEM KEY 256 UINT\nAPPEND_ITEM B 8 UINT\n"
    folder = plugin(
        tmp_path,
        PACKET
        + items
        + COMMAND
        + 'APPEND_PARAMETER W 72 UINT MIN MAX 1 "" LITTLE_ENDIAN\nAPPEND_PARAMETER K 256 UINT MIN MAX 0',
    )
    [values] = decode(folder, "010000000000000002" + "ff" * 11 + "fe" + "ab" * 32 + "07")
    assert (values["ID"], values["S"], values["KEY"].lower(), values["B"]) == (2**64 + 2, -2, "0x" + "ab" * 32, 7)
    assert encode(folder, f"W {2**70}, K 0x{'ab' * 32}") == (2**70).to_bytes(9, "little") + b"\xab" * 32
    assert "K" in refusal("encode", folder, f"LAB SET with K {2**200 + 1}")
    assert "W" in refusal("encode", folder, f"LAB SET with W {2**72}", "--no-range-check")


def test_a_reply_may_be_named_by_a_parameter(bench, redis):
    reply = "TELEMETRY LAB CH{0} BIG_ENDIAN\nAPPEND_ITEM V 32 FLOAT\n"
    query = """APPEND_PARAMETER CH 8 UINT 1 3 1
APPEND_PARAMETER CMD_TEMPLATE 128 STRING "V? <CH>"
APPEND_PARAMETER RSP_TEMPLATE 128 STRING "<V>"
APPEND_PARAMETER RSP_PACKET 128 STRING "CH<CH>"
"""
    peer = bench.new_instrument()
    link = lab.block(f"tcpip_client_interface.rb {HOST} {peer.port} {peer.port} 10 nil TEMPLATE 0x0A 0x0A")
    bench.start(redis, link, definitions=reply.format(1) + reply.format(2) + COMMAND + query)
    request = redis.request("SET", {"CH": 2})
    assert peer.accept().receive(5) == b"V? 2\n"
    peer.send(b"1.5\n")
    assert (redis.result_of(request), redis.values("CH2", 1)[0]["V"]) == ("SUCCESS", 1.5)
    assert "CH3, is not defined" in redis.command("SET", {"CH": 3})


def test_a_template_reads_a_list_with_commas(tmp_path):
    folder = plugin(tmp_path, PACKET + 'ACCESSOR TemplateAccessor\nTEMPLATE "<A>"\nAPPEND_ARRAY_ITEM A 32 FLOAT 0')
    assert decode(folder, b"1.0,2.5")[0]["A"] == [1, 2.5]


def test_a_constant_comes_from_another_target_unless_this_one_has_its_own(tmp_path):
    site = "module Site\n  SIZES = [{}]\nend\n"
    text = "TELEMETRY <%= target_name %> HK BIG_ENDIAN\nAPPEND_ITEM V <%= Site::SIZES[0] %> UINT\nALLOW_SHORT"
    files = {"plugin.txt": "TARGET A A\nTARGET B B\nTARGET C C"} | {
        f"targets/{name}/cmd_tlm/a.txt": text for name in "ABC"
    }
    for name, bits in (("A", 16), ("C", 8)):
        files |= {f"targets/{name}/target.txt": "REQUIRE site.rb", f"targets/{name}/lib/site.rb": site.format(bits)}
    folder = write_files(tmp_path, files)
    assert [decode(folder, "0102", flags=("--target", name))[0]["V"] for name in "ABC"] == [258, 258, 1]


@pytest.mark.parametrize(
    "language, code",
    [("python", "len(packet.given_values.get('S', ''))"), ("ruby", "packet.given_values.fetch('S', '').length")],
)
def test_a_write_conversion_sees_the_given_values(tmp_path, language, code):
    definitions = (
        COMMAND + "APPEND_PARAMETER N 8 UINT 0 255 0\n" + generic(code, "WRITE") + 'APPEND_PARAMETER S 0 STRING "z"'
    )
    folder = plugin(tmp_path, definitions, language=language)
    assert (encode(folder, "S 'abc'"), encode(folder)) == (b"\3abc", b"\0z")


def test_pythons_text_methods_and_slices_give_what_python_does(tmp_path):
    value = " ok,2.5,Ab "
    codes = [
        "float(value.split(',')[1])",
        "value.strip().upper()",
        "value.lower()[1:3]",
        "value[-3:]",
        "value.split()[0]",
        "value.replace(',', ';')",
        "value.find('2')",
        "value.lstrip().startswith('ok')",
        "'-'.join(value.split(',', 1))",
        "value.rstrip(' b')",
    ]
    items = "".join(f"ITEM V{index} 0 0 STRING\n" + generic(code) for index, code in enumerate(codes))
    [values] = decode(plugin(tmp_path, PACKET + items, language="python"), value.encode())
    assert [values[f"V{index}__C"] for index in range(len(codes))] == [eval(code, {"value": value}) for code in codes]


def test_a_time_from_a_float_is_to_the_microsecond(tmp_path):
    definitions = (
        PACKET + "APPEND_ITEM S 64 FLOAT\nITEM PACKET_TIME 0 0 DERIVED\n" + generic("Time.at(packet.read('S'))")
    )
    assert (
        decode(plugin(tmp_path, definitions), struct.pack(">d", 1700000000.1))[0]["PACKET_TIMESECONDS"] == 1700000000.1
    )


def test_a_jsonpath_that_cannot_run_costs_only_its_item(tmp_path):
    items = """APPEND_ITEM A 8 UINT\nKEY $.log[-1]\nAPPEND_ITEM B 8 UINT\nKEY "$.log[?match(@, 'a')]" """
    folder = plugin(tmp_path, PACKET + "ACCESSOR JsonAccessor\n" + items)
    [values] = decode(folder, b'{"log": [3, 4]}')
    assert (values["A"], values["B"]) == (4, None)
    assert left_out(folder)["LAB HK B"]["where"].endswith("lab.txt:6")


def test_a_filter_that_loses_its_value_hides_no_hazard(tmp_path):
    definitions = """ACCESSOR JsonAccessor
TEMPLATE '{"r": [{"id": "a", "v": 2}], "all": [1, 2]}'
APPEND_PARAMETER V 8 UINT 0 9 2
  KEY "$.r[?@.id == 'a'].v"
  STATE SAFE 2
  STATE FIRE 9 HAZARDOUS
APPEND_PARAMETER ID 0 STRING a
  KEY $.r[0].id
APPEND_PARAMETER ANY 8 UINT 0 9 1
  KEY $.all[*]
"""
    folder = plugin(tmp_path, COMMAND + definitions)
    hazards = [
        "hazardous" in groundgate("encode", folder, f"LAB SET with {text}").stderr
        for text in ("V SAFE", "V FIRE", "V FIRE, ID b")
    ]
    assert hazards == [False, True, True]
    assert "matches 2" in left_out(folder)["LAB SET ANY"]["why"]


def tar_of(files, mode="w"):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def gem(folder, definitions, more=None):
    files = {"plugin.txt": b"TARGET LAB LAB", "targets/LAB/cmd_tlm/lab.txt": definitions.encode()} | (more or {})
    (folder / "lab.gem").write_bytes(tar_of({"metadata.gz": b"", "data.tar.gz": tar_of(files, "w:gz")}))
    return folder / "lab.gem"


def test_a_gem_is_a_plugin(tmp_path):
    assert decode(gem(tmp_path, PACKET + "APPEND_ITEM V 8 UINT"), "05")[0]["V"] == 5
    assert groundgate("import", tmp_path / "lab.gem", tmp_path / "plain").returncode == 0
    assert refusal("check", gem(tmp_path, PACKET + "APEND_ITEM")).startswith("lab.gem/targets/LAB/cmd_tlm/lab.txt:2: ")
    assert "outside the plugin" in refusal("check", gem(tmp_path, PACKET, {"a/../../b": b""}))
    (tmp_path / "lab.gem").write_bytes((tmp_path / "lab.gem").read_bytes()[:1100])
    assert "not a whole gem" in refusal("check", tmp_path / "lab.gem")
    assert "unpack it" in refusal("check", (tmp_path / "lab.gem").rename(tmp_path / "lab.zip"))


def test_check_names_everything_that_will_not_run(tmp_path):
    definitions = (
        PACKET
        + "APPEND_ID_ITEM ID 8 UINT 1\nAPPEND_ITEM V 8 UINT\nREAD_CONVERSION absent.rb\nLIMITS_RESPONSE safe.rb\n"
        + "".join(f"TELEMETRY LAB {name} BIG_ENDIAN\nAPPEND_ID_ITEM ID 8 UINT 2\n" for name in ("HIDDEN", "SEEN"))
        + "".join(f"COMMAND LAB C{number} BIG_ENDIAN\nVALIDATOR check.rb\n" for number in range(30))
    )
    files = {
        "plugin.txt": "TARGET LAB LAB\nINTERFACE SIM own_interface.rb\nMAP_TARGET LAB\nMICROSERVICE LAB poller",
        "operations.txt.txt": "",
        "targets/LAB/screens/main.txt": "",
        "targets/LAB/cmd_tlm/more.csv": "",
    }
    folder = plugin(tmp_path, definitions, files)
    parts = left_out(folder)
    assert {what: part["kind"] for what, part in parts.items()} == {
        f"LAB C{number}": "command" for number in range(30)
    } | {
        "SIM": "link",
        "LAB HIDDEN": "packet",
        "LAB HK V": "item",
        "safe.rb of LAB HK": "action",
        "LAB MAIN": "screen",
        "MICROSERVICE poller": "other",
        "operations.txt.txt": "other",
        "more.csv": "other",
    }
    summary = groundgate("check", folder / "plugin.txt").stdout.partition("Will not run")[2]
    assert all(
        what in summary and part["why"] and part["where"].startswith(str(folder)) for what, part in parts.items()
    )


@pytest.mark.parametrize("name", ["hk.csv", "hk.xlsx", "dictionary.json", "pcf.dat", "eds.xml"])
def test_definitions_only_in_another_form_are_no_plugin(tmp_path, name):
    assert f"{name}: the plugin defines no packet" in refusal(
        "check", write_files(tmp_path, {f"targets/LAB/cmd_tlm/{name}": "a"})
    )
