"""Links that have protocols, interfaces and programs of the plugin's own."""

import json
import os
import re
import select
import shutil
import signal
import socket
import tarfile

import lab
import own_classes as own
import pytest
from harness import HOST, PATIENCE, ROOT, groundgate
from own_classes import FLAG, in_both_languages

MASK = "  PROTOCOL READ_WRITE mask_protocol.x 0x0F"


def masked(packets, size=6):
    return bytes(byte ^ (0x0F if at % size else 0) for at, byte in enumerate(packets))


def start_masked(bench, redis, ending, *flags, timeouts="10 nil", more="", **variables):
    instrument = bench.new_instrument()
    block = lab.interface(instrument.port, timeouts=timeouts, more=f"{MASK}\n{more}")
    return own.start(bench, redis, ending, block, *flags, **variables), instrument.accept()


def start_on_socket(bench, redis, ending, *flags):
    instrument = bench.new_instrument()
    block = lab.block(f"socket_interface.x {instrument.port}", more=f"  PROTOCOL READ_WRITE {lab.PROTOCOL}")
    return own.start(bench, redis, ending, block, *flags), instrument.accept()


@in_both_languages
def test_a_protocol_reads_and_writes_behind_a_built_in_one(bench, redis, ending):
    gateway, instrument = start_masked(bench, redis, ending)
    numbers = [number << 8 for number in range(3000)]
    instrument.send(masked(lab.numbered([*numbers[:5], 110, *numbers[5:], 111])))
    entries = redis.read(lab.RAW, 3001)
    assert [lab.number_of(entry) for entry in entries] == [*numbers, 111]
    assert (entries[0]["stored"], entries[-1]["stored"], json.loads(entries[-1]["extra"])) == (
        "false",
        "true",
        {"mask": 15},
    )

    assert redis.command("PING", {"N": 5}) == "SUCCESS"
    assert "dropped it" in redis.command("PING", {"N": 110})
    assert redis.command("PING", {"N": 111}) == "SUCCESS"
    assert instrument.receive(12) == masked(lab.pings([5, 7]))
    # The record is of what the protocols made of it.
    assert [entry["buffer"] for entry in redis.read("DEFAULT__COMMAND__{LAB}__PING", 2)] == [
        lab.pings([5]),
        lab.pings([7]),
    ]


@in_both_languages
def test_without_the_flag_no_code_runs_and_check_names_it(bench, redis, ending):
    plugin = own.write_plugin(bench, ending, lab.interface(1, more=MASK))
    assert FLAG in groundgate("check", plugin).stdout
    assert FLAG in json.loads(groundgate("check", plugin, "--json").stdout)["advice"]
    assert [part["what"] for part in json.loads(groundgate("check", plugin, "--json").stdout)["left_out"]] == [
        "LAB_INT"
    ]
    allowed = groundgate("check", plugin, FLAG).stdout
    assert "Nothing is left out" in allowed and FLAG not in allowed

    gateway = bench.run(redis.url)
    gateway.wait_for("ready")
    assert own.children_of(gateway) == []


def test_no_child_starts_for_a_plugin_that_needs_none(bench, redis):
    gateway, instrument = bench.connect(redis, FLAG)
    instrument.send(lab.numbered([1]))
    lab.wait_for_number(redis, 1)
    assert (own.children_of(gateway), gateway.status()["plugin_code"]) == ([], [])


@pytest.mark.parametrize("ending, line", [("rb", "require 'absent'"), ("py", "import absent")])
def test_check_names_a_library_that_is_not_installed(bench, ending, line):
    plugin = own.write_plugin(bench, ending, lab.interface(1, more=MASK))
    (plugin / f"targets/LAB/lib/mischief.{ending}").write_text(f"\n{line}\n")
    (part,) = json.loads(groundgate("check", plugin, FLAG, "--json").stdout)["left_out"]
    assert part["kind"] == "link" and re.match(rf"targets/LAB/lib/mischief.{ending}:2: .*absent", part["why"])


