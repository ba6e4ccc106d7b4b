"""One true outcome for each request, and the safeguards."""

import concurrent.futures
import contextlib

import lab
import pytest
from harness import Gateway
from proxy import Proxy

GUARDED = lab.DEFINITIONS + "COMMAND LAB GUARDED BIG_ENDIAN\nRESTRICTED\nAPPEND_PARAMETER LEN 8 UINT 0 9 1"


def send_bytes(redis, digits, **fields):
    entry = {"target_name": "LAB", "cmd_buffer": bytes.fromhex(digits)} | fields
    return redis.result_of(redis.client.xadd(lab.REQUESTS, entry).decode())


def test_a_command_for_a_link_that_is_down_fails_at_once_and_never_goes_later(bench, redis):
    gateway, instrument = bench.connect(redis)
    assert gateway.tool("link", "disconnect", "lab_int").stdout == "LAB_INT: DISCONNECTED, commands allowed\n"
    assert redis.command("PING", {"N": 1}) == "Interface not connected: LAB_INT"
    assert redis.direct("connect") == redis.direct("connect") == "SUCCESS"
    gateway.wait_for("LAB_INT: connected", times=2)
    assert redis.command("PING", {"N": 2}) == "SUCCESS"
    assert instrument.accept().receive(6) == lab.pings([2])
    assert redis.direct("disconnect") == "SUCCESS"
    assert instrument.receive() == b""
    assert "not supported" in redis.direct("shutdown")


def test_a_full_queue_refuses_the_overflow(bench, redis):
    upload = "COMMAND LAB UPLOAD BIG_ENDIAN\nAPPEND_PARAMETER DATA 120000000 BLOCK ''"
    bench.connect(redis, definitions=upload, protocol="LENGTH", timeouts="3600 nil")
    requests = [redis.request("UPLOAD") for _ in range(3)]
    assert "too many commands are waiting" in redis.result_of(requests[2])


def test_two_callers_each_get_their_own_replies_and_whole_frames(bench, redis):
    gateway, instrument = bench.connect(redis)
    scripts = ["".join(f"LAB PING with N {n}\n" for n in range(start, start + 100)) for start in (0, 100)]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda script: gateway.tool("cmd", "-", stdin=script), scripts))
    assert [run.stdout.replace("written: ", "") for run in runs] == scripts
    heard = instrument.receive(1200)
    assert sorted(heard[start : start + 6] for start in range(0, 1200, 6)) == [lab.pings([n]) for n in range(200)]


@pytest.mark.parametrize("then", ["reconnects", "is killed"])
def test_a_written_command_whose_ack_was_lost_is_acked_as_written_and_not_resent(bench, redis, then):
    proxy = bench.enter_context(contextlib.closing(Proxy(redis)))
    gateway, instrument = bench.connect(proxy)
    proxy.cut_at(b"SUCCESS")
    request = redis.request("PING", {"N": 1})
    proxy.wait_for_cut()
    assert instrument.receive(6) == lab.pings([1])
    if then == "is killed":
        gateway.kill()
        gateway = bench.run(redis.url)
        instrument.accept()
    assert redis.result_of(request) == "SUCCESS"
    assert len(redis.read("DEFAULT__COMMAND__{LAB}__PING", 1)) == 1
    gateway.stop()
    assert instrument.receive() == b""


def test_a_command_that_was_being_written_at_a_kill_is_uncertain(bench, redis):
    upload = "COMMAND LAB UPLOAD BIG_ENDIAN\nAPPEND_PARAMETER DATA 120000000 BLOCK ''"
    gateway, instrument = bench.connect(redis, definitions=upload, protocol="LENGTH", timeouts="3600 nil")
    request = redis.request("UPLOAD")
    instrument.receive(1)
    gateway.kill()
    bench.run(redis.url)
    assert redis.result_of(request).startswith("Uncertain")


def test_a_redis_that_comes_back_behind_does_not_replay_a_command(bench, redis):
    gateway, instrument = bench.connect(redis)
    request = redis.request("PING", {"N": 1})
    assert redis.result_of(request) == "SUCCESS"
    redis.client.xgroup_setid(lab.REQUESTS, "groundgate", "0")
    redis.client.save()
    redis.process.kill()
    redis.start()
    assert [(ack["id"], ack["result"]) for ack in redis.read(lab.ACKS, 2)] == [(request, "SUCCESS")] * 2
    gateway.stop()
    assert instrument.receive() == lab.pings([1])


