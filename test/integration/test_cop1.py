"""COP-1 on the executable: the frames on the wire, each command's history, and what operators see and do."""

import json

import lab
import pytest
from api_client import Api, port_of
from harness import GROUNDGATE, HOST, ROOT, groundgate
from operations import VERIFIED, heat, status
from space_link import DOWN, LOCKOUT, RETRANSMIT, SCID, WAIT, Pass, ping, tc_frame, tm_frame


@pytest.mark.parametrize("apart", [False, True])
def test_commands_are_acknowledged_on_board_and_sent_again_when_asked_for(bench, redis, apart):
    flight = Pass(bench, redis, apart=apart)
    flight.send_pings(1, 2)
    sender = bench.spawn(GROUNDGATE, "cmd", "--until", "acknowledged", "LAB PING with N 3", *flight.gateway.place)
    flight.expect(tc_frame(ping(3), 7))
    flight.report(8, vc=6)
    flight.report(8, flags=1 << 18)
    assert flight.history() == ["written"] * 3

    flight.report(6, RETRANSMIT | WAIT)
    assert flight.direct()["state"] == "retransmit_with_wait"
    flight.report(6, RETRANSMIT)
    flight.expect(tc_frame(ping(2), 6), tc_frame(ping(3), 7))
    flight.report(6, RETRANSMIT)
    flight.report(8)
    assert sender.wait() == 0 and sender.lines[-1] == "acknowledged: the spacecraft's CLCW has N(R) 8"
    assert flight.history() == ["written acknowledged"] * 3
    assert flight.alarms() == [] and flight.direct()["retransmissions"] == 2
    flight.assert_nothing_was_sent()
    assert flight.gateway.exported("--commands")[-1]["bypass"] is True


def test_an_alert_makes_commands_uncertain_and_waits_for_an_operator_even_through_a_restart(bench, redis):
    flight = Pass(bench, redis, arguments="window=2")
    flight.send_pings(1, 2)
    waiting = redis.request("PING", {"N": 3})
    flight.gateway.wait_for_status(lambda it: it["links"][0]["commands_queued"] == 1)
    flight.report(5, LOCKOUT)
    assert "COP-1 waits for an operator: the spacecraft is in lockout" in redis.result_of(waiting)
    assert flight.history() == ["written uncertain"] * 2 + ["refused"]
    assert flight.alarms() == [("LAB_INT", "LOCKOUT")]
    assert "STOPPED, and waits for an operator" in flight.gateway.tool("status").stdout

    flight.direct("t1 0.05")
    flight.gateway.kill()
    flight.start()
    flight.report(6)
    assert "lockout" in redis.command("PING", {"N": 4})
    assert "V(S) is not known" in flight.refusal_of("link", "cop1", "LAB_INT", "initiate-unchecked")
    flight.assert_nothing_was_sent()
    assert flight.direct("initiate")["t1"] == 0.05
    flight.report_until_active(6)
    assert flight.direct("t1 default")["t1"] == 900
    flight.send_pings(5, first=6)


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_restart_sends_no_old_frame_and_does_not_know_the_next_number(bench, redis, is_killed):
    flight = Pass(bench, redis)
    flight.send_pings(1)
    flight.gateway.kill() if is_killed else flight.gateway.stop()
    flight.start()
    flight.report(5, RETRANSMIT)
    assert flight.history() == ["written uncertain"]
    assert flight.alarms() == [("LAB_INT", "RESTART" if is_killed else "LLIF")]
    assert (flight.direct()["state"], flight.direct()["vs"]) == ("initial", None)
    flight.assert_nothing_was_sent()


def test_with_nothing_outstanding_a_restart_takes_the_number_from_the_spacecraft(bench, redis):
    flight = Pass(bench, redis)
    flight.send_pings(1)
    flight.report(6)
    flight.direct("t1 0.05")
    flight.gateway.kill()
    flight.start()
    assert flight.direct()["state"] == "initialising_without_bc"
    flight.report_until_active(77)
    flight.direct("t1 900")
    flight.send_pings(2, first=77)
    assert flight.alarms() == []


