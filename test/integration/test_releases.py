"""What each release offered, as release.py recorded it. A later version may add to that, and take nothing away."""

import csv
import io
import json
import shutil
from pathlib import Path

import lab
import pytest
import release
from api_client import Site
from harness import groundgate, strict_json

FOR_EVER = "1000000000"


@pytest.fixture(params=sorted((Path(__file__).parent / "releases").iterdir()), ids=lambda path: path.name)
def recorded(request):
    return request.param


@pytest.fixture
def data(bench, recorded):
    return shutil.copytree(recorded / "data", bench.folder / "data")


def rows_of(name, text):
    return list(csv.DictReader(io.StringIO(text)) if name.endswith(".csv") else map(strict_json, text.splitlines()))


def assert_exports_hold(recorded, data):
    for name, options in release.EXPORTS.items():
        done = groundgate("export", "--data-dir", data, *options)
        assert done.returncode == 0, done.stderr
        rows = iter(rows_of(name, done.stdout))
        for released in rows_of(name, (recorded / name).read_text()):
            assert any(released.items() <= row.items() for row in rows), f"{name} lacks {released}"


def test_every_flag_key_metric_route_and_header_is_still_there(bench, redis, recorded):
    released = json.loads((recorded / "names.json").read_text())
    current = release.surface(bench, redis, released["rpc_methods"])
    missing = {kind: sorted(set(names) - set(current[kind])) for kind, names in released.items()}
    assert {kind: names for kind, names in missing.items() if names} == {}


def test_its_data_directory_exports_as_it_did(recorded, data):
    assert_exports_hold(recorded, data)


def test_a_gateway_carries_on_from_its_data_directory(bench, redis, recorded, data):
    gateway, instrument = bench.connect(redis, "--journal-age", FOR_EVER)
    instrument.send(lab.numbered([5]))
    entries = (entry for entry in redis.follow(lab.RAW) if lab.number_of(entry) > 3)
    assert [next(entries)["received_count"] for _ in range(2)] == ["4", "5"]
    assert gateway.status()["id"] == (recorded / "data/gateway-id").read_text().strip()
    assert "inhibited" in redis.command("PING", {"N": 1})
    assert gateway.tool("link", "allow", "LAB_INT").returncode == 0
    assert redis.command("PING", {"N": 2}) == "SUCCESS"
    assert instrument.receive(6) == lab.pings([2])
    assert gateway.stop() == 0 and not gateway.matching("journal:")
    assert_exports_hold(recorded, data)


def test_its_commands_are_in_the_consoles_history(bench, redis, recorded, data):
    exported = groundgate("export", "--data-dir", data, "--commands").stdout.splitlines()
    outcomes = [(line["cmd_string"], line["result"]) for line in map(strict_json, exported) if "result" in line]
    history = Site(bench, redis, "--journal-age", FOR_EVER).api.console("command_history")["commands"]
    assert outcomes and [(command["text"], command["result"]) for command in reversed(history)] == outcomes