def test_a_request_that_is_too_old_by_redis_clock_is_not_sent(bench, redis):
    gateway, instrument = bench.connect(redis)
    minute_ago = f"{(redis.client.time()[0] - 60) * 1000}-0"
    redis.client.xadd(lab.REQUESTS, {"target_name": "LAB", "cmd_name": "HEAT", "cmd_params": "{}"}, id=minute_ago)
    assert "s old, and the limit is 10 s" in redis.result_of(minute_ago)
    gateway.stop()
    assert instrument.receive() == b""


@pytest.mark.parametrize("gateway_is_up", [True, False])
def test_requests_that_a_sender_trimmed_away_are_counted(bench, redis, gateway_is_up):
    gateway, _ = bench.connect(redis)
    if not gateway_is_up:
        gateway.stop()
    with redis.client.pipeline() as at_once:
        for _ in range(30):
            entry = {"target_name": "LAB", "cmd_name": "HEAT", "cmd_params": "{}"}
            at_once.xadd(lab.REQUESTS, entry, maxlen=10, approximate=False)
        at_once.execute()
    if not gateway_is_up:
        gateway = bench.run(redis.url)
    gateway.wait_for("20 requests in {DEFAULT__CMD}TARGET__LAB were trimmed")
    assert gateway.status()["commands"]["trimmed"] == 20


def test_the_record_has_who_asked_for_what_with_refusals_and_without_secrets(bench, redis):
    login = "COMMAND LAB LOGIN BIG_ENDIAN\nAPPEND_PARAMETER KEY 48 STRING ''\nOBFUSCATE"
    gateway, _ = bench.connect(redis, definitions=login, protocol="LENGTH")
    for parameters in ({"KEY": "sesame"}, {"KEY": "sesame, too long"}, {"KYE": "sesame"}):
        redis.command("LOGIN", parameters, username="ops", cmd_string="sesame")
    outcomes = [line for line in gateway.exported("--commands") if "result" in line]
    assert [(line["username"], line["result"] == "SUCCESS") for line in outcomes] == [("ops", n == 0) for n in range(3)]
    assert outcomes[1]["cmd_string"] == 'cmd("LAB LOGIN with KEY *****")'
    gateway.stop()
    stored = b"".join(file.read_bytes() for file in (bench.folder / "data/journal").iterdir())
    assert b"sesame" not in stored and not gateway.matching("sesame")


def test_ready_made_bytes_are_identified_and_hazard_checked(bench, redis):
    gateway, instrument = bench.connect(redis)
    assert send_bytes(redis, "04 09 14 01").startswith("HazardousError")
    assert send_bytes(redis, "04 09 14 01", cmd_name="PING").startswith("HazardousError")
    assert "no command of LAB" in send_bytes(redis, "04 09 14 00  04 09 14 01")
    assert "no command of LAB" in send_bytes(redis, "02 63")
    assert send_bytes(redis, "04 09 14 00") == send_bytes(redis, "04 09 14 01", hazardous_check="false") == "SUCCESS"
    assert redis.read("DEFAULT__COMMAND__{LAB}__HEAT", 1)[0]["buffer"].hex() == "04091400"
    gateway.stop()
    assert instrument.receive().hex() == "04091400" "04091401"


@pytest.mark.parametrize(
    "flags, written",
    [([], ""), (["--allow-raw"], "ff00"), (["--allow-restricted"], "0101")]
    + [(["--allow-raw", "--allow-restricted", "--no-commands"], "")],
)
def test_raw_writes_and_restricted_commands_need_their_flags(bench, redis, flags, written):
    gateway, instrument = bench.connect(redis, *flags, definitions=GUARDED)
    assert (redis.direct("raw", b"\xff\x00") == "SUCCESS") == (written == "ff00")
    assert (redis.command("GUARDED") == "SUCCESS") == (written == "0101")
    assert (gateway.tool("cmd", "LAB GUARDED").returncode == 0) == (written == "0101")
    assert gateway.stop() == 0
    assert instrument.receive().hex() == written
    assert redis.client.xlen("DEFAULT__COMMAND__{UNKNOWN}__UNKNOWN") == (written == "ff00")