@pytest.mark.parametrize("alert", ["BARRED", "EXPIRED"])
def test_a_retransmission_obeys_the_inhibit_and_the_deadline(bench, redis, alert):
    flight = Pass(bench, redis, max_age=900 if alert == "BARRED" else 3)
    flight.send_pings(1)
    if alert == "BARRED":
        flight.gateway.tool("link", "inhibit", "LAB_INT")
    else:
        flight.gateway.wait_for_status(lambda it, start=flight.gateway.status()["uptime_s"]: it["uptime_s"] > start + 3)
    flight.report(5, RETRANSMIT)
    flight.wait_for_cop1(state="initial")
    assert (flight.history(), flight.alarms()) == (["written uncertain"], [("LAB_INT", alert)])
    if alert == "BARRED":
        assert "inhibited" in flight.refusal_of("link", "cop1", "LAB_INT", "unlock")
        assert "inhibited" in flight.refusal_of("cmd", "--bypass", "LAB PING with N 2")
        flight.gateway.tool("link", "allow", "LAB_INT")
    flight.assert_nothing_was_sent()


@pytest.mark.parametrize("directive, data, expected", [("unlock", b"\0", 5), ("set-vr 200", b"\x82\0\xc8", 200)])
def test_a_control_command_goes_in_a_bc_frame(bench, redis, directive, data, expected):
    flight = Pass(bench, redis)
    assert "terminate it first" in flight.refusal_of("link", "cop1", "LAB_INT", *directive.split())
    flight.direct("terminate")
    assert flight.direct(directive)["state"] == "initialising_with_bc"
    flight.expect(tc_frame(data, flags=3))
    flight.direct("t1 0.05")
    flight.report_until_active(expected)
    assert f"directive {directive}, by" in flight.gateway.export("--events").decode()


def test_silence_leads_to_retransmissions_and_then_to_suspension(bench, redis):
    flight = Pass(bench, redis, arguments="timeout=suspend limit=2")
    flight.direct("t1 2")
    flight.send_pings(1)
    flight.expect(tc_frame(ping(1), 5))
    flight.wait_for_cop1(state="suspended")
    assert (flight.history(), flight.alarms()) == (["written"], [("LAB_INT", "SUSPENDED")])
    flight.direct("t1 900")
    flight.direct("resume")
    flight.report(6)
    assert flight.history() == ["written acknowledged"]


def test_a_long_command_goes_in_segments_that_nothing_comes_between(bench, redis):
    flight = Pass(bench, redis, arguments="map=3 length=12")
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    flight.expect(tc_frame(b"\x43" + ping(1)[:4], 5), tc_frame(b"\x83" + ping(1)[4:], 6))
    bypass = redis.request("HEAT", {"WATTS": 1}, bypass="true")
    flight.report(6, RETRANSMIT)
    flight.expect(tc_frame(b"\x83" + ping(1)[4:], 6))
    flight.report(7)
    assert redis.result_of(bypass) == "SUCCESS"
    flight.expect(tc_frame(b"\xc3\0\x09\1\0", flags=2))
    assert flight.history() == ["written acknowledged", "written"]
    assert "must fit in one frame" in flight.refusal_of("cmd", "--bypass", "LAB PING with N 2")


def test_a_verifier_waits_for_a_command_that_has_yet_to_arrive(bench, redis):
    operations = 'SELECT_COMMAND LAB PING\nACCEPTED_IF "LAB STATUS ACCEPTED increases" 0.01'
    flight = Pass(bench, redis, operations=operations)
    flight.report(5, packet=status(accepted=0))
    flight.send_pings(1)
    flight.report(5, RETRANSMIT, status(accepted=0))
    flight.expect(tc_frame(ping(1), 5))
    flight.report(5, RETRANSMIT, status(accepted=1))
    assert flight.history() == ["written"]
    flight.report(6)
    assert flight.history() == ["written acknowledged accepted"]


