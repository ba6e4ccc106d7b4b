"""Named users, and whom the record names."""

import getpass
import json
import shutil
import socket
from pathlib import Path

import pytest
from api_client import PASSWORD, PASSWORDS, READ_ONLY_PASSWORD, Site
from harness import GROUNDGATE, PATIENCE, groundgate, strict_json


def user(bench, *words):
    done = groundgate("user", *words, "--data-dir", bench.folder / "data")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def last_sender(site):
    return site.gateway.exported("--commands")[-1]["username"]


def test_a_secret_is_stored_hashed_and_the_record_names_its_user(bench, redis):
    secret = user(bench, "add", "day-shift", "--role", "operator")
    site = Site(bench, redis, variables=PASSWORDS)
    assert not any(
        secret.encode() in file.read_bytes() for file in (bench.folder / "data").rglob("*") if file.is_file()
    )
    named = site.new_api()
    named.log_in(secret)
    named.call("cmd", "LAB PING with N 1")
    assert last_sender(site) == "day-shift"
    named.console("change_queue", action="add", command="LAB PING with N 2")
    site.api.console("change_queue", action="release", target_name="LAB")
    site.gateway.wait_for("all its commands have gone")
    assert last_sender(site) == "day-shift, released by console 127.0.0.1"
    assert strict_json(user(bench, "list", "--json")) == [
        {"name": "day-shift", "role": "operator", "added_by": getpass.getuser()}
    ]
    assert [site.new_api().log_in(shared)[0] for shared in (PASSWORD, READ_ONLY_PASSWORD, "x")] == [200, 200, 401]


def test_a_viewer_changes_nothing(bench, redis):
    site = Site(bench, redis, variables=PASSWORDS)
    viewer = site.new_api()
    viewer.log_in(user(bench, "add", "guest", "--role", "viewer"))
    assert viewer.console("status")["user"] == "guest" and viewer.console("alarms") == {"alarms": []}
    assert viewer.refusal("cmd", "LAB PING with N 1").status == 403
    assert {viewer.fetch(f"/api/{name}", {})[0] for name in ("send", "queue", "change_queue", "change_alarms")} == {403}
    site.assert_nothing_was_sent()


def test_the_first_user_closes_an_open_gateway_and_a_removed_one_is_out_at_once(bench, redis):
    site = Site(bench, redis)
    secret = user(bench, "add", "night-shift", "--role", "operator")
    assert site.api.fetch("/api/status", {})[0] == 401 and site.api.log_in("")[0] == 401
    live = site.new_live().subscribe(token=site.api.log_in(secret)[1])
    user(bench, "remove", "night-shift")
    assert live.receive() == {"type": "error", "message": "Token is invalid"}
    assert site.api.fetch("/api/status", {})[0] == 401 and site.api.log_in(secret)[0] == 401


def test_the_record_names_the_account_behind_the_socket_whatever_it_claims(bench, redis):
    site = Site(bench, redis)
    account = getpass.getuser()
    with socket.socket(socket.AF_UNIX) as control, pytest.MonkeyPatch.context() as patch:
        patch.chdir(site.gateway.data)
        control.settimeout(PATIENCE)
        control.connect("control")
        question = {"ask": "queue", "action": "add", "command": "LAB HEAT", "user": "someone else"}
        control.sendall(json.dumps(question).encode() + b"\n")
        assert json.loads(control.recv(4096))["user"] == account
    for words in (["queue", "add", "LAB HEAT"], ["cmd", "LAB HEAT"]):
        assert bench.spawn(GROUNDGATE, *words, *site.gateway.place, GROUNDGATE_CALLER="caller").wait() == 0
    assert last_sender(site) == f"caller (as {account})"
    assert strict_json(site.gateway.tool("queue", "list", "--json").stdout)[1]["user"] == f"caller (as {account})"


def test_a_list_of_format_1_is_read_and_a_damaged_one_stops_the_gateway(bench, redis):
    (bench.folder / "data").mkdir()
    shutil.copy(Path(__file__).parent / "users/format-1", bench.folder / "data/users")
    site = Site(bench, redis)
    assert site.api.log_in("0123456789abcdef0123456789abcdef")[0] == 200
    site.gateway.stop()
    (bench.folder / "data/users").write_text("1 groundgate users\nsomeone operator\n")
    gateway = bench.run(redis.url, "--http", "127.0.0.1:0")
    assert gateway.wait() == 1 and gateway.matching("users:2: expected a name, a role and a hash")


@pytest.mark.parametrize("words", [["add", "a"], ["add", "a b", "--role", "viewer"], ["remove", "a"], ["list", "a"]])
def test_a_mistake_changes_nothing(bench, words):
    assert groundgate("user", *words, "--data-dir", bench.folder / "data").returncode != 0
    assert not (bench.folder / "data/users").exists()