def test_an_inhibit_survives_reload_and_restart(bench, redis):
    gateway, instrument = bench.connect(redis, "--allow-raw")
    assert gateway.tool("link", "inhibit", "LAB_INT").returncode == 0
    assert "inhibited" in redis.direct("raw", "x")
    bench.write_plugin(lab.interface(instrument.port, timeouts="9 nil"))
    assert gateway.tool("reload").stdout == "reloaded\nchanged: LAB_INT\n"
    instrument.accept()
    assert "inhibited" in redis.command("PING", {"N": 1})
    gateway.kill()

    gateway = bench.run(redis.url)
    gateway.wait_for("LAB_INT: connected")
    assert "inhibited" in redis.command("PING", {"N": 2})
    assert gateway.tool("link", "allow", "LAB_INT").returncode == 0
    assert redis.command("PING", {"N": 3}) == "SUCCESS"
    assert instrument.accept().receive(6) == lab.pings([3])


def test_a_command_gap_spaces_commands_and_an_inhibit_cancels_those_that_wait(bench, redis):
    gateway, instrument = bench.connect(redis, "--max-command-age", "5000", more="OPTION COMMAND_GAP 3600")
    first, second, third = (redis.request("PING", {"N": number}) for number in (1, 2, 3))
    assert redis.result_of(first) == "SUCCESS"
    assert "COMMAND_GAP" in redis.result_of(third)
    assert gateway.link()["commands_queued"] == 1
    gateway.tool("link", "inhibit", "LAB_INT")
    assert "inhibited" in redis.result_of(second)
    gateway.stop()
    assert instrument.receive() == lab.pings([1])


def test_commands_go_out_in_order_after_their_gap(bench, redis):
    _, instrument = bench.connect(redis, more="OPTION COMMAND_GAP 0.02")
    for number in range(5):
        redis.request("PING", {"N": number})
    assert instrument.receive(30) == lab.pings(range(5))


def test_a_target_can_be_switched_off_on_an_interface(bench, redis):
    _, instrument = bench.connect(redis)
    assert redis.direct("target_control", {"target_name": "LAB", "action": "disable"}) == "SUCCESS"
    instrument.send(lab.numbered([1]))
    redis.wait_for_link(rxcnt=1)
    assert redis.direct("target_control", {"target_name": "LAB", "action": "enable", "tlm_only": True}) == "SUCCESS"
    instrument.send(lab.numbered([2]))
    assert lab.numbers_in(redis, 1) == [2]
    assert "disabled" in redis.command("HEAT")


def test_injected_telemetry_edits_the_last_packet(bench, redis):
    _, instrument = bench.connect(redis)
    instrument.send("05 01 002b 01")
    redis.values("HK", 1)
    injection = {"target_name": "LAB", "packet_name": "HK", "item_hash": {"MODE": "SAFE"}, "type": "CONVERTED"}
    assert redis.direct("inject_tlm", injection) == "SUCCESS"
    assert {"TEMP": 43, "MODE__C": "SAFE", "RECEIVED_COUNT": 2}.items() <= redis.values("HK", 2)[1].items()
    assert "does not exist" in redis.direct("inject_tlm", injection | {"item_hash": {"NONE": 1}})


def test_what_an_operator_switched_off_stays_off_when_its_interface_is_reloaded(bench, redis):
    gateway, instrument = bench.connect(redis)
    redis.direct("target_control", {"target_name": "LAB", "action": "disable", "cmd_only": True})
    redis.direct("disconnect")
    bench.write_plugin(lab.interface(instrument.port, timeouts="9 nil"))
    gateway.tool("reload")
    assert gateway.link()["state"] == "DISCONNECTED"
    assert "disabled" in redis.command("HEAT")


def test_a_second_gateway_does_not_answer_a_request_that_the_first_is_holding(bench, redis):
    gateway, _ = bench.connect(redis, "--max-command-age", "5000", more="OPTION COMMAND_GAP 3600")
    requests = [redis.request("HEAT") for _ in range(3)]
    redis.result_of(requests[0]), redis.result_of(requests[2])
    bench.write_plugin()
    second = bench.own(Gateway(bench.plugin, redis.url, bench.folder / "second"))
    second.wait_for("ready")
    assert second.stop() == 0
    assert redis.client.xlen(lab.ACKS) == 2
