"""Large packets, answers and definitions cost only themselves, and their memory is given back."""

import concurrent.futures
import json
import random
import resource
import struct

import lab
import pytest
from api_client import Site
from harness import IS_SANITIZED, strict_json
from lab import LONG_PROTOCOL, frame

LARGEST = (16 << 20) - 64
BIG_RAW = "DEFAULT__TELEMETRY__{LAB}__BIG"
BINARY = "TELEMETRY LAB BIG BIG_ENDIAN\nAPPEND_ID_ITEM ID 16 UINT 7\nAPPEND_ITEM TEMP 16 UINT\n"
BINARY += "LIMITS DEFAULT 1 ENABLED 1 2 60 70\n"
BLOCK = BINARY + "APPEND_ITEM DATA 0 BLOCK\n"
IMAGE = BINARY + "APPEND_ARRAY_ITEM DATA 16 UINT 0\nPOLY_READ_CONVERSION 0 0.5\nUNITS Volts V\n"
BITS = BINARY + "APPEND_ARRAY_ITEM DATA 1 UINT 0\n"
DOCUMENT = """TELEMETRY LAB BIG BIG_ENDIAN\nACCESSOR {}Accessor\nAPPEND_ID_ITEM ID 16 UINT 7\nKEY $.id
APPEND_ITEM TEMP 16 UINT\nKEY $.t\nLIMITS DEFAULT 1 ENABLED 1 2 60 70\n{}\nKEY $.d\n"""
ARRAY = "APPEND_ARRAY_ITEM DATA 8 UINT 0"
limits_memory = pytest.mark.skipif(IS_SANITIZED, reason="the sanitizers take memory of their own")


def numbered(*numbers):
    return b"".join(frame(lab.numbered([number])) for number in numbers)


def binary(data, temp=80):
    return struct.pack(">HH", 7, temp) + data


def noise(size):
    return random.Random(1).randbytes(size)


def json_array(count):
    return b'{"d":[' + b"1," * (count - 1) + b'1],"t":80,"id":7}'


def cbor_array(count):
    return b"\xa3\x61d\x9a" + struct.pack(">I", count) + b"\1" * count + b"\x61t\x18\x50\x62id\7"


def megabytes(gateway, field="VmRSS"):
    with open(f"/proc/{gateway.pid}/status") as status:
        return int(status.read().split(f"{field}:")[1].split()[0]) >> 10


def limit_memory(gateway, size):
    resource.prlimit(gateway.pid, resource.RLIMIT_AS, (size << 20, resource.RLIM_INFINITY))


def leave_room(gateway, size):
    """Limits its data, not its address space, of which a thread reserves 64 MiB whenever it first allocates."""
    most = (megabytes(gateway, "VmData") + size) << 20
    resource.prlimit(gateway.pid, resource.RLIMIT_DATA, (most, resource.RLIM_INFINITY))


def connect(bench, redis, definitions, *flags):
    gateway, instrument = bench.connect(
        redis, *flags, definitions=lab.DEFINITIONS + definitions, protocol=LONG_PROTOCOL
    )
    gateway.wait_for("ready")
    return gateway, instrument


def wait_for_current(redis, count):
    redis.wait_until("DEFAULT__tlm__LAB", lambda: redis.current("BIG").get("RECEIVED_COUNT") == count)
    return redis.current("BIG")


