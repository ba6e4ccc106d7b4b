"""Nothing that was journaled is lost or repeated, whatever happens to Redis, the gateway or the disk."""

import concurrent.futures
import resource
import shutil
import signal
from pathlib import Path

import lab
import pytest
from harness import strict_json

MARK = b"\x02\x7f"  # An unknown packet, whose line in the log shows that all before it was read.


def counts_in(redis, count):
    return [int(entry["received_count"]) for entry in redis.read(lab.DECODED, count)]


def assert_published_once(gateway, redis, numbers):
    assert lab.numbers_in(redis, len(numbers)) == list(numbers)
    assert gateway.stop() == 0
    assert redis.client.xlen(lab.RAW) == redis.client.xlen(lab.DECODED) == len(numbers)


def test_it_starts_without_redis_and_says_how_far_behind_it_is(bench, redis):
    redis.process.kill()
    gateway, instrument = bench.connect(redis)
    instrument.send(lab.numbered(range(1000)) + MARK)
    gateway.wait_for("unknown packet")
    status = gateway.status()
    assert (status["redis"]["connected"], status["redis"]["waiting"], status["redis"]["published"]) == (False, 1001, 0)
    assert status["links"][0]["packets_in"] == 1001
    redis.start()
    assert_published_once(gateway, redis, range(1000))


@pytest.mark.parametrize(
    "fault, mend, word",
    [
        ("CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0", "OOM"),
        ("CONFIG SET min-replicas-to-write 1", "CONFIG SET min-replicas-to-write 0", "NOREPLICAS"),
        ("REPLICAOF 127.0.0.1 {closed_port}", "REPLICAOF NO ONE", "trying again"),
    ],
)
def test_it_rides_through_a_redis_that_refuses_writes(bench, redis, fault, mend, word):
    gateway, instrument = bench.connect(redis)
    instrument.send(lab.numbered(range(10)))
    redis.read(lab.RAW, 10)
    redis.client.execute_command(*fault.format(closed_port=bench.new_instrument(listening=False).port).split())
    instrument.send(lab.numbered(range(10, 5000)))
    gateway.wait_for(word)
    redis.client.execute_command(*mend.split())
    assert gateway.link()["connections"] == 1
    assert_published_once(gateway, redis, range(5000))


@pytest.mark.parametrize("comeback", ["empty", "behind and slow to load", "flushed"])
def test_a_redis_that_lost_entries_gets_them_back_with_the_same_counts_and_times(bench, comeback):
    redis = bench.new_redis("key-load-delay 20000\nloading-process-events-interval-bytes 1024")
    gateway, instrument = bench.connect(redis)
    instrument.send(lab.numbered(range(100)) + bytes.fromhex("05 01 0078 01"))
    redis.values("HK", 1)
    if comeback.startswith("behind"):
        redis.client.save()
    instrument.send(lab.numbered(range(100, 200)))
    before = redis.read(lab.DECODED, 200)
    if comeback == "flushed":
        redis.client.flushall()
    else:
        redis.process.kill()
        redis.start()

    assert redis.read(lab.DECODED, 200) == before
    gateway.wait_for("connected to Redis again")
    redis.wait_until("DEFAULT__openc3_interfaces", lambda: redis.client.exists("DEFAULT__openc3_interfaces"))
    assert redis.client.hgetall("DEFAULT__TELEMETRYCNTS__{LAB}") == {b"NUMBERED": b"200", b"HK": b"1"}
    assert redis.client.hget("DEFAULT__current_limits", "LAB__HK__TEMP") == b"RED_HIGH"
    assert gateway.tool("cmd", "LAB HEAT").returncode == 0
    assert_published_once(gateway, redis, range(200))


def test_after_a_kill_all_that_was_journaled_is_published_once_and_counts_carry_on(bench, redis):
    gateway, instrument = bench.connect(redis)
    instrument.send(lab.numbered(range(100)))
    redis.read(lab.RAW, 100)
    redis.process.freeze()
    instrument.send(lab.numbered(range(100, 20_000)) + MARK)
    gateway.wait_for("unknown packet")
    gateway.status()
    gateway.kill()
    redis.process.thaw()

    gateway = bench.run(redis.url)
    instrument.accept().send(lab.numbered([20_000]))
    assert counts_in(redis, 20_001) == list(range(1, 20_002))
    assert_published_once(gateway, redis, range(20_001))


