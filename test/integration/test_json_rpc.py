"""COSMOS's JSON-RPC API, and the console's calls."""

import contextlib
import json
import signal
import time

import lab
import pytest
from api_client import (
    DEFINITIONS,
    HOT,
    MILD,
    PASSWORD,
    PASSWORDS,
    QUERY_DEFINITIONS,
    QUERY_PROTOCOL,
    WIDE,
    Api,
    Live,
    RpcError,
    Site,
    port_of,
)
from harness import GROUNDGATE, HOST, PATIENCE


@pytest.fixture
def site(bench, redis):
    return Site(bench, redis)


def raw(text):
    return {"json_class": "String", "raw": list(bytes.fromhex(text))}


def outcomes(site):
    return [(entry["text"], entry["outcome"]) for entry in reversed(site.api.console("commands")["commands"])]


def test_a_procedure_runs_against_the_demo(bench):
    demo = bench.spawn(GROUNDGATE, "demo", "--data-dir", bench.folder, "--http", f"{HOST}:0", **PASSWORDS)
    port = port_of(demo)
    assert demo.wait_for("Two simulated instruments").endswith(f" at http://{HOST}:{port}/")
    demo.wait_for("INST_INT: connected")
    api, other = (bench.enter_context(contextlib.closing(Api(port))) for _ in range(2))
    token = api.log_in(PASSWORD)[1]
    assert token.startswith("ses_") and other.log_in(PASSWORD)[1] != token
    live = bench.enter_context(contextlib.closing(Live(port))).subscribe(token=token, packets=["INST HEALTH_STATUS"])

    def wait_check(item, value):
        deadline = time.monotonic() + PATIENCE
        while other.call("tlm", "INST", "HEALTH_STATUS", item, type="CONVERTED") != value:
            assert live.receive() and time.monotonic() < deadline

    api.call("cmd", "INST SET_MODE with MODE SCIENCE")
    assert api.refusal("cmd", "INST OPEN_COVER").data["class"] == "HazardousError"
    api.call("cmd_no_hazardous_check", "INST OPEN_COVER")
    api.call("cmd", "INST", "SET_HEATER", {"SETPOINT": 35}, timeout=0)
    wait_check("SETPOINT", 35)
    assert [api.call("tlm", f"INST HEALTH_STATUS {item}") for item in ("MODE", "COVER", "ACCEPTED")] == [
        "SCIENCE",
        "OPEN",
        3,
    ]
    assert api.call("get_tlm_cnt", "INST HEALTH_STATUS") > 0
    assert demo.stop() == 0


def test_a_command_is_sent_in_each_spelling_and_recorded(site):
    assert site.api.call("cmd", "lab heat with watts 20") == {
        "target_name": "LAB",
        "cmd_name": "HEAT",
        "cmd_params": {"WATTS": 20},
        "range_check": "true",
        "hazardous_check": "true",
        "raw": "false",
        "cmd_string": 'cmd("LAB HEAT with WATTS 20")',
        "username": f"script {HOST}",
        "validate": "true",
        "manual": "false",
        "log_message": "true",
        "obfuscated_items": "[]",
    }
    site.api.call("CMD", "lab", "heat")
    site.api.call("cmd", "LAB", "HEAT", {"watts": 30, "BANK": "MAIN"}, queue=False)
    assert site.api.call("cmd", "LAB", "LOAD", {"KEY": raw("dead")})["obfuscated_items"] == '["KEY"]'
    assert site.instrument.receive(17) == bytes.fromhex("04091400 04090a00 04091e00 050202dead")
    entries = site.redis.read("DEFAULT__DECOMCMD__{LAB}__HEAT", 3)
    assert [json.loads(entry["json_data"])["WATTS"] for entry in entries] == [20, 10, 30]
    assert outcomes(site)[-1] == ('cmd("LAB LOAD with KEY *****")', "written")


