"""Sealed segments become an archive, which every reader takes for the journal."""

import shutil
from pathlib import Path

import lab
import pytest
from api_client import HOT, MILD, Site
from harness import groundgate, strict_json

JOURNALS = Path(__file__).parent / "journals"


def restart(bench, redis, gateway, *flags):
    gateway.stop()
    gateway = bench.run(redis.url, *flags)
    gateway.wait_for("ready")
    return gateway


def test_the_same_disk_holds_several_times_as_much(bench, redis):
    site = Site(bench, redis, "--journal-mb", 1)
    for start in range(0, 30_000, 3000):
        site.deliver(lab.numbered(range(start, start + 3000), padding=100), 3000)
        archive = site.gateway.compacted()

    assert archive["original_bytes"] > 4_500_000 and site.gateway.journal_bytes() < 500_000
    assert site.gateway.export("--format", "raw") == lab.numbered(range(30_000), padding=100)
    assert "compacted from 4." in site.gateway.tool("status").stdout


def test_a_flood_is_capped_by_size_and_commands_and_alarms_outlive_it(bench, redis):
    site = Site(bench, redis, "--journal-mb", 1)
    site.api.call("cmd", "LAB HEAT with WATTS 7")
    site.deliver(HOT + MILD, 2)
    site.api.call("disable_cmd", "LAB PING")
    site.deliver(lab.noisy(range(30_000)), 30_000)
    site.gateway.compacted()
    gateway = restart(bench, redis, site.gateway, "--journal-mb", 1)
    gateway.compacted()
    gateway.stop()

    assert 500_000 < gateway.journal_bytes() < 1_100_000
    numbers = [line["values"]["N"] for line in gateway.exported()]
    assert 3000 < len(numbers) < 10_000 and numbers == list(range(30_000 - len(numbers), 30_000))
    sent, outcome = gateway.exported("--commands")
    assert (sent["values"]["WATTS"], outcome["stage"]) == (7, "written")
    assert gateway.exported("--alarms")[0]["worst_state"] == "RED_HIGH"
    assert "LAB PING" in groundgate("report", "--data-dir", gateway.data).stdout.split("Changes of settings")[1]
    [command] = Site(bench, redis).api.console("command_history")["commands"]
    assert "WATTS 7" in command["text"]


def test_a_restore_a_replay_and_the_current_values_come_from_the_archive_with_the_limits_of_the_time(bench, redis):
    site = Site(bench, redis, "--journal-mb", 1)
    site.deliver(HOT)
    site.api.call("disable_limits", "LAB HK TEMP")
    site.deliver(bytes.fromhex(HOT) + lab.numbered(range(5000)), 5001)
    site.gateway.compacted()
    site.gateway.stop()
    redis.client.flushall()
    gateway = bench.run(redis.url)
    gateway.wait_for("ready")

    assert lab.numbers_in(redis, 5000) == list(range(5000))
    assert [values.get("TEMP__L") for values in redis.values("HK", 2)] == ["RED_HIGH", None]
    assert [line["values"].get("TEMP__L") for line in gateway.exported("--packet", "HK")] == ["RED_HIGH", None]
    redis.wait_until("DEFAULT__tlm__LAB", lambda: redis.current("HK").get("TEMP__C") == 60)
    assert gateway.tool("replay", "--speed", 0).returncode == 0
    assert redis.client.xlen("REPLAY__TELEMETRY__{LAB}__NUMBERED") == redis.client.xlen(lab.RAW) == 5000


def test_damage_costs_one_block_and_is_told_by_export_and_by_a_restore(bench, redis):
    site = Site(bench, redis)
    site.deliver(bytes.fromhex(MILD) + lab.noisy(range(100)), 101)
    gateway = restart(bench, redis, site.gateway)
    gateway.compacted()
    gateway.stop()
    file = min(gateway.data.glob("journal/archive/*.tlm"))
    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    file.write_bytes(damaged)

    done = groundgate("export", "--data-dir", gateway.data)
    assert done.returncode == 1 and f"{file}: the block at offset" in done.stderr and "100 records" in done.stderr
    assert [strict_json(line)["packet_name"] for line in done.stdout.splitlines()] == ["HK"]
    redis.client.flushall()
    gateway = bench.run(redis.url)
    gateway.wait_for("100 records, received from")
    assert redis.values("HK", 1)[0]["TEMP__C"] == 21.5
    assert gateway.status()["journal"]["damaged_bytes"] > 0


@pytest.mark.parametrize("journal", sorted(JOURNALS.glob("format-?")), ids=lambda path: path.name)
def test_a_journal_of_each_format_is_taken_into_the_archive_whole(bench, redis, journal):
    shutil.copytree(journal, bench.folder / "data/journal")
    bench.write_plugin()

    def everything():
        kinds = ((), ("--commands",), ("--alarms",), ("--events",))
        runs = [groundgate("export", "--data-dir", bench.folder / "data", "--to", last, *kind) for kind in kinds]
        assert [done.returncode for done in runs] == [0] * 4
        return [done.stdout for done in runs]

    last = int(min(journal.glob("*.seg")).stem) // 10**6 + 60
    before = everything()
    gateway = bench.run(redis.url)
    gateway.wait_for("ready")
    assert gateway.compacted()["segments"] == 1
    gateway.stop()
    assert not (gateway.data / "journal" / min(journal.glob("*.seg")).name).exists()
    assert everything() == before and before[0] and before[1]


def test_age_deletes_from_the_archive_too_but_only_if_it_is_given(bench, redis):
    site = Site(bench, redis)
    site.api.call("cmd", "LAB HEAT")
    site.deliver(MILD)
    gateway = restart(bench, redis, site.gateway)
    gateway.compacted()
    assert len(gateway.exported()) == 1

    gateway = restart(bench, redis, gateway, "--journal-age", 1)
    gateway.wait_for("older than the 1 s of --journal-age")
    gateway.stop()
    assert gateway.exported() == gateway.exported("--commands") == []


def test_an_archive_of_format_1_opens_whole(bench, redis):
    shutil.copytree(Path(__file__).parent / "archives/format-1", bench.folder / "data/journal")
    site = Site(bench, redis)
    assert site.gateway.export("--format", "raw") == lab.numbered(range(20)) + bytes.fromhex(HOT)
    assert [line.get("stage") for line in site.gateway.exported("--commands")] == [None, "written"]
    assert site.gateway.exported("--alarms")[0]["worst_value"] == 60
    assert site.api.call("tlm", "LAB NUMBERED N") == 19 and not site.gateway.matching("journal:")