@pytest.mark.parametrize("redis_is_up", [True, False])
def test_a_position_beyond_the_journals_end_is_noticed_and_skips_nothing(bench, redis, redis_is_up):
    gateway, instrument = bench.connect(redis)
    instrument.send(lab.numbered(range(100)))
    redis.read(lab.RAW, 100)
    redis.client.save()
    gateway.kill()
    [segment] = (bench.folder / "data/journal").glob("*.seg")
    segment.write_bytes(segment.read_bytes()[:-3000])

    if not redis_is_up:
        redis.process.kill()
    gateway = bench.run(redis.url)
    instrument.accept().send(lab.numbered(range(100, 400)) + MARK)
    gateway.wait_for("unknown packet")
    if not redis_is_up:
        redis.start()
    gateway.wait_for("beyond the journal's end")
    assert gateway.matching("torn tail")
    if redis_is_up:
        assert counts_in(redis, 400) == list(range(1, 401))
    assert_published_once(gateway, redis, range(400))


def test_current_values_show_the_newest_packet_while_history_catches_up(bench, redis):
    redis.process.kill()
    gateway, instrument = bench.connect(redis)
    instrument.send(
        bytes.fromhex("05 01 0078 01") + lab.numbered(range(50_000)) + bytes.fromhex("05 01 002b 01") + MARK
    )
    gateway.wait_for("unknown packet")
    redis.start()
    redis.read(lab.RAW, 1)
    while True:
        with redis.client.pipeline() as moment:
            moment.xlen(lab.RAW).hget("DEFAULT__tlm__LAB", "NUMBERED").hget("DEFAULT__current_limits", "LAB__HK__TEMP")
            published, values, limits = moment.execute()
        assert (strict_json(values)["N"], limits) == (49_999, b"GREEN")
        if published == 50_000:
            break
    assert [values["TEMP__L"] for values in redis.values("HK", 2)] == ["RED_HIGH", "GREEN"]


def test_a_full_disk_raises_an_alarm_stops_commands_and_loses_no_telemetry(bench, redis):
    gateway, instrument = bench.connect(redis)
    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, (5000, resource.RLIM_INFINITY))
    instrument.send(lab.numbered(range(1000)))
    assert lab.numbers_in(redis, 1000) == list(range(1000))
    gateway.wait_for("ERROR journal: cannot write")
    assert "ALARM" in gateway.tool("status").stdout
    assert "cannot be journaled" in redis.command("PING", {"N": 1})

    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    gateway.wait_for("the disk is taking writes again")
    assert redis.command("PING", {"N": 2}) == "SUCCESS"
    assert instrument.receive(6) == lab.pings([2])
    assert gateway.export("--format", "raw") == lab.numbered(range(1000))


def test_links_read_again_when_the_disk_recovers_before_redis_does(bench, redis):
    redis.process.kill()
    gateway, instrument = bench.connect(redis, protocol="LENGTH 0 32 0 1 BIG_ENDIAN 4")
    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    packet = (1 << 20).to_bytes(4, "big") + lab.numbered([1]).ljust((1 << 20) - 4, b"\0")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(instrument.send, packet * 50 + (6).to_bytes(4, "big") + MARK)
        gateway.wait_for("not reading")
        resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        gateway.wait_for("unknown packet")
    redis.start()
    assert len(redis.values("NUMBERED", 50)) == 50


def test_disk_use_is_capped_by_age_but_never_at_the_cost_of_what_is_unpublished(bench, redis):
    redis.process.kill()
    gateway, instrument = bench.connect(redis)
    instrument.send(lab.numbered([1]) + MARK)
    gateway.wait_for("unknown packet")
    gateway.stop()
    [segment] = (bench.folder / "data/journal").glob("*.seg")

    gateway = bench.run(redis.url, "--journal-age", "1")
    gateway.wait_for("LAB_INT: connected")
    while gateway.status()["uptime_s"] < 2.5:
        assert segment.exists()
    redis.start()
    gateway.wait_for("older than the 1 s of --journal-age")
    assert_published_once(gateway, redis, [1])
    assert not list((bench.folder / "data/journal").glob(f"**/{segment.stem}*"))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("redis_recovers", [True, False])