def test_what_telemetry_shows_before_a_command_goes_again_is_not_its_doing(bench, redis):
    flight = Pass(bench, redis, operations=VERIFIED)
    flight.report(5, packet=status())
    assert redis.command("HEAT", {"WATTS": 50}) == "SUCCESS"
    flight.report(5, packet=status(rejected=1))
    flight.report(5, RETRANSMIT)
    flight.expect(*[tc_frame(b"\0" + heat(50)[1:], 5)] * 2)
    flight.report(6, packet=status(accepted=1, rejected=1, watts=50))
    assert flight.history() == ["written acknowledged accepted completed"]

    assert redis.command("HEAT", {"WATTS": 60}) == "SUCCESS"
    assert redis.command("HEAT", {"WATTS": 0}, bypass="true") == "SUCCESS"
    flight.report(6, LOCKOUT)
    assert flight.history()[1:] == ["written uncertain", "written"]


def test_a_value_that_is_right_anyway_does_not_complete_an_uncertain_command(bench, redis):
    flight = Pass(bench, redis, operations='SELECT_COMMAND LAB HEAT\nCOMPLETED_IF "LAB STATUS WATTS == <WATTS>" 900')
    assert redis.command("HEAT", {"WATTS": 50}) == "SUCCESS"
    flight.report(5, packet=status(watts=50))
    flight.report(5, LOCKOUT, status(watts=50))
    assert flight.history() == ["written uncertain unknown"]
    assert b",uncertain," in flight.gateway.export("--commands", "--format", "csv")


def test_an_interlock_that_holds_a_queue_gets_its_own_command_through(bench, redis):
    flight = Pass(bench, redis, operations='ON_LIMIT LAB HK TEMP RED_HIGH "LAB HEAT with WATTS 0"')
    for words in (("add", "LAB HEAT with WATTS 50"), ("add", "LAB HEAT with WATTS 60"), ("release",)):
        assert flight.gateway.tool("queue", *words).returncode == 0
    frames = [tc_frame(b"\0" + heat(50)[1:], 5), tc_frame(b"\0" + heat(0)[1:], 6)]
    flight.expect(frames[0])
    flight.report(5, packet=lab.housekeeping(60))
    flight.expect(frames[1])
    flight.report(5, RETRANSMIT)
    flight.expect(*frames)
    flight.report(7)
    assert flight.history() == ["written acknowledged"] * 2
    flight.assert_nothing_was_sent()


def test_a_server_does_not_send_one_clients_frame_to_the_next(bench, redis):
    port = bench.new_port()
    layers = f"PROTOCOL WRITE TC_FRAMES scid={SCID} cop1=TRUE t1=900 start=manual\n{DOWN}"
    gateway = bench.start(redis, lab.block(f"tcpip_server_interface.rb {port} {port} 10 nil", more=layers))
    modem = bench.new_client(port)
    gateway.wait_for_status(lambda it: it["links"][0]["clients"] == 1)
    for directive in ("set-vs 5", "initiate-unchecked"):
        assert gateway.tool("link", "cop1", "LAB_INT", *directive.split()).returncode == 0
    assert redis.command("PING", {"N": 1}) == "SUCCESS" and modem.receive(13) == tc_frame(ping(1), 5)
    modem.hang_up()
    gateway.wait_for("COP-1 stopped: the link failed: closed by the other end (alert LLIF)")


def test_clcws_are_read_while_the_journal_is_full(bench, redis):
    flight = Pass(bench, redis, "--journal-mb", 1, "--http", f"{HOST}:0")
    flight.send_pings(1)
    redis.process.freeze()
    flood = b"".join(tm_frame(count, lab.numbered([count]), 0x01000005, vc=1) for count in range(30000))
    flight.downlink.send(flood + tm_frame(0, clcw=0x01000006))
    flight.wait_for_cop1(outstanding=0)
    now = flight.gateway.status()
    assert now["journal"]["full"] and now["links"][0]["discarded"]["no_room"]["times"] > 0
    assert Api(port_of(flight.gateway)).console("send", command="LAB PING with N 2")["outcome"] == "written"
    flight.expect(tc_frame(ping(2), 6))
    redis.process.thaw()
    kept = 30000 - now["links"][0]["discarded"]["no_room"]["times"]
    assert lab.numbers_in(redis, kept) == list(range(kept))


