"""`groundgate bench`: what it reports and what it leaves behind, never how fast."""

import os
import select
import signal
import xml.etree.ElementTree
from pathlib import Path

import pytest
from harness import GROUNDGATE, PATIENCE, groundgate, strict_json


def test_a_short_run_loses_nothing_and_can_be_shown_plotted_and_compared(tmp_path, monkeypatch):
    scratch, output, plot = tmp_path / "scratch", tmp_path / "results.json", tmp_path / "ladder.svg"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    suites = ("telemetry", "latest", "packed", "flood", "commands", "large", "replay", "source", "cpu")
    done = groundgate("bench", *suites, "--quick", "--seconds", 0.02, "--json", "--output", output, "--plot", plot)
    assert done.returncode == 0, done.stderr
    assert list(scratch.iterdir()) == []

    results = strict_json(output.read_text(encoding="utf-8"))
    assert results == strict_json(done.stdout)
    assert {"processor", "cores", "kernel", "compiler", "groundgate", "redis"} <= results["machine"].keys()
    assert {table["name"] for table in results["tables"]} == {*suites, "acks"}
    rows = {
        (table["name"], row["subject"], row["condition"]): {name: it["runs"] for name, it in row["figures"].items()}
        for table in results["tables"]
        for row in table["rows"]
    }
    for place, figures in rows.items():
        if place[0] == "large":
            assert figures["lost"] == [0] and {"stall_ms", "peak_mb", "kept_mb"} <= figures.keys(), place
        elif place[0] not in ("source", "cpu") or "lost" in figures:
            assert (figures["lost"], figures["repeated"]) == ([0], [0]), place
    for workload in ("ccsds", "mixed", "json", "wide"):
        assert {"packets_per_s", "gateway_us", "redis_us", "of_ceiling"} <= rows[
            "telemetry", workload, "saturated"
        ].keys()
    assert {"p50_ms", "p99_ms"} <= rows["telemetry", "ccsds", "100 Hz"].keys()
    assert "over_all" in rows["latest", "--publish latest", "saturated"]
    assert {"over_all", "memory_of_all"} <= rows["packed", "--publish packed", "saturated"].keys()
    assert {"over_alone", "entry_p99_ms"} <= rows["flood", "--publish all", "beside a flood"].keys()
    assert ("commands", "fire-and-forget, cache off", "100") in rows
    assert rows["cpu", "stepping at 3 ms", "all threads"]["packets"][0] > 0
    assert "wakeups_per_s" in rows["cpu", "idle again", "event loop"]

    assert {"ccsds", "wide"} <= set(xml.etree.ElementTree.parse(plot).getroot().itertext())
    assert "Redis alone/s" in groundgate("bench", "--show", output).stdout
    compared = groundgate("bench", "--compare", output, output).stdout.splitlines()
    verdicts = [line for line in compared if "packets/s" in line]
    assert verdicts and all(line.endswith("too few runs") for line in verdicts)


def test_the_operations_suite_fires_interlocks_and_loses_nothing():
    done = groundgate("bench", "operations", "--quick", "--seconds", 0.02, "--json")
    assert done.returncode == 0, done.stderr
    tables = {table["name"]: table["rows"] for table in strict_json(done.stdout)["tables"]}
    assert [row["subject"] for row in tables["interlock"] if "p99_ms" in row["figures"]] == ["quiet"] * 2 + [
        "saturated"
    ] * 2
    assert [row["figures"]["lost"]["runs"] for row in tables["conditions"] if "over_none" in row["figures"]] == [
        [0],
        [0],
    ]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_its_children_end_with_it(bench, tmp_path, ending):
    process = bench.spawn(GROUNDGATE, "bench", "links", "--seconds", 600, TMPDIR=str(tmp_path))
    process.wait_for("links: in step")
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    handles = [os.pidfd_open(int(child)) for child in children]
    assert len(handles) == 2

    process.popen.send_signal(ending)
    assert process.popen.wait(PATIENCE) == (1 if ending == signal.SIGTERM else -ending)
    for handle in handles:
        assert select.select([handle], [], [], PATIENCE)[0]
        os.close(handle)
    assert ending == signal.SIGKILL or list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "call, status, message",
    [
        (["speed"], 2, "there is no suite 'speed'; there are telemetry, "),
        (["--runs", 0], 2, "must be a number from 1 to 30"),
        (["cpu", "--plot", "ladder.svg"], 2, "--plot needs the telemetry suite"),
        (["--output", "/dev/null/results.json"], 1, "cannot write /dev/null/results.json"),
        (["--compare", __file__, __file__], 1, "test_bench.py"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(call, status, message):
    done = groundgate("bench", *call)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr, done.stderr


def test_the_history_suite_finds_every_sample():
    done = groundgate("bench", "history", "--quick", "--seconds", 0.02, "--json")
    assert done.returncode == 0, done.stderr
    tables = {table["name"]: table["rows"] for table in strict_json(done.stdout)["tables"]}
    assert tables["archive"][0]["figures"]["times_smaller"]["median"] > 5
    assert [row["figures"]["lost"]["runs"] for row in tables["history"] + tables["querying"]] == [[0]] * 5


def test_the_frames_suite_finds_every_packet_beside_libfec():
    done = groundgate("bench", "frames", "--runs", 1, "--seconds", 0.01, "--json")
    assert done.returncode == 0, done.stderr
    (table,) = strict_json(done.stdout)["tables"]
    assert all(row["figures"]["lost"]["runs"] == [0] for row in table["rows"])
    assert {"clean", "8 errors a codeword"} <= {
        row["subject"] for row in table["rows"] if "over_libfec" in row["figures"]
    }