@in_both_languages
def test_classes_extend_built_in_protocols(bench, redis, ending):
    sized, lines = bench.new_instrument(), bench.new_instrument()
    blocks = lab.interface(sized.port, "SIZED") + lab.interface(
        lines.port, "", "LINES", more="PROTOCOL READ_WRITE HexLineProtocol"
    )
    gateway = own.start(bench, redis, ending, blocks)
    sized.accept().send(b"junk\xab\xcd" + lab.numbered([1]) + b"\xab\xcd" + lab.numbered([2]) + b"\xab")
    assert lab.numbers_in(redis, 2) == [1, 2]
    sized.send(b"\xcd" + lab.numbered([3]))
    lab.wait_for_number(redis, 3)
    lines.accept().send(b"060200000004\n060200000005\n")
    assert lab.numbers_in(redis, 5) == [1, 2, 3, 4, 5]

    assert gateway.tool("link", "disconnect", "LINES").returncode == 0
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    assert sized.receive(9).hex() == "abcd000100000001" + "63"  # CRC-8/DVB-S2.
    assert gateway.tool("link", "disconnect", "LAB_INT").returncode == 0
    assert gateway.tool("link", "connect", "LINES").returncode == 0
    redis.wait_for_link("LINES", state="CONNECTED")
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    assert lines.accept().receive(13) == b"000100000001\n"


@in_both_languages
def test_what_an_interface_writes_by_itself_is_a_checked_command(bench, redis, ending):
    instrument = bench.new_instrument()
    gateway = own.start(
        bench, redis, ending, lab.block(f"polling_interface.x {instrument.port}", more="OPTION POLL 42")
    )
    assert redis.command("HEAT") == "SUCCESS"
    assert instrument.accept().receive(10) == bytes([4, 9, 10, 0]) + lab.pings([42])
    sent = redis.read("DEFAULT__COMMAND__{LAB}__PING", 1)[0]
    assert json.loads(sent["extra"])["username"] == f"polling_interface.{ending}"

    instrument.send(lab.numbered([120]))
    gateway.wait_for("raw writes need a gateway that runs with --allow-raw")
    assert gateway.stop() == 0
    assert instrument.receive() == b""


@in_both_languages
def test_each_client_of_a_server_has_protocols_of_its_own(bench, redis, ending):
    port = bench.new_port()
    own.start(
        bench, redis, ending, lab.block(f"tcpip_server_interface.rb {port} {port} 10 nil {lab.PROTOCOL}", more=MASK)
    )
    first, second = bench.new_client(port), bench.new_client(port)
    first.send(masked(lab.numbered([1, 3]))[:9])
    lab.wait_for_number(redis, 1)
    second.send(masked(lab.numbered([2])))
    lab.wait_for_number(redis, 2)
    first.send(masked(lab.numbered([3]))[3:])
    assert lab.numbers_in(redis, 3) == [1, 2, 3]

    second.send(masked(lab.numbered([112, 9])))
    assert second.receive() == b""
    first.send(masked(lab.numbered([4])))
    assert lab.numbers_in(redis, 4) == [1, 2, 3, 4]


@in_both_languages
def test_a_router_can_have_a_protocol_of_its_own(bench, redis, ending):
    instrument, port = bench.new_instrument(), bench.new_port()
    router = f"ROUTER OPS tcpip_server_interface.rb {port} {port} 10 nil {lab.PROTOCOL}\n  MAP_TARGET LAB\n{MASK}\n"
    gateway = own.start(bench, redis, ending, lab.interface(instrument.port) + router)
    gateway.wait_for("OPS: listening")
    operator = bench.new_client(port)
    operator.send(masked(lab.pings([8])))
    assert instrument.accept().receive(6) == lab.pings([8])
    instrument.send(lab.numbered([1, 2]))
    assert operator.receive(12) == masked(lab.numbered([1, 2]))