@limits_memory
@pytest.mark.parametrize(
    "definitions, make, elements",
    [
        (BLOCK, lambda: binary(noise(LARGEST)), None),
        (BITS, lambda: binary(noise(LARGEST)), None),
        (IMAGE, lambda: binary(noise(LARGEST)), None),
        (DOCUMENT.format("Json", ARRAY), lambda: json_array(LARGEST // 2), LARGEST // 2),
        (DOCUMENT.format("Cbor", ARRAY), lambda: cbor_array(LARGEST), LARGEST),
    ],
    ids=["block", "bit array", "converted array", "JSON", "CBOR"],
)
def test_the_largest_packet_of_each_shape_fits_in_a_gigabyte_and_gives_it_back(
    bench, redis, definitions, make, elements
):
    gateway, instrument = connect(bench, redis, definitions)
    limit_memory(gateway, 1024)
    before, packet = megabytes(gateway), make()
    instrument.send(numbered(1) + frame(packet) + numbered(2))

    assert lab.numbers_in(redis, 2) == [1, 2]
    assert redis.read(BIG_RAW, 1)[0]["buffer"] == packet
    for values in (redis.values("BIG", 1)[0], wait_for_current(redis, 1)):
        assert (values["TEMP"], values["TEMP__L"]) == (80, "RED_HIGH")
        assert values["DATA"] == ([1] * elements if elements else None)
    assert [line["packet_name"] for line in gateway.exported("--packet", "NUMBERED")] == ["NUMBERED"] * 2
    assert gateway.status()["decoding"] == {"items_too_large": 0 if elements else 1, "failures": 0, "set_aside": 0}
    assert bool(gateway.matching("LAB BIG: DATA is null")) == (not elements)
    gateway.compacted()
    assert megabytes(gateway) - before < 50


def test_a_large_array_has_the_same_values_wherever_it_is_shown(bench, redis):
    site = Site(bench, redis, definitions=lab.DEFINITIONS + IMAGE, protocol=LONG_PROTOCOL)
    whole, some = site.new_live().subscribe(packets=["LAB BIG"]), site.new_live().subscribe(items=["LAB BIG DATA"])
    raw = [number * 7 % 65536 for number in range(200_000)]
    packet = binary(struct.pack(f">{len(raw)}H", *raw))
    expected = {"DATA": raw, "DATA__C": [n / 2 for n in raw], "DATA__F": [f"{n / 2} V" for n in raw]}
    site.instrument.send(frame(packet))

    for values in (
        redis.values("BIG", 1)[0],
        wait_for_current(redis, 1),
        whole.receive()["values"],
        some.receive()["values"],
        site.gateway.exported()[0]["values"],
    ):
        assert {key: values[key] for key in expected} == expected
    names = [f"LAB__BIG__{item}" for item in ("DATA__RAW", "TEMP__RAW", "DATA__CONVERTED", "DATA__FORMATTED")]
    rows = [[raw, None], [80, "RED_HIGH"], [expected["DATA__C"], None], [expected["DATA__F"], None]]
    assert site.api.call("get_tlm_values", names) == rows
    assert ["DATA", expected["DATA__C"], None] in site.api.call("get_tlm_packet", "LAB BIG")
    assert site.api.call("tlm_raw", "LAB BIG DATA") == raw
    assert bytes(site.api.call("get_tlm_buffer", "LAB BIG")["buffer"]["raw"]) == packet
    if not IS_SANITIZED:  # There, it takes minutes to write an answer as far as the limit.
        assert "over its limit" in str(site.api.refusal("get_tlm_values", ["LAB__BIG__DATA__FORMATTED"] * 100))


def test_setting_one_form_of_a_large_item_leaves_the_others(bench, redis):
    site = Site(bench, redis, definitions=lab.DEFINITIONS + IMAGE, protocol=LONG_PROTOCOL)
    site.deliver(frame(binary(b"\0\2" * 200_000)))
    site.api.call("set_tlm", "LAB", "BIG", "DATA", [5])
    assert site.api.call("tlm", "LAB BIG DATA") == [5]
    assert site.api.call("tlm_raw", "LAB BIG DATA") == [2] * 200_000


def test_an_item_past_its_own_limit_is_null_in_an_answer_that_has_the_rest(bench, redis):
    definitions = lab.DEFINITIONS + DOCUMENT.format("Json", "APPEND_ITEM DATA 0 OBJECT")
    site = Site(bench, redis, definitions=definitions, protocol=LONG_PROTOCOL)
    site.instrument.send(frame(json.dumps({"id": 7, "t": 30, "d": {"a": [0] * 1_100_000}}).encode()))
    redis.read(BIG_RAW, 1)
    assert site.api.call("get_tlm_packet", "LAB BIG")[1:3] == [["TEMP", 30, "GREEN"], ["DATA", None, None]]


def test_a_limits_event_has_the_value_that_was_converted_from_a_long_text(bench, redis):
    length = "APPEND_ITEM LOG 0 STRING\nLIMITS DEFAULT 1 ENABLED 1 2 60 70\n"
    length += "GENERIC_READ_CONVERSION_START\nvalue.length\nGENERIC_READ_CONVERSION_END\n"
    _, instrument = connect(bench, redis, BINARY + length)
    instrument.send(frame(binary(b"a" * 2000)))
    assert "LOG = 2000 is RED_HIGH" in redis.read("DEFAULT__openc3_limits_events", 2)[1]["event"]


@pytest.mark.parametrize("size", [9_000, 200_000])
def test_an_item_of_a_long_document_has_a_history(bench, redis, size):
    doubled = "APPEND_ITEM DATA 16 UINT\nGENERIC_READ_CONVERSION_START\nvalue * 2\nGENERIC_READ_CONVERSION_END"
    site = Site(bench, redis, definitions=lab.DEFINITIONS + DOCUMENT.format("Json", doubled), protocol=LONG_PROTOCOL)
    site.instrument.send(frame(json.dumps({"id": 7, "d": 4, "pad": "x" * size}).encode()))
    redis.values("BIG", 1)
    [(_, value)] = site.api.console("history", target_name="LAB", packet_name="BIG", item_name="DATA")["points"]
    assert value == 8


def test_a_hazardous_state_is_found_among_any_number_of_elements(bench, redis):
    fire = "COMMAND LAB FIRE BIG_ENDIAN\nACCESSOR JsonAccessor\nAPPEND_ARRAY_PARAMETER M 8 UINT 0\nKEY $.m\n"
    connect(bench, redis, fire + "STATE SAFE 0\nSTATE FIRE 1 HAZARDOUS\n")
    assert redis.command("FIRE", {"M": [0] * 1_100_000 + [1]}).startswith("HazardousError")


def test_packets_and_their_limits_events_keep_their_order_around_large_ones(bench, redis):
    gateway, instrument = connect(bench, redis, DOCUMENT.format("Json", ARRAY))
    temperatures = [80, 30, 65, 65, 80, 30]
    documents = [{"id": 7, "t": temp, "d": [1] * (1 if n % 2 else 200_000)} for n, temp in enumerate(temperatures)]
    instrument.send(b"".join(frame(json.dumps(document).encode()) for document in documents))

    shown = [(values["TEMP"], len(values["DATA"])) for values in redis.values("BIG", 6)]
    assert shown == [(document["t"], len(document["d"])) for document in documents]
    events = [strict_json(entry["event"]) for entry in redis.read("DEFAULT__openc3_limits_events", 5)]
    assert [event["new_limits_state"] for event in events] == ["RED_HIGH", "GREEN", "YELLOW_HIGH", "RED_HIGH", "GREEN"]
    assert wait_for_current(redis, 6)["DATA"] == [1]
    assert not gateway.matching("not reading")


def test_a_large_document_that_has_been_read_is_journaled_at_a_stop(bench, redis):
    gateway, instrument = connect(bench, redis, DOCUMENT.format("Json", ARRAY))
    instrument.send(frame(json_array(4_000_000)) + numbered(1))
    redis.wait_for_link(rxcnt=2)
    assert gateway.stop() == 0
    assert [line["packet_name"] for line in gateway.exported()] == ["BIG", "NUMBERED"]


@limits_memory
def test_running_out_of_memory_for_a_packet_or_a_request_costs_only_that(bench, redis):
    load = "COMMAND LAB LOAD BIG_ENDIAN\nAPPEND_ARRAY_PARAMETER DATA 8 UINT 0\n"
    gateway, instrument = connect(bench, redis, DOCUMENT.format("Json", ARRAY) + load)
    instrument.send(frame(json_array(100_000)))
    wait_for_current(redis, 1)
    leave_room(gateway, 120)

    packet = json_array(LARGEST // 2)
    instrument.send(frame(packet) + numbered(1))
    assert lab.numbers_in(redis, 1) == [1]
    assert redis.read("DEFAULT__TELEMETRY__{UNKNOWN}__UNKNOWN", 1)[0]["buffer"] == packet
    assert "out of memory" in gateway.link()["unknown_samples"][0]["reason"]

    assert "no memory" in redis.command("LOAD", {"DATA": [1] * 5_000_000})
    assert redis.command("PING", {"N": 5}) == "SUCCESS"
    assert instrument.receive(10) == frame(b"\0" + lab.pings([5])[1:])


@limits_memory
def test_a_request_that_there_is_no_memory_to_read_is_refused_once_there_is(bench, redis):
    gateway, instrument = connect(bench, redis, "")
    instrument.send(numbered(1))
    assert lab.numbers_in(redis, 1) == [1]
    leave_room(gateway, 115)  # For the request once, but not for its copy.
    request = redis.request("PING", {"N": 4}, padding="x" * (60 << 20))
    gateway.wait_for("no memory for a reply")
    instrument.send(numbered(2))
    assert lab.numbers_in(redis, 2) == [1, 2]

    leave_room(gateway, 1024)
    assert redis.result_of(request).startswith("Not sent")
    while (result := redis.command("PING", {"N": 5})) != "SUCCESS":
        assert "was not taking requests" in result
    assert instrument.receive(10) == frame(b"\0" + lab.pings([5])[1:])


def test_a_packet_in_whose_decoding_two_runs_have_ended_is_set_aside(bench, redis):
    slow = BINARY + "APPEND_ARRAY_ITEM DATA 8 UINT 0\nGENERIC_READ_CONVERSION_START\n"
    slow += "(0..500).sum + value\nGENERIC_READ_CONVERSION_END\n"
    gateway, instrument = connect(bench, redis, slow)
    packet, watch = binary(noise(4 << 20)), gateway.data / "journal/decoding"
    instrument.send(numbered(1) + frame(packet) + numbered(2))
    redis.wait_for_link(rxcnt=3)
    for _ in range(2):
        gateway.wait_for("ready")
        while not any(watch.read_bytes()[32:]):
            gateway.status()
        gateway.kill()
        gateway = bench.run(redis.url)

    gateway.wait_for("is set aside")
    assert lab.numbers_in(redis, 2) == [1, 2]
    assert redis.read(BIG_RAW, 1)[0]["buffer"] == packet
    assert not redis.client.exists("DEFAULT__DECOM__{LAB}__BIG")
    assert gateway.stop() == 0
    gateway = bench.run(redis.url)
    gateway.wait_for("ready")
    assert "ALARM: 1 packets are set aside" in gateway.tool("status").stdout


@limits_memory
def test_stalled_clients_of_a_router_share_one_backlog_and_do_not_hold_up_one_that_reads(bench, redis):
    port = bench.new_port()
    router = f"ROUTER OUT tcpip_server_interface.rb {port} nil 3600 nil {LONG_PROTOCOL}\nMAP_TARGET LAB"
    gateway, instrument = bench.connect(
        redis,
        "--publish",
        "latest",
        definitions=lab.DEFINITIONS + BLOCK + "HIDDEN",
        protocol=LONG_PROTOCOL,
        more=router,
    )
    gateway.wait_for("OUT: listening")
    reader, *_ = [bench.new_client(port, window=4096 if index else None) for index in range(101)]
    redis.wait_for_link("OUT", "router", clients=101)
    piece = frame(binary(noise(50_000))) * 20
    for _ in range(20):
        instrument.send(piece)
        assert reader.receive(len(piece)) == piece
    redis.wait_for_link("OUT", "router", clients=1)
    assert megabytes(gateway, "VmHWM") < 100


@limits_memory
def test_clients_that_do_not_read_their_large_answers_make_way(bench, redis):
    site = Site(bench, redis, definitions=lab.DEFINITIONS + BLOCK, protocol=LONG_PROTOCOL)
    data = noise(6 << 20)
    site.deliver(frame(binary(data)))
    stalled = [site.new_api() for _ in range(24)]
    for api in stalled:
        api.start_call("tlm", "LAB BIG DATA")
        api.connection.sock.recv(1, 2)  # MSG_PEEK: the answer has begun.
    assert bytes(site.api.call("tlm", "LAB BIG DATA")["raw"]) == data
    assert bytes(stalled[-1].finish_call()["raw"]) == data
    assert megabytes(site.gateway, "VmHWM") < 400


def wide_definitions(packets, description):
    item = "APPEND_ITEM I{} 16 UINT\nUNITS Volts V\nLIMITS DEFAULT 1 ENABLED -2 -1 100 200\n"
    head = f'TELEMETRY LAB Q{{0}} BIG_ENDIAN "{description}"\n'
    head += "APPEND_ID_ITEM ID 16 UINT 7\nAPPEND_ID_ITEM K 16 UINT {0}\n"
    return lab.DEFINITIONS + "".join(head.format(k) + "".join(map(item.format, range(50))) for k in range(packets))


def test_large_definitions_are_installed_reloaded_and_served_whole_with_their_settings(bench, redis):
    site = Site(bench, redis, definitions=wide_definitions(200, "old"))
    key = "DEFAULT__openc3tlm__LAB"
    edited = strict_json(redis.client.hget(key, "Q150"))
    next(item for item in edited["items"] if item["name"] == "I3")["limits"]["DEFAULT"]["red_high"] = 150
    redis.client.hset(key, "Q150", json.dumps(edited))
    site.gateway.wait_for("The limits of LAB Q150 I3")
    site.api.call("disable_cmd", "LAB HEAT")

    (bench.plugin / "targets/LAB/cmd_tlm/lab.txt").write_text(wide_definitions(180, "new"))
    with concurrent.futures.ThreadPoolExecutor() as pool:
        reloading = pool.submit(site.gateway.tool, "reload")
        while not reloading.done():
            assert redis.command("HEAT") == "Command 'LAB HEAT' is disabled"
    assert reloading.result().returncode == 0

    stored = {name.decode(): strict_json(text) for name, text in redis.client.hgetall(key).items()}
    assert {packet["packet_name"]: packet for packet in site.api.call("get_all_tlm", "LAB")} == stored
    assert [stored[f"Q{k}"]["description"] for k in range(180)] == ["new"] * 180 and len(stored) == 182
    assert site.api.call("get_limits", "LAB Q150 I3") == {"DEFAULT": [-2, -1, 100, 150]}
    assert len(site.api.console("catalog")["targets"][0]["telemetry"]) == 182
    site.deliver(lab.numbered([1]))
    assert site.gateway.exported("--packet", "NUMBERED")[0]["values"]["N"] == 1


@limits_memory
def test_all_the_definitions_of_fifty_thousand_items_are_served_in_600_mb(bench, redis):
    site = Site(bench, redis, definitions=wide_definitions(1000, "many"))
    limit_memory(site.gateway, 600)
    assert sum(len(packet["items"]) for packet in site.api.call("get_all_tlm", "LAB")) > 50_000
    assert site.api.call("get_tlm_cnt", "LAB Q999") == 0
