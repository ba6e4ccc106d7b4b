"""COSMOS 4 projects, whose links are in cmd_tlm_server.txt."""

import pytest
from harness import HOST, groundgate, strict_json
from offline import decode, left_out, need_ruby, refusal, warnings, write_files

SYSTEM = "config/system/system.txt"
SERVER = "config/tools/cmd_tlm_server/cmd_tlm_server.txt"
DEFINITIONS = """
TELEMETRY <%= target_name %> HK BIG_ENDIAN
  APPEND_ITEM LENGTH 8 UINT
  APPEND_ITEM RAIL__1_ 8 UINT
    STATE UNSET Flight::UNSET
COMMAND <%= target_name %> SET BIG_ENDIAN
  APPEND_PARAMETER LEVEL 8 UINT 0 9 4
"""


def project(folder, system="AUTO_DECLARE_TARGETS\nPORT CTS_API 7777", server="", files=None):
    usual = {SYSTEM: system, SERVER: server, "config/targets/LAB/cmd_tlm/lab.txt": DEFINITIONS}
    return write_files(folder / "project", usual | (files or {}))


def interface(name, port=1):
    return f"INTERFACE {name} tcpip_client_interface.rb {HOST} {port} {port} 10 nil LENGTH 0 8 0\n"


def targets_of(folder):
    return list(strict_json(groundgate("check", folder, "--json").stdout)["targets"])


@pytest.mark.parametrize("line", ["AUTO_INTERFACE_TARGETS", "INTERFACE_TARGET LAB", None])
def test_its_links_start(bench, redis, line):
    peer = bench.new_instrument()
    block = interface("LAB_INT", peer.port) + "TARGET LAB\nTARGET SYSTEM\nDONT_LOG\n"
    files = {"config/targets/LAB/cmd_tlm_server.txt": block} if line else {}
    bench.run(redis.url, plugin=project(bench.folder, server=f"TITLE 'Bench'\n{line or block}", files=files))
    peer.accept().send(b"\2\7")
    assert redis.values("HK", 1)[0]["RAIL__1_"] == 7
    assert redis.command("SET") == "SUCCESS"
    assert peer.receive(1) == b"\4"


def test_targets_are_those_that_are_declared_wherever_they_lie(tmp_path):
    write_files(tmp_path, {"flight/CAMERA/cmd_tlm/camera.txt": DEFINITIONS})
    system = """DECLARE_TARGET LAB ONE
DECLARE_TARGET LAB TWO other.txt
DECLARE_TARGET ../../../flight/CAMERA
DECLARE_TARGET ../../../flight/ABSENT RADIO
DECLARE_GEM_TARGET cosmos-psu
"""
    server = interface("ALL") + "TARGET ONE\nTARGET RADIO\nTARGET PSU\nBACKGROUND_TASK poll.rb"
    folder = project(tmp_path, system, server, {"config/targets/LAB/other.txt": "IGNORE_ITEM LENGTH"})
    assert targets_of(folder) == ["ONE", "TWO", "CAMERA"]
    assert {
        "the target RADIO",
        "the target PSU",
        "BACKGROUND_TASK poll.rb",
        "the state UNSET of ONE HK RAIL__1_",
    } < set(left_out(folder))


@pytest.mark.parametrize("setting, commanded", [("", "-"), ("ALLOW_ROUTER_COMMANDING", "LAB")])
def test_a_router_takes_commands_only_if_the_project_allows_it(tmp_path, setting, commanded):
    server = interface("LAB_INT") + "TARGET LAB\nROUTER OUT tcpip_server_interface.rb 2 2 10 nil BURST\nROUTE LAB_INT"
    report = groundgate("check", project(tmp_path, f"AUTO_DECLARE_TARGETS\n{setting}", server)).stdout
    assert next(line for line in report.splitlines() if "(router)" in line).split()[-2:] == ["LAB", commanded]


@pytest.mark.parametrize(
    "server, words",
    [
        ("TITLE a\nTARGET LAB", "must follow an INTERFACE"),
        (interface("A") + "TARGET LBA", "did you mean LAB"),
        (interface("A") + "DONT_CONECT", "did you mean DONT_CONNECT"),
        ("TITLE a\nINTERFACE_TARGET LBA", "did you mean LAB"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, server, words):
    error = refusal("check", project(tmp_path, server=server))
    assert "cmd_tlm_server.txt:2: " in error and words in error


def test_links_that_need_real_ruby_cost_only_themselves(tmp_path):
    folder = project(tmp_path, server="<% puts Socket.gethostname %>")
    assert "groundgate import" in left_out(folder)["each link of cmd_tlm_server.txt"]["why"]


def test_an_item_may_not_hide_the_converted_value_of_another(tmp_path):
    clash = "TELEMETRY LAB TWINS BIG_ENDIAN\nAPPEND_ID_ITEM A 8 UINT 1\nAPPEND_ITEM A__C 8 UINT"
    assert (
        "form of A"
        in left_out(project(tmp_path, files={"config/targets/LAB/cmd_tlm/a.txt": clash}))["LAB TWINS"]["why"]
    )


def test_every_require_comes_before_any_definitions(tmp_path):
    files = {
        "config/targets/LAB/cmd_tlm/lab.txt": "TELEMETRY LAB HK <%= Site::ORDER %>\nAPPEND_ITEM V 16 UINT",
        "config/targets/LATER/target.txt": "REQUIRE site.rb",
        "config/targets/LATER/lib/site.rb": "module Site\n  ORDER = 'LITTLE_ENDIAN'\nend",
    }
    assert decode(project(tmp_path, files=files), "0100")[0]["V"] == 1


def test_import_makes_a_plugin_of_it(tmp_path):
    need_ruby()
    files = {
        "lib/site.rb": "require 'cosmos'\ndef site_port = File.read(File.join(Cosmos::USERPATH, 'port')).to_i",
        "port": "4321",
        "config/targets/OTHER/lib/header.rb": 'def header(name) = "TELEMETRY LAB #{name} BIG_ENDIAN"',
        "config/targets/LAB/cmd_tlm/a.txt": "<% require 'header' %>",
        "config/targets/LAB/cmd_tlm/lab.txt": "<%= header('HK') %>\nAPPEND_ITEM A__B 8 UINT",
    }
    server = "<% require 'site' %>\n" + interface("LAB_INT", "<%= site_port %>") + "TARGET LAB\nBACKGROUND_TASK poll.rb"
    done = groundgate("import", project(tmp_path, "DECLARE_TARGET LAB", server, files), tmp_path / "plain")
    assert f"{HOST}:4321" in done.stdout, done.stderr
    assert decode(tmp_path / "plain", "05")[0]["A__B"] == 5
    assert len(warnings(tmp_path / "plain")) == 1 and list(left_out(tmp_path / "plain")) == ["BACKGROUND_TASK poll.rb"]