@in_both_languages
def test_an_interface_with_its_own_socket_reconnects(bench, redis, ending):
    gateway, instrument = start_on_socket(bench, redis, ending)
    instrument.send(lab.numbered([1, 2]))
    assert redis.command("PING", {"N": 3}) == "SUCCESS"
    assert instrument.receive(6) == lab.pings([3])
    instrument.accept().send(lab.numbered([3]))
    assert lab.numbers_in(redis, 3) == [1, 2, 3]
    assert own.host_of(gateway.status(), "LAB_INT")["starts"] == 1


@in_both_languages
def test_a_simulated_target_takes_commands_even_while_it_floods(bench, redis, ending):
    gateway = own.start(bench, redis, ending, lab.block("simulated_target_interface.x sim_lab.x"))
    assert lab.numbers_in(redis, 8) == [0, 1, 2, 3, 2, 1, 0, 1]
    for watts in (99, 21):
        assert redis.command("HEAT", {"WATTS": watts}) == "SUCCESS"
        redis.wait_until("DEFAULT__tlm__LAB", lambda: redis.current("HK").get("TEMP__C") == watts)
    assert redis.current("HK")["MODE__C"] == "RUN"
    assert own.host_of(gateway.status(), "LAB_INT")["failures"] == 0


@in_both_languages
@pytest.mark.parametrize(
    "number, says",
    [(own.RAISES, "out of spite"), (own.HANGS, "took over 5 s"), (own.DIES, "signal 9"), (own.HOARDS, "MemoryError")],
)
def test_a_protocol_that_fails_costs_only_its_link_and_is_restarted(bench, redis, ending, number, says):
    other = bench.new_instrument()
    plain = (
        f"INTERFACE OTHER tcpip_client_interface.rb {HOST} nil {other.port} 10 nil {lab.PROTOCOL}\n  MAP_TLM_TARGET LAB"
    )
    gateway, instrument = start_masked(bench, redis, ending, more=plain)
    instrument.send(masked(lab.numbered([number])))
    other.accept().send(lab.numbered([1]))
    lab.wait_for_number(redis, 1)

    failure = own.last_failure(gateway, "LAB_INT")
    line = {own.RAISES: "out of spite", own.HANGS: "Hangs here"}.get(number)
    assert says in failure and failure.startswith(own.place_of(line, ending) + ": " if line else "")
    assert failure in gateway.tool("status").stdout
    instrument.accept().send(masked(lab.numbered([2])))
    assert lab.numbers_in(redis, 2) == [1, 2]
    assert gateway.link()["discarded"]["orphaned"]["bytes"] == 6


@in_both_languages
def test_what_a_child_prints_goes_to_the_log_and_is_no_packet(bench, redis, ending):
    gateway, instrument = start_masked(bench, redis, ending)
    instrument.send(masked(lab.numbered([own.PRINTS, 1, 112])))
    assert lab.numbers_in(redis, 2) == [own.PRINTS, 1]
    gateway.wait_for("closed by its own code")
    assert 0 < len(gateway.matching('"call": "packet"')) < 1000


@in_both_languages
def test_a_child_gets_only_the_secrets_of_its_own_lines(bench, redis, ending):
    lines = "  SECRET ENV TOKEN LAB_TOKEN\n  ENV LAB_SITE north"
    gateway, instrument = start_masked(
        bench, redis, ending, more=lines, LAB_TOKEN="t", GROUNDGATE_PASSWORD="long enough", OTHER_TOKEN="o"
    )
    instrument.send(masked(lab.numbered([own.LISTS_VARIABLES])))
    names = gateway.wait_for("variables: ").split()
    assert {"LAB_TOKEN", "LAB_SITE", "OPENC3_SCOPE"} <= set(names) and not {"GROUNDGATE_PASSWORD", "OTHER_TOKEN"} & set(
        names
    )

    plugin = own.write_plugin(bench, ending, lab.interface(1, more=f"{MASK}\nSECRET ENV P GROUNDGATE_PASSWORD"))
    assert "is the gateway's own" in groundgate("check", plugin, FLAG).stderr