def test_each_variant_skips_only_the_checks_that_it_names(site):
    for prefix, gain in (("cmd", 10), ("cmd_raw", 5)):
        for suffix, allowed in {
            "": (False, False),
            "_no_range_check": (True, False),
            "_no_hazardous_check": (False, True),
            "_no_checks": (True, True),
        }.items():
            for parameters, is_allowed, sent in zip(("WATTS 101", "BANK 1"), allowed, ("04096500", "04090a01")):
                if is_allowed:
                    site.api.call(prefix + suffix, f"LAB HEAT with {parameters}")
                    assert site.instrument.receive(4).hex() == sent
                else:
                    error = site.api.refusal(prefix + suffix, f"LAB HEAT with {parameters}")
                    assert ("not in valid range" if "WATTS" in parameters else "is hazardous") in str(error)
            site.api.call(prefix + suffix, "LAB LOAD with GAIN 5")
            assert site.instrument.receive(5) == bytes([5, 2, gain, 0, 0])


def test_a_hazardous_command_is_answered_with_what_the_client_prompts_with(site):
    error = site.api.refusal("cmd", "LAB HEAT with BANK SPARE", timeout=0)
    assert (error.status, error.code, error.data["class"]) == (409, -32502, "HazardousError")
    assert error.data["instance_variables"] == {
        "@target_name": "LAB",
        "@cmd_name": "HEAT",
        "@cmd_params": {"BANK": "SPARE"},
        "@hazardous_description": "Untested bank",
        "@formatted": "cmd(\"LAB HEAT with BANK 'SPARE'\")",
    }
    assert site.api.call("get_cmd_hazardous", "LAB", "HEAT", {"BANK": "SPARE"}) is True
    assert site.api.call("get_cmd_hazardous", "LAB HEAT") is False
    assert site.api.call("get_cmd_hazardous", "LAB", "PING") is False
    site.assert_nothing_was_sent()


def test_no_hazardous_rpc_refuses_every_variant_but_not_the_console(bench, redis):
    site = Site(bench, redis, "--no-hazardous-rpc", "--allow-raw")
    for method in (
        a + b for a in ("cmd", "cmd_raw") for b in ("", "_no_range_check", "_no_hazardous_check", "_no_checks")
    ):
        error = site.api.refusal(method, "LAB HEAT with BANK 1")
        assert (error.status, error.data["class"]) == (403, "RuntimeError") and "--no-hazardous-rpc" in str(error)
    assert site.api.refusal("send_raw", "LAB_INT", raw("04090a01")).status == 403
    assert site.api.console("send", command="LAB HEAT with BANK SPARE")["outcome"] == "refused"
    site.assert_nothing_was_sent()
    assert site.api.console("send", command="LAB HEAT with BANK SPARE", confirmed=True)["outcome"] == "written"
    assert site.instrument.receive(4).hex() == "04090a01"


def test_a_command_that_is_wrong_is_refused_and_recorded_even_if_nobody_waits(site):
    for params, reason in [
        (["LAB HEAT with WATTS 101"], "not in valid range"),
        (["LAB", "HEAT", {"WATTS": float("nan")}], "WATTS"),
        (["LAB PING"], "Required"),
        (["LAB HAET"], "did you mean HEAT?"),
        (["LAB", "HAET"], "did you mean HEAT?"),
        (["LAB HEAT with WATS 1"], "WATS"),
        (["LAB"], "name is missing"),
        (["LAB LOAD with KEY 'hunter2"], "not closed"),
    ]:
        assert reason in str(site.api.refusal("cmd", *params, timeout=0))
    assert [outcome for text, outcome in outcomes(site)] == ["refused"] * 8
    assert "hunter2" not in json.dumps(site.api.console("commands"))
    site.assert_nothing_was_sent()


def test_a_request_that_is_wrong_gets_the_code_that_cosmos_gives(site):
    for body in ("{", "[]", '{"method": "cmd", "params": "LAB HEAT"}'):
        status, text = site.api.fetch("/openc3-api/api", body)
        assert (status, json.loads(text)["error"]["code"], json.loads(text)["id"]) == (400, -32600, None)
    assert str(site.api.refusal("script_run")) == "The call 'script_run' is not served by groundgate"
    assert site.api.refusal("cmd", "LAB HEAT", scope=None).code == -32500
    assert site.api.refusal("cmd", "LAB HEAT", scope="OTHER").code == -32501
    for params in ([], [1], ["LAB", "HEAT", [1]], ["LAB", "HEAT", {}, {}]):
        assert site.api.refusal("cmd", *params).code == -32602
    for name, value in {"WATTS": 50, "timeout": "soon", "queue": "LATER", "log_message": "no"}.items():
        assert name in str(site.api.refusal("cmd", "LAB HEAT", **{name: value}))
    site.assert_nothing_was_sent()


