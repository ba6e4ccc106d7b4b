"""`groundgate ingest`: a recorded file goes in beside live data, once."""

import lab
from api_client import MILD, Site
from harness import GROUNDGATE, groundgate, strict_json


def ingest(site, packets, *flags):
    file = site.bench.folder / "dump.bin"
    file.write_bytes(packets)
    return groundgate("ingest", file, "--data-dir", site.gateway.data, "--target", "LAB", *flags)


def counts(site, packets, *flags):
    done = ingest(site, packets, "--json", *flags)
    assert done.returncode == 0, done.stderr
    outcome = strict_json(done.stdout)
    return outcome["added"], outcome["already_held"]


def test_a_dump_that_overlaps_the_pass_adds_only_what_is_new_and_nothing_the_second_time(bench, redis):
    site = Site(bench, redis, "--journal-mb", 1)
    site.deliver(lab.numbered(range(4000, 9000)), 5000)
    assert site.gateway.compacted()["segments"] > 0
    dump = lab.numbered(range(10_000))

    assert counts(site, dump, "--dry-run") == counts(site, dump) == (5000, 5000)
    assert ingest(site, dump).stdout == "10000 packets: 0 added as stored telemetry, 10000 already held\n"
    entries = redis.read(lab.RAW, 10_000)
    stored = [lab.number_of(entry) for entry in entries if entry["stored"] == "true"]
    assert stored == [*range(4000), *range(9000, 10_000)] and redis.client.xlen(lab.RAW) == 10_000
    assert site.api.call("tlm", "LAB NUMBERED N") == 8999
    site.gateway.wait_for("5000 packets were ingested from")


def test_nothing_live_is_dropped_as_a_duplicate_and_a_file_keeps_its_own_repeats(bench, redis):
    site = Site(bench, redis)
    assert counts(site, lab.numbered([1])) == (1, 0)
    site.deliver(lab.numbered([1, 1]), 2)
    assert counts(site, lab.numbered([1] * 5)) == (2, 3)
    assert [line["stored"] for line in site.gateway.exported()] == [True, False, False, True, True]


def test_a_dump_raises_no_alarm_and_needs_no_redis(bench, redis):
    site = Site(bench, redis)
    redis.process.kill()
    assert counts(site, lab.housekeeping(90)) == (1, 0)
    assert site.api.console("alarms")["alarms"] == []
    redis.start()
    assert redis.values("HK", 1)[0]["TEMP__C"] == 90


def test_two_at_once_add_each_packet_once(bench, redis):
    site = Site(bench, redis)
    (file := bench.folder / "dump.bin").write_bytes(lab.numbered(range(20_000)))
    both = [bench.spawn(GROUNDGATE, "ingest", file, "--data-dir", site.gateway.data, "--target", "LAB") for _ in "ab"]
    assert [process.wait() for process in both] == [0, 0]
    assert site.gateway.export("--format", "raw") == file.read_bytes()


def test_large_packets_come_from_a_pipe_in_hexadecimal(bench, redis):
    site = Site(bench, redis)
    packets = [b"\0\2\0\0\0\7" + b"x" * 300_000, bytes.fromhex(MILD)]
    done = groundgate("ingest", "--hex", "--data-dir", site.gateway.data, stdin="\n".join(it.hex() for it in packets))
    assert done.returncode == 0, done.stderr
    assert site.gateway.export("--format", "raw") == b"".join(packets)


def test_a_file_that_is_misread_or_has_no_gateway_adds_nothing(bench, redis):
    site = Site(bench, redis)
    done = ingest(site, lab.numbered(range(100)), "--protocol", "LENGTH 0 8 0 1 BIG_ENDIAN 2")
    assert done.returncode == 1 and "of 100 packets, 100 are unknown" in done.stderr
    done = ingest(site, bytes.fromhex(MILD) * 100, "--protocol", "LENGTH 0 8 5")
    assert done.returncode == 1 and "0 are unknown and 50 do not fit their definitions" in done.stderr

    (bench.plugin / "targets/LAB/cmd_tlm/lab.txt").write_text(lab.DEFINITIONS)
    assert "run `groundgate reload` first" in ingest(site, lab.numbered([1])).stderr
    site.gateway.stop()
    assert "no gateway is running" in ingest(site, lab.numbered([1])).stderr
    assert site.gateway.exported() == []


def test_a_dump_does_not_show_in_a_live_watermark(bench, redis):
    watermark = "PROCESSOR MARKS watermark_processor.rb N\nITEM HIGH 0 0 DERIVED\n"
    watermark += "READ_CONVERSION processor_conversion.rb MARKS HIGH_WATER\n"
    site = Site(bench, redis, definitions=lab.DEFINITIONS.replace("COMMAND", watermark + "COMMAND", 1))
    site.deliver(lab.numbered([5]))
    assert counts(site, lab.numbered([900, 1])) == (2, 0)
    site.deliver(lab.numbered([4]))
    assert [line["values"]["HIGH"] for line in site.gateway.exported()] == [5, 900, 900, 5]


def test_a_file_that_is_cut_short_or_large_beside_the_journal_says_so(bench, redis):
    site = Site(bench, redis, "--journal-mb", 1)
    done = ingest(site, lab.numbered(range(100))[:-2], "--json")
    assert (done.returncode, strict_json(done.stdout)["added"], strict_json(done.stdout)["discarded_bytes"]) == (
        1,
        99,
        4,
    )
    assert "with no PACKET_TIME, these get the time of this ingest as their own: LAB NUMBERED" in done.stderr

    large = lab.numbered(range(20_000))
    assert "take 1.3 MB of a journal of 1.0 MB" in ingest(site, large, "--dry-run").stderr
    assert len(site.gateway.exported()) == 99
    assert "its oldest telemetry makes room" in ingest(site, large, "--force").stderr