@in_both_languages
@pytest.mark.parametrize("has_socket", [False, True])
def test_a_command_in_a_child_that_is_killed_is_uncertain_and_is_not_sent_again(bench, redis, ending, has_socket):
    gateway, instrument = (start_on_socket if has_socket else start_masked)(bench, redis, ending)
    first, second = redis.request("PING", {"N": own.HANGS}), redis.request("PING", {"N": 1})
    gateway.wait_for("falling asleep")
    os.kill(
        own.host_of(gateway.wait_for_status(lambda it: it["links"][0]["commands_queued"] == 2), "LAB_INT")["pid"],
        signal.SIGKILL,
    )
    assert redis.result_of(first).startswith("Uncertain: ")
    assert redis.result_of(second).startswith("Not sent: ")
    assert instrument.receive() == b""

    instrument.accept()
    gateway.wait_for("LAB_INT: connected", 2)
    assert redis.command("PING", {"N": 2}) == "SUCCESS"
    assert instrument.receive(6) == (lab.pings([2]) if has_socket else masked(lab.pings([2])))


@in_both_languages
def test_an_exception_refuses_a_command_unless_the_class_could_have_written_it(bench, redis, ending):
    gateway, instrument = start_masked(bench, redis, ending)
    result = redis.command("PING", {"N": own.RAISES})
    assert result.startswith("Not sent: ") and own.place_of("out of spite", ending) in result
    assert gateway.stop() == 0

    gateway, instrument = start_on_socket(bench, redis, ending)
    gateway.wait_for("LAB_INT: connected")
    assert redis.command("PING", {"N": own.RAISES}).startswith("Uncertain: ")


@in_both_languages
def test_a_child_with_its_own_socket_is_killed_rather_than_write_late_or_while_inhibited(bench, redis, ending):
    gateway, instrument = start_on_socket(bench, redis, ending, "--max-command-age", "2")
    result = redis.command("PING", {"N": own.HANGS})
    assert result.startswith("Uncertain: ") and own.place_of("Hangs here", ending) in result
    assert gateway.stop() == 0

    gateway, instrument = start_on_socket(bench, redis, ending)
    gateway.wait_for("LAB_INT: connected")
    request = redis.request("PING", {"N": own.HANGS})
    gateway.wait_for("falling asleep")
    assert gateway.tool("link", "inhibit", "LAB_INT").returncode == 0
    assert "no longer allowed" in redis.result_of(request)
    assert instrument.receive() == b""


def test_a_command_that_a_protocol_gives_back_after_an_inhibit_is_not_sent(bench, redis):
    gateway, instrument = start_masked(bench, redis, "py")
    child = own.host_of(gateway.status(), "LAB_INT")["pid"]
    os.kill(child, signal.SIGSTOP)
    request = redis.request("PING", {"N": 1})
    gateway.wait_for_status(lambda it: it["links"][0]["commands_queued"] == 1)
    assert gateway.tool("link", "inhibit", "LAB_INT").returncode == 0
    os.kill(child, signal.SIGCONT)
    assert redis.result_of(request) == "Not sent: commands are inhibited on LAB_INT"
    assert gateway.stop() == 0
    assert instrument.receive() == b""


@in_both_languages
def test_a_child_that_hangs_dies_with_the_gateway(bench, redis, ending):
    gateway, instrument = start_masked(bench, redis, ending)
    instrument.send(masked(lab.numbered([own.HANGS])))
    gateway.wait_for("falling asleep")
    child = os.pidfd_open(*own.children_of(gateway))
    bench.callback(os.close, child)
    gateway.kill()
    assert select.select([child], [], [], PATIENCE)[0]


def test_a_reload_restarts_a_link_only_if_its_code_or_a_layout_has_changed(bench, redis):
    gateway, instrument = start_masked(bench, redis, "py")
    before = own.children_of(gateway)
    assert gateway.tool("reload").returncode == 0
    assert own.children_of(gateway) == before

    for name, text in [("lib/table.csv", "1,2"), ("cmd_tlm/more.txt", "COMMAND LAB NEW BIG_ENDIAN")]:
        (bench.plugin / "targets/LAB" / name).write_text(text)
        assert "LAB_INT" in gateway.tool("reload").stdout
        instrument.accept()

    file = bench.plugin / "targets/LAB/lib/mask_protocol.py"
    file.write_text(file.read_text().replace("int(mask, 0)", "0"))
    assert gateway.tool("reload").returncode == 0
    instrument.accept().send(lab.numbered([1]))
    assert lab.numbers_in(redis, 1) == [1]