def test_fire_and_forget_sends_each_once_and_in_order(site):
    for number in range(200):
        site.api.call("cmd", "LAB", "PING", {"N": number}, timeout=0)
    assert site.instrument.receive(1200) == lab.pings(range(200))
    site.assert_nothing_was_sent()
    assert site.api.call("get_cmd_cnt", "LAB PING") == 201


def test_a_call_waits_for_the_outcome_unless_its_timeout_says_otherwise(bench, redis):
    site = Site(bench, redis, definitions=QUERY_DEFINITIONS, protocol=QUERY_PROTOCOL)
    site.api.call("cmd", "LAB MEASURE", timeout=0)
    assert "not known yet" in str(site.api.refusal("cmd", "LAB MEASURE", timeout=0.01))
    site.api.start_call("cmd", "LAB MEASURE")
    for volts in b"123":
        assert site.instrument.receive(6) == b"MEAS?\n"
        site.instrument.send(bytes([volts]) + b"\n")
    assert site.api.finish_call()["cmd_name"] == "MEASURE"
    assert site.api.call("tlm", "LAB READING VOLTS") == 3


def test_a_command_is_answered_before_the_gateway_stops(bench, redis):
    site = Site(bench, redis, definitions=QUERY_DEFINITIONS, protocol=QUERY_PROTOCOL)
    site.api.start_call("cmd", "LAB MEASURE")
    assert site.instrument.receive(6) == b"MEAS?\n"
    assert site.gateway.stop(signal.SIGTERM) == 0
    with pytest.raises(RpcError, match="Command written, no reply"):
        site.api.finish_call()
    assert site.instrument.receive() == b""


def test_a_command_outlasts_its_caller_and_a_reload(bench, redis):
    site = Site(bench, redis, definitions=QUERY_DEFINITIONS, protocol=QUERY_PROTOCOL)
    leaver = site.new_api()
    leaver.start_call("cmd", "LAB MEASURE")
    assert site.instrument.receive(6) == b"MEAS?\n"
    leaver.close()
    site.instrument.send(b"1\n")
    site.api.start_call("cmd", "LAB MEASURE")
    assert site.instrument.receive(6) == b"MEAS?\n"
    bench.write_plugin("", QUERY_DEFINITIONS)
    assert site.gateway.tool("reload").returncode == 0
    with pytest.raises(RpcError, match="Command written, no reply"):
        site.api.finish_call()
    assert [outcome for text, outcome in outcomes(site)] == ["written", "unanswered"]


def test_commands_are_built_disabled_and_written_raw(bench, redis):
    site = Site(bench, redis, "--allow-raw")
    assert site.api.call("build_cmd", "LAB LOAD with GAIN 5")["buffer"] == raw("00020a0000")
    assert site.api.call("build_cmd", "LAB", "LOAD", {"GAIN": 200}, raw=True, range_check=False)["buffer"] == raw(
        "0002c80000"
    )
    site.api.call("disable_cmd", "LAB HEAT")
    error = site.api.refusal("cmd_no_checks", "LAB HEAT")
    assert error.data["class"] == "DisabledError"
    assert error.data["instance_variables"] == {"@target_name": "LAB", "@cmd_name": "HEAT"}
    assert site.api.call("get_cmd", "LAB HEAT")["disabled"] is True
    site.api.call("enable_cmd", "LAB", "HEAT")
    site.api.call("send_raw", "LAB_INT", raw("ff00"))
    site.api.call("cmd", "LAB HEAT")
    assert site.instrument.receive(6).hex() == "ff0004090a00"