def test_without_cop1_frames_bypass_and_nothing_is_called_acknowledged(bench, redis):
    gateway, modem = bench.connect(redis, protocol="", more=f"PROTOCOL READ_WRITE TC_FRAMES scid={SCID}\n{DOWN}")
    assert "it has no COP-1" in gateway.tool("cmd", "--until", "acknowledged", "LAB PING with N 1").stderr
    assert "no TC_FRAMES with cop1=TRUE" in gateway.tool("link", "cop1", "LAB_INT").stderr
    assert redis.command("PING", {"N": 2}) == "SUCCESS"
    assert modem.receive(13) == tc_frame(ping(2), flags=2)


@pytest.mark.parametrize(
    "lines, message",
    [
        ("", "COP-1 needs CLCWs"),
        (" clcw=NOWHERE", "clcw= names NOWHERE"),
        ("\nPROTOCOL READ AOS_FRAMES length=99 scid=1", "COP-1 needs CLCWs"),
        (f"\n{DOWN}\nOPTION STORED_TELEMETRY TRUE", "COP-1 needs CLCWs"),
        (f"\n{DOWN}\nPROTOCOL WRITE CLTU", "plugin.txt:7: CLTU goes before TC_FRAMES"),
        (f" number=3\n{DOWN}", "number= is for `groundgate frame`"),
        (f"\n{DOWN}\nPROTOCOL READ_WRITE CMD_RESPONSE", "cannot run beside CMD_RESPONSE"),
    ],
)
def test_a_cop1_that_could_not_work_is_refused_with_its_line(bench, lines, message):
    plugin = bench.write_plugin(lab.interface(1, "", more=f"PROTOCOL WRITE TC_FRAMES scid=1 cop1=TRUE{lines}"))
    done = groundgate("check", plugin)
    assert done.returncode == 1 and message in done.stderr
    assert "plugin.txt:5: " in done.stderr or message.startswith("plugin.txt")


def test_the_simulated_spacecraft_obeys_each_command_once_through_a_lossy_radio(bench, redis):
    ports = ("--inst-port=0", "--inst2-port=0", "--radio-port=0")
    simulator = bench.spawn(GROUNDGATE, "sim", "--radio", "--loss", 20, "--housekeeping", 20, *ports)
    ports = json.loads(simulator.wait_for("radio_port"))
    bench.plugin.mkdir()
    (bench.plugin / "targets").symlink_to(ROOT / "tools/demo/plugin/targets")
    (bench.plugin / "plugin.txt").write_text(
        (ROOT / "tools/demo/radio/plugin.txt").read_text().replace("limit=10", "limit=99")
    )
    variables = [f"--var={name}={ports[name]}" for name in ("radio_port", "inst2_port")]
    gateway = bench.run(redis.url, "--max-command-age", 900, *variables)
    gateway.wait_for("COP-1 is active")
    assert gateway.tool("cmd", "--no-wait", "-", stdin="INST NOOP\n" * 40).returncode == 0
    now = gateway.wait_for_status(lambda it: it["verified"]["acknowledged"] == 40)
    assert gateway.tool("cmd", "--until", "acknowledged", "INST SET_HEATER with SETPOINT 33").returncode == 0
    reports = (json.loads(entry["json_data"]) for entry in redis.follow("DEFAULT__DECOM__{INST}__HEALTH_STATUS"))
    assert next(values for values in reports if values["SETPOINT"] == 33)["ACCEPTED"] == 41
    radio = now["links"][0]
    assert radio["cop1"]["retransmissions"] > 0 and radio["frames"]["corrected_symbols"] > 0