@in_both_languages
def test_decode_reads_a_file_through_the_code(bench, ending):
    plugin = own.write_plugin(bench, ending, lab.interface(1, more=MASK))
    done = groundgate("decode", plugin, "--target", "LAB", FLAG, stdin=masked(lab.numbered([1, 2, own.RAISES])))
    assert [json.loads(line)["values"]["N"] for line in done.stdout.splitlines()] == [1, 2]
    assert done.returncode == 1 and own.place_of("out of spite", ending) in done.stderr


def test_the_manuals_program_is_a_protocol_between_built_in_ones(bench, redis):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/host-protocol.md").read_text(), re.S)[1]
    assert len(example.splitlines()) <= 20
    instrument = bench.new_instrument()
    more = f"  PROTOCOL READ_WRITE PROGRAM ./program\n  PROTOCOL READ_WRITE {lab.PROTOCOL}"
    own.write_program(bench, lab.interface(instrument.port, "TERMINATED 0x0A 0x0A", more=more), example)
    assert "runs only with --allow-plugin-code" in groundgate("check", bench.plugin).stderr
    bench.run(redis.url, FLAG).wait_for("LAB_INT: connected")
    instrument.accept().send(b"BgIAAAABBgI=\nAAAAAg==\n")
    assert lab.numbers_in(redis, 2) == [1, 2]
    assert redis.command("PING", {"N": 3}) == "SUCCESS"
    assert instrument.receive(9) == b"BgEAAAAD\n"


ECHO = """#!/bin/sh
while read -r line; do
  id=${line##*'"id":'}
  case $line in
    *'"call":"write"'*'"packet":"HEAT"'*) echo nonsense ;;
    *'"call":"write"'*) data=${line#*'"data":"0001'}; echo '{"call":"packet","data":"0602'"${data%%'"'*}"'"}' ;;
  esac
  echo '{"answer":'"$id"
done
"""


def test_a_shell_script_is_an_interface(bench, redis):
    own.write_program(bench, lab.block("PROGRAM ./program"), ECHO)
    gateway = bench.run(redis.url, FLAG)
    gateway.wait_for("LAB_INT: connected")
    assert redis.command("PING", {"N": 9}) == "SUCCESS"
    assert lab.numbers_in(redis, 1) == [9]
    assert redis.command("HEAT").startswith("Uncertain: ")
    assert "no message, 'nonsense'" in own.last_failure(gateway, "LAB_INT")


def test_a_program_in_a_gem_can_be_run(bench, redis):
    own.write_program(bench, lab.block("PROGRAM ./program"), ECHO)
    data = shutil.make_archive(bench.folder / "data", "gztar", bench.plugin)
    with tarfile.open(bench.folder / "lab.gem", "w") as gem:
        gem.add(data, "data.tar.gz")
    bench.run(redis.url, FLAG, plugin=bench.folder / "lab.gem").wait_for("LAB_INT: connected")
    assert redis.command("PING", {"N": 9}) == "SUCCESS"


def test_a_program_that_is_not_there_is_named(bench, redis):
    bench.write_plugin(lab.block("PROGRAM ./absent"))
    bench.run(redis.url, FLAG).wait_for("cannot run ./absent: No such file")


def test_datagrams_go_through_a_protocol_in_order(bench, redis):
    port = bench.new_port()
    own.start(bench, redis, "py", lab.block(f"udp_interface.rb {HOST} nil {port}", more=MASK))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for number in range(100):
            sender.sendto(masked(lab.numbered([number])), (HOST, port))
    assert lab.numbers_in(redis, 100) == list(range(100))