def test_the_last_command_is_read_back_even_while_the_streams_are_behind(site):
    assert site.api.call("get_cmd_buffer", "LAB HEAT") is None
    assert site.api.call("get_cmd_time") == [None, None, 0, 0]
    for watts in (20, 30):
        site.instrument.send(lab.numbered(range(20_000)))
        site.api.call("cmd", f"LAB HEAT with WATTS {watts}")
        assert site.api.call("get_cmd_value", "LAB", "HEAT", "WATTS") == watts
    assert site.api.call("get_cmd_value", "LAB", "HEAT", "WATTS", "FORMATTED") == "30 W"
    assert "Unknown type" in str(site.api.refusal("get_cmd_value", "LAB HEAT WATTS", type="COOKED"))
    last = site.api.call("get_cmd_buffer", "LAB HEAT")
    assert last["buffer"]["raw"][1:] == [9, 30, 0] and last["received_count"] == "2"
    time_of_last = divmod(int(last["received_time"]) // 1000, 10**6)
    assert site.api.call("get_cmd_time", "LAB") == ["LAB", "HEAT", *time_of_last]
    assert site.api.call("get_cmd_cnts", [["LAB", "HEAT"], ["LAB", "PING"]]) == [2, 0]


def test_values_are_read_by_type(site):
    call = site.api.call
    assert (call("tlm", "LAB HK TEMP"), call("tlm", "LAB HK RECEIVED_COUNT"), call("get_tlm_buffer", "LAB HK")) == (
        None,
        0,
        None,
    )
    site.deliver(HOT + WIDE, 2)
    assert [call(method, "lab hk temp") for method in ("tlm", "tlm_raw", "tlm_formatted", "tlm_with_units")] == [
        60.0,
        120,
        "60.0 C",
        "60.0 C",
    ]
    assert [call("tlm", "LAB", "HK", "MODE", type=kind) for kind in ("RAW", "CONVERTED", "FORMATTED")] == [
        1,
        "RUN",
        "RUN",
    ]
    assert call("tlm_formatted", "LAB HK LEN") == "5"
    assert [row[1] for row in call("get_tlm_packet", "LAB WIDE")[2:6]] == [
        2**64 - 1,
        1 - 2**63,
        {"json_class": "Float", "raw": "NaN"},
        raw("dead"),
    ]
    assert call("get_tlm_packet", "LAB HK", type="RAW")[2:4] == [["TEMP", 120, "RED_HIGH"], ["MODE", 1, "GREEN"]]
    assert call("get_tlm_packet", "LAB HK", stale_time=-1)[2] == ["TEMP", 60.0, "STALE"]
    names = ["LAB__HK__TEMP__FORMATTED", "LAB__LATEST__MODE__RAW", "LAB__HK__NOPE__RAW"]
    assert call("get_tlm_values", names) == [["60.0 C", "RED_HIGH"], [1, "GREEN"], [None, None]]
    assert call("get_tlm_buffer", "LAB HK") == site.redis.read("DEFAULT__TELEMETRY__{LAB}__HK", 1)[0] | {
        "buffer": raw(HOT)
    }
    assert call("get_tlm_cnt", "LAB HK") == 1 and call("get_tlm_cnts", [["LAB", "WIDE"], ["LAB", "NUMBERED"]]) == [1, 0]
    assert "did you mean TEMP?" in str(site.api.refusal("tlm", "LAB HK TMEP"))
    assert "Historical" in str(site.api.refusal("get_tlm_values", names, start_time="2020-01-01"))
    assert "at most" in str(site.api.refusal("get_tlm_values", names * 4000))


def test_latest_is_the_last_of_the_packets_that_came_together(site):
    site.deliver(lab.numbered([1]) + bytes.fromhex(WIDE), 2)
    assert site.api.call("tlm", "LAB LATEST N") == 2**64 - 1
    site.deliver(bytes.fromhex(WIDE) + lab.numbered([2]), 2)
    assert site.api.call("tlm", "LAB LATEST N") == 2


def test_latest_goes_by_the_packets_own_time(bench, redis):
    timed = """TELEMETRY LAB T{0} BIG_ENDIAN\nAPPEND_ITEM LEN 8 UINT\nAPPEND_ID_ITEM ID 8 UINT {0}
        APPEND_ITEM SECONDS 8 UINT\nITEM PACKET_TIME 0 0 DERIVED\nREAD_CONVERSION unix_time_conversion.rb SECONDS\n"""
    site = Site(bench, redis, definitions=DEFINITIONS + timed.format(7) + timed.format(8))
    site.deliver("03 07 20 03 08 10", 2)
    assert site.api.call("tlm", "LAB LATEST SECONDS") == 0x20
    site.deliver("03 08 30 03 07 21", 2)
    assert site.api.call("get_tlm_values", ["LAB__LATEST__SECONDS__RAW"]) == [[0x30, None]]


def test_an_item_may_be_asked_for_with_its_limits(site):
    site.deliver(HOT)
    names = ["LAB__HK__TEMP__RAW__LIMITS", "LAB__HK__MODE__CONVERTED__LIMITS"]
    assert site.api.call("get_tlm_values", names) == [[120, "RED_HIGH"], ["RUN", "GREEN"]]


def test_a_states_colour_is_changed_by_a_script_or_in_redis(site):
    key, field = "DEFAULT__current_limits_settings", "LAB__HK__MODE"
    site.redis.client.hset(key, field, json.dumps({"state_colors": {"RUN": "RED"}}))
    site.gateway.wait_for("The limits of LAB HK MODE")
    site.deliver(MILD)
    assert site.api.call("get_out_of_limits") == [["LAB", "HK", "MODE", "RED"]]

    site.api.call("set_state_color", "LAB HK MODE", "run", "yellow")
    assert json.loads(site.redis.client.hget(key, field)) == {"state_colors": {"RUN": "YELLOW"}}
    site.deliver(MILD)
    assert [values["MODE__L"] for values in site.redis.values("HK", 2)] == ["RED", "YELLOW"]
    events = (json.loads(entry["event"]) for entry in site.redis.follow("DEFAULT__openc3_limits_events"))
    event = next(event for event in events if event["type"] == "LIMITS_STATE_COLOR")
    assert (event["item_name"], event["state_name"], event["color"]) == ("MODE", "RUN", "YELLOW")
    assert "has no state 'WALK'" in str(site.api.refusal("set_state_color", "LAB HK MODE", "WALK", "RED"))
    assert "GREEN, YELLOW or RED" in str(site.api.refusal("set_state_color", "LAB HK MODE", "RUN", "BLUE"))


def test_a_route_that_is_not_served_is_named(site):
    assert site.api.fetch("/script-api/scripts", {}) == (404, "POST /script-api/scripts is not served by groundgate.\n")
    assert site.api.fetch("/openc3-api/screens") == (404, "GET /openc3-api/screens is not served by groundgate.\n")
    assert site.api.fetch("/healthz", {}) == (405, "This takes GET.\n")


def test_values_are_injected_set_and_overridden(site):
    call = site.api.call
    call("inject_tlm", "LAB", "HK", {"TEMP": 20, "MODE": "RUN"}, type="CONVERTED", stored=False)
    call("inject_tlm", "LAB", "HK", {"TEMP": 99}, type="RAW", stored=True)
    assert [values["MODE__C"] for values in site.redis.values("HK", 2)] == ["RUN", "RUN"]
    assert call("tlm_raw", "LAB HK TEMP") == 20
    call("set_tlm", "LAB HK MODE = 'a = b'", type="CONVERTED")
    call("set_tlm", "LAB", "HK", "TEMP", 7, type="RAW")
    assert (call("tlm", "LAB HK MODE"), call("tlm_raw", "LAB HK TEMP")) == ("a = b", 7)

    call("override_tlm", "LAB HK TEMP = 5", type="ALL")
    site.deliver(MILD)
    assert [call(method, "LAB HK TEMP") for method in ("tlm", "tlm_raw", "tlm_formatted")] == [5, 5, "5"]
    assert call("get_tlm_values", ["LAB__HK__TEMP__RAW", "LAB__HK__MODE__CONVERTED"]) == [[5], ["RUN", "GREEN"]]
    assert json.loads(site.redis.client.hget("DEFAULT__override__LAB", "HK")) == {
        "TEMP": 5,
        "TEMP__C": 5,
        "TEMP__F": "5",
    }
    call("normalize_tlm", "LAB HK TEMP", type="RAW")
    assert [(row["item_name"], row["value_type"]) for row in call("get_overrides")] == [
        ("TEMP", "CONVERTED"),
        ("TEMP", "FORMATTED"),
    ]
    call("normalize_tlm", "LAB HK TEMP", type="ALL")
    assert (call("get_overrides"), call("tlm", "LAB HK TEMP")) == ([], 21.5)


def test_changes_that_come_together_do_not_undo_each_other(site):
    callers = {item: site.new_api() for item in ("LEN", "ID", "TEMP", "MODE")}
    site.redis.process.freeze()
    for item, caller in callers.items():
        caller.start_call("override_tlm", f"LAB HK {item} = 5", type="RAW")
    site.new_api().call("get_overrides")
    site.redis.process.thaw()
    for caller in callers.values():
        caller.finish_call()
    assert {row["item_name"] for row in site.api.call("get_overrides")} == set(callers)


def test_limits_are_read_and_changed(site):
    call = site.api.call
    site.deliver("05 01 0078 00")
    assert sorted(call("get_out_of_limits")) == [["LAB", "HK", "MODE", "YELLOW"], ["LAB", "HK", "TEMP", "RED_HIGH"]]
    ignored = ([], [["LAB", "HK", "TEMP"]], [["LAB", "HK", None]])
    assert [call("get_overall_limits_state", items) for items in ignored] == ["RED", "YELLOW", "GREEN"]
    site.redis.read("DEFAULT__openc3_limits_events", 2)
    events = call("get_limits_events", "0-0", count=2)
    assert [event["new_limits_state"] for _, event in events] == ["RED_HIGH", "YELLOW"]
    assert call("get_limits_events") == call("get_limits_events", events[0][0]) == events[1:]

    assert call("get_limits_groups") == {"THERMAL": [["LAB", "HK", "TEMP"]]}
    for kind, subject in (("limits", "LAB HK TEMP"), ("limits_group", "THERMAL")):
        call(f"disable_{kind}", subject)
        assert (call("limits_enabled", "LAB HK TEMP"), call("get_overall_limits_state")) == (False, "YELLOW")
        call(f"enable_{kind}", subject)
        assert call("limits_enabled", "LAB HK TEMP") is True

    assert "red low <=" in str(site.api.refusal("set_limits", "LAB", "HK", "TEMP", 4, 3, 2, 1))
    assert "does not exist" in str(site.api.refusal("set_limits_set", "TVAC"))
    call("set_limits", "LAB", "HK", "TEMP", 0, 10, 55, 70, None, None, "TVAC")
    assert call("get_limits", "LAB HK TEMP") == {"DEFAULT": [-20, -10, 40, 50], "TVAC": [0, 10, 55, 70]}
    call("set_limits_set", "TVAC")
    assert (call("get_limits_set"), call("get_limits_sets")) == ("TVAC", ["DEFAULT", "TVAC"])
    site.deliver(HOT)
    assert call("get_out_of_limits") == [["LAB", "HK", "TEMP", "YELLOW_HIGH"]]


def test_names_and_definitions_follow_a_reload(bench, site):
    call = site.api.call
    assert call("get_target_names") == ["LAB", "UNKNOWN"] and call("get_target", "lab")["name"] == "LAB"
    assert (
        call("get_all_tlm_names", "LAB")
        == [packet["packet_name"] for packet in call("get_all_tlm", "LAB")]
        == ["HK", "NUMBERED", "WIDE"]
    )
    assert (
        call("get_all_cmd_names", "LAB")
        == [packet["packet_name"] for packet in call("get_all_cmds", "LAB")]
        == ["HEAT", "LOAD", "PING"]
    )
    assert call("get_tlm", "LAB HK") == json.loads(site.redis.client.hget("DEFAULT__openc3tlm__LAB", "HK"))
    assert (call("get_item", "LAB HK TEMP")["units"], call("get_param", "LAB HEAT WATTS")["maximum"]) == ("C", 100)
    assert call("get_item", "LAB HK RECEIVED_COUNT")["data_type"] == "DERIVED"
    assert "RECEIVED_COUNT" in call("get_packet_derived_items", "LAB HK")
    assert {"TEMP", "SIGNED"} < set(call("get_all_tlm_item_names", "LAB"))
    before = site.api.console("catalog")
    bench.write_plugin(lab.interface(site.instrument.port), DEFINITIONS.replace("WIDE", "BROAD"))
    assert site.gateway.tool("reload").returncode == 0
    assert call("get_all_tlm_names", "LAB") == ["BROAD", "HK", "NUMBERED"]
    assert site.api.console("status")["catalog_id"] == site.api.console("catalog")["id"] != before["id"]


def test_interfaces_and_routers_are_described_and_controlled(bench, redis):
    port = bench.new_port()
    site = Site(bench, redis, more=f"ROUTER TOOLS tcpip_server_interface.rb {port} {port} 10 nil BURST\nMAP_TARGET LAB")
    call = site.api.call
    site.deliver(HOT)
    assert (call("get_interface_names"), call("get_router_names")) == (["LAB_INT"], ["TOOLS"])
    assert call("get_all_interface_info") == [["LAB_INT", "CONNECTED", 0, 0, 0, 0, 5, 0, 1, False]]
    assert call("get_target_interfaces")[0] == ["LAB", "LAB_INT"]

    call("interface_target_disable", "LAB_INT", "LAB", cmd_only=True)
    interface = call("get_interface", "lab_int")
    assert (interface["cmd_target_enabled"], interface["tlm_target_enabled"]) == ({"LAB": False}, {"LAB": True})
    assert "disabled on LAB_INT" in str(site.api.refusal("cmd", "LAB HEAT"))
    call("interface_target_enable", "LAB_INT", "LAB")
    call("disconnect_interface", "LAB_INT")
    assert str(site.api.refusal("cmd", "LAB HEAT")) == "Interface not connected: LAB_INT"
    assert site.instrument.receive() == b""
    call("connect_interface", "LAB_INT")
    site.instrument.accept()
    site.gateway.wait_for("LAB_INT: connected", times=2)
    site.assert_nothing_was_sent()

    call("disconnect_router", "TOOLS")
    assert call("get_router", "TOOLS")["state"] == call("get_all_router_info")[0][1] == "DISCONNECTED"
    call("connect_router", "TOOLS")
    site.gateway.wait_for("TOOLS: listening", times=2)
    assert "does not exist" in str(site.api.refusal("get_router", "LAB_INT"))


def test_commands_and_values_work_while_redis_is_down(bench):
    site = Site(bench, bench.new_redis())
    site.api.call("disable_cmd", "LAB LOAD")
    live = site.new_live().subscribe(packets=["LAB HK"])
    site.redis.process.kill()
    site.gateway.wait_for("trying again")
    site.instrument.send(HOT)
    assert live.receive()["values"]["TEMP"] == 120
    assert (site.api.call("tlm", "LAB HK TEMP"), site.api.call("get_tlm_cnt", "LAB HK")) == (60.0, 1)
    assert site.api.refusal("cmd", "LAB LOAD").data["class"] == "DisabledError"
    site.api.call("cmd", "LAB HEAT with WATTS 20")
    assert site.instrument.receive(4).hex() == "04091400"
    assert "Redis" in str(site.api.refusal("get_cmd_buffer", "LAB HEAT"))
    site.redis.start()
    assert len(site.redis.read("DEFAULT__COMMAND__{LAB}__HEAT", 1)) == 1
    site.assert_nothing_was_sent()


def test_the_console_gets_history_previews_alarms_and_unknown_packets(site):
    site.deliver(MILD + HOT + "037f00", 3)
    site.redis.values("HK", 2)
    names = {"target_name": "LAB", "packet_name": "HK"}
    assert [value for _, value in site.api.console("history", **names, item_name="TEMP")["points"]] == [21.5, 60.0]
    assert site.api.console("status")["out_of_limits"] == [
        names | {"item_name": "TEMP", "state": "RED_HIGH", "value": "60.0 C", "shown": "60.0 C", "quality": "live"}
    ]
    assert site.api.console("definition", kind="telemetry", **names)["limits_set"] == "DEFAULT"
    assert [(packet["link"], packet["hex"].lower()) for packet in site.api.console("unknown")["packets"]] == [
        ("LAB_INT", "037f00")
    ]
    preview = site.api.console("preview", command="LAB HEAT with BANK SPARE")
    assert (bytes.fromhex(preview["hex"])[1:], preview["hazard"], preview["obstacle"]) == (
        b"\x09\x0a\x01",
        "Untested bank",
        "",
    )
    assert site.api.fetch("/api/preview", {"command": "LAB NOPE"})[0] == 400
    assert [site.api.fetch(*request)[0] for request in (("/api/nope", {}), ("/api/send",), ("/nope",))] == [
        404,
        405,
        404,
    ]
    assert outcomes(site) == []
    site.assert_nothing_was_sent()
