"""What people type, paste and save, in every input that is text."""

import lab
import pytest
from harness import HOST, groundgate, strict_json
from offline import COMMAND, PACKET, decode, encode, left_out, plugin, refusal, write_files

DEFINITIONS = (
    PACKET
    + "APPEND_ITEM A 16 UINT\nAPPEND_ITEM B 0 BLOCK\n"
    + COMMAND
    + 'APPEND_PARAMETER N 8 UINT 0 99 1\nAPPEND_PARAMETER S 0 STRING ""'
)


@pytest.fixture
def folder(tmp_path):
    return plugin(tmp_path, DEFINITIONS)


@pytest.mark.parametrize(
    "line",
    ["01 02 03", "0x010203", "0x01, 0x02, 0x03", "{0x1,0x2,0x3};", "01:02:03", "01-02-03", r"\x01\x02\x03", "0102 03"],
)
def test_a_line_of_hexadecimal_in_the_usual_spellings(folder, line):
    [values] = decode(folder, line)
    assert (values["A"], values["B"]["raw"]) == (258, [3])


@pytest.mark.parametrize(
    "dump", ["000000 01 02 03 04\n000004", "00000000: 0102 0304  ....", "0000  01 02", "0010" + " 01" * 16]
)
def test_a_dump_with_offsets_is_refused_whole(folder, dump):
    assert "stdin:1: this looks like a dump" in groundgate("decode", folder, "--hex", stdin=dump).stderr
    assert groundgate("decode", folder, "--hex", stdin=dump).stdout == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_lines_are_read_however_they_were_saved(folder, encoding, end):
    done = groundgate("decode", folder, "--hex", stdin=f"0102{end}{end}zz{end}0103".encode(encoding))
    assert [strict_json(line)["values"]["A"] for line in done.stdout.splitlines()] == [258, 259]
    assert "stdin:3: " in done.stderr
    request = '{"target_name": "LAB", "cmd_name": "SET", "cmd_params": {"S": "€"}}' + end
    assert (
        strict_json(groundgate("encode", folder, "--json", stdin=request.encode(encoding)).stdout)["hex"] == "01e282ac"
    )


def test_command_text_as_it_is_pasted(folder):
    assert encode(folder, "N 5,") == encode(folder, "N\u00a05") == b"\5"
    assert "typographic quote" in refusal("encode", folder, "LAB SET with S “a.bin”")
    assert "not a number" in refusal("encode", folder, "LAB SET with N abc")


def test_parameters_under_another_name_are_not_taken_for_none(folder):
    done = groundgate("encode", folder, "--json", stdin='{"target_name": "LAB", "cmd_name": "SET", "params": {"N": 5}}')
    assert done.returncode == 1 and "cmd_params" in strict_json(done.stdout)["error"]


def test_numbers_as_cosmos_takes_them(tmp_path):
    link = f"TARGET LAB LAB\nINTERFACE I udp_interface.rb {HOST} 1 2 nil nil 10.0\nMAP_TARGET LAB"
    folder = plugin(tmp_path, PACKET + "APPEND_ITEM A 8 UINT\nPOLY_READ_CONVERSION -40. .5", {"plugin.txt": link})
    assert decode(folder, "64")[0]["A__C"] == 10


def test_a_plugin_file_with_two_endings_is_named(tmp_path):
    folder = write_files(tmp_path, {"plugin.txt.txt": "TARGET LAB ONE", "targets/LAB/cmd_tlm/lab.txt": DEFINITIONS})
    assert list(left_out(folder)) == ["plugin.txt.txt"]


def test_an_export_comes_back_through_decode_or_says_why_not(bench, redis):
    peer = bench.new_instrument()
    link = lab.block(f"tcpip_client_interface.rb {HOST} {peer.port} {peer.port} 10 nil TERMINATED 0x0A 0x0A")
    gateway = bench.start(redis, link, definitions=DEFINITIONS)
    peer.accept().send(b"ab\ncd\n")
    redis.values("HK", 2)
    raw = groundgate("decode", bench.plugin, "--target", "LAB", stdin=gateway.export("--format", "raw"))
    assert raw.returncode == 1 and "--format hex" in raw.stderr
    lines = gateway.export("--format", "hex").decode().split()
    assert [values["A"] for values in decode(bench.plugin, *lines)] == [0x6162, 0x6364]