def test_stopping_writes_what_waits_or_says_what_it_could_not(bench, redis, ending, redis_recovers):
    upload = "COMMAND LAB UPLOAD BIG_ENDIAN\nAPPEND_PARAMETER DATA 120000000 BLOCK ''"
    instrument, absent = bench.new_instrument(), bench.new_instrument(listening=False)
    only_reads = f"PROTOCOL READ {lab.PROTOCOL}"
    interfaces = lab.interface(instrument.port, "", timeouts="3600 nil", more=only_reads)
    bench.write_plugin(interfaces + lab.interface(absent.port, name="ABSENT"), lab.DEFINITIONS + upload)
    gateway = bench.run(redis.url)
    gateway.wait_for("LAB_INT: connected")
    blocked = redis.request("UPLOAD")
    instrument.accept().receive(1)
    redis.process.freeze()
    instrument.send(lab.numbered(range(10_000)) + MARK)
    gateway.wait_for("unknown packet")

    gateway.popen.send_signal(ending)
    gateway.wait_for("stopping")
    if redis_recovers:
        redis.process.thaw()
    assert gateway.wait() == 0
    assert bool(gateway.matching("10001 packets were not written")) != redis_recovers
    redis.process.thaw()
    if redis_recovers:
        assert redis.client.xlen(lab.RAW) == 10_000
    gateway = bench.run(redis.url)
    gateway.wait_for("ready")
    assert redis.result_of(blocked).startswith("Uncertain")
    assert_published_once(gateway, redis, range(10_000))


@pytest.mark.parametrize("journal", sorted((Path(__file__).parent / "journals").iterdir()), ids=lambda path: path.name)
def test_a_journal_of_each_format_opens_whole(bench, redis, journal):
    shutil.copytree(journal, bench.folder / "data/journal")
    bench.write_plugin(definitions="TELEMETRY LAB CHANGED_SINCE BIG_ENDIAN")
    gateway = bench.run(redis.url)
    assert [values["TEMP__F"] for values in redis.values("HK", 2)] == ["21.5 C", "60.0 C"]
    assert lab.numbers_in(redis, 3) == [1, 2, 3]
    assert [(line["packet_name"], line["interface_name"]) for line in gateway.exported()[-2:]] == [
        ("NUMBERED", "LAB_INT"),
        ("UNKNOWN", "LAB_INT"),
    ]
    results = [line["result"][:7] for line in gateway.exported("--commands") if "result" in line]
    verified = ["SUCCESS", "SUCCESS", "Accepte", "Complet"] if journal.name >= "format-3" else []
    assert results == ["SUCCESS", "Command", *verified]
    assert not gateway.matching("journal:")


def test_a_journal_of_format_2_keeps_its_settings_and_its_command_ids(bench, redis):
    shutil.copytree(Path(__file__).parent / "journals/format-2", bench.folder / "data/journal")
    gateway, _ = bench.connect(redis)
    gateway.wait_for("ready")
    assert redis.command("PING", {"N": 1}) == "Command 'LAB PING' is disabled"
    outcomes = [line for line in gateway.exported("--commands") if "result" in line]
    assert [(line["command_id"], line.get("refusal")) for line in outcomes] == [
        (1, None),
        (2, "invalid"),
        (3, "disabled"),
    ]


def test_a_journal_of_format_3_keeps_its_alarm_its_event_and_its_queue(bench, redis):
    shutil.copytree(Path(__file__).parent / "journals/format-3", bench.folder / "data/journal")
    gateway, instrument = bench.connect(redis)
    gateway.wait_for("ready")
    [alarm] = strict_json(gateway.tool("alarms", "--json").stdout)
    assert (alarm["item_name"], alarm["worst_state"], alarm["worst_value"]) == ("TEMP", "RED_HIGH", 60)
    assert [event["message"] for event in gateway.exported("--events")] == ["Hot"]
    assert gateway.tool("queue", "release").returncode == 0
    assert instrument.receive(6) == lab.pings([4])
