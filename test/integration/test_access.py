"""Who may use HTTP, and how much of it."""

import contextlib
import json
import ssl
import subprocess

import lab
import pytest
import websocket
from api_client import PASSWORD, PASSWORDS, QUERY_DEFINITIONS, QUERY_PROTOCOL, READ_ONLY_PASSWORD, Api, Site
from harness import HOST

RPC = "/openc3-api/api"
HEAT = {"jsonrpc": "2.0", "method": "cmd", "params": ["LAB HEAT"], "keyword_params": {"scope": "DEFAULT"}, "id": 0}
CHANGES = """
    cmd cmd_no_range_check cmd_no_hazardous_check cmd_no_checks cmd_raw cmd_raw_no_range_check
    cmd_raw_no_hazardous_check cmd_raw_no_checks send_raw enable_cmd disable_cmd inject_tlm set_tlm override_tlm
    normalize_tlm set_limits enable_limits disable_limits enable_limits_group disable_limits_group set_limits_set
    connect_interface disconnect_interface connect_router disconnect_router interface_target_enable
    interface_target_disable
""".split()


@pytest.fixture
def site(bench, redis):
    return Site(bench, redis, "--allow-raw", "--http-host", "gate.test", variables=PASSWORDS)


def try_to_command(api):
    return {api.fetch(RPC, HEAT)[0], api.fetch("/api/send", {"command": "LAB HEAT", "confirmed": True})[0]}


def try_to_read(api):
    question = HEAT | {"method": "tlm", "params": ["LAB HK TEMP"]}
    return {api.fetch(RPC, question)[0], api.fetch("/api/status", {})[0], api.fetch("/metrics")[0]}


def status_of_upgrade(site, **options):
    try:
        return site.new_live(**options).socket.status
    except websocket.WebSocketBadStatusException as error:
        return error.status_code


def status_of_bytes(site, text):
    client = site.bench.new_client(site.port)
    client.send(text.encode())
    return int(client.receive(12)[9:])


def test_a_wrong_password_or_token_sends_no_command_and_reads_nothing(site):
    api = site.new_api()
    for password in (PASSWORD[:-1], PASSWORD + "!", "", None):
        assert api.log_in(password) == (401, "")
    assert str(api.refusal("cmd", "LAB HEAT")) == "Token is required"
    for token in ("", "ses_", site.token[:-1], site.token + "0"):
        api.headers["Authorization"] = token
        assert try_to_command(api) == try_to_read(api) == {401}
        live = site.new_live()
        assert live.ask(token=token, commands=True) == {"type": "error", "message": "Token is invalid"}
        assert live.receive() is None
    assert api.refusal("cmd", "LAB HEAT").code == -32500
    site.assert_nothing_was_sent()


def test_the_read_only_password_reads_and_changes_nothing(site):
    api = site.new_api()
    token = api.log_in(READ_ONLY_PASSWORD)[1]
    assert try_to_read(api) == {200} and try_to_command(api) == {403}
    assert api.console("status")["read_only"] and not site.api.console("status")["read_only"]
    assert {api.refusal(method, "LAB HEAT").code for method in CHANGES} == {-32501}
    live = site.new_live().subscribe(token=token, commands=True)
    assert live.ask(token=token, **HEAT)["type"] == "error"
    site.assert_nothing_was_sent()
    assert "PING" in live.receive()["text"]


@pytest.mark.parametrize("variables", [{}, PASSWORDS], ids=["open", "password"])
def test_another_web_page_sends_no_command_and_reads_nothing(bench, redis, variables):
    site = Site(bench, redis, variables=variables)
    own = f"{HOST}:{site.port}"
    api = site.new_api()
    for headers in (
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": f"http://{HOST}:1"},
        {"Origin": f"http://{own}.other.test"},
        {"Host": f"other.test:{site.port}"},
        {"Host": "localhost.other.test"},
        {"Host": "other.test", "Origin": "http://other.test"},
    ):
        api.headers = {"Authorization": site.token} | headers
        assert try_to_command(api) == try_to_read(api) == {403}, headers
        assert api.fetch("/openc3-api/auth/verify", {"password": PASSWORD})[0] == 403
        origin = {"origin": headers["Origin"]} if "Origin" in headers else {"suppress_origin": True}
        assert status_of_upgrade(site, host=headers.get("Host"), **origin) == 403
    for kind in ("text/plain", "application/x-www-form-urlencoded", "text/plain; application/json"):
        api.headers = {"Authorization": site.token, "Content-Type": kind}
        assert try_to_command(api) == {403}
    site.assert_nothing_was_sent()
    api.headers = {"Authorization": site.token, "Origin": f"http://{own}"}
    assert try_to_command(api) == {200} and status_of_upgrade(site, origin=f"http://{own}") == 101


def test_a_name_that_was_given_is_taken_as_a_host(site):
    for host in ("GATE.test", "gate.test:443", "localhost:1", "[::1]:1"):
        site.api.headers |= {"Host": host, "Origin": f"https://{host}"}
        assert try_to_read(site.api) == {200}


@pytest.mark.parametrize(
    "flags, variables, reason",
    [
        (["--http", "0.0.0.0:0"], {}, "needs a password"),
        (["--http", "[::]:0"], {"GROUNDGATE_READ_ONLY_PASSWORD": "a"}, "needs a password"),
        (["--http", f"{HOST}:0", "--http-host", "gate.test"], {}, "needs a password"),
        (["--http", f"{HOST}:0"], {"GROUNDGATE_READ_ONLY_PASSWORD": "a"}, "needs a GROUNDGATE_PASSWORD"),
        (["--http", f"{HOST}:0"], dict.fromkeys(PASSWORDS, "a"), "differs from it"),
        (["--http", "gate.test:80"], PASSWORDS, "numeric address"),
        (["--http", "2901"], {}, "HOST:PORT"),
    ],
)
def test_options_that_are_unsafe_or_wrong_are_refused(bench, flags, variables, reason):
    # There is no plugin, so that it would not get as far as listening even if it took them.
    gateway = bench.run(None, *flags, **variables)
    assert gateway.wait() == 2 and gateway.matching(reason)


def test_ten_wrong_passwords_stop_further_attempts_but_not_those_who_have_a_token(site):
    api = site.new_api()
    assert [api.log_in(str(guess)) for guess in range(5)] == [(401, "")] * 5
    api.headers["Authorization"] = "Bearer guess"
    assert [api.fetch("/metrics")[0] for _ in range(5)] == [401] * 5
    assert api.log_in(PASSWORD) == (429, "")
    api.headers["Authorization"] = f"Bearer {PASSWORD}"
    assert api.fetch("/metrics")[0] == 401
    site.assert_nothing_was_sent()


def test_tokens_are_limited_and_readers_do_not_push_out_commanders(site):
    api = site.new_api()
    first = api.log_in(READ_ONLY_PASSWORD)[1]
    for _ in range(1024):
        api.log_in(READ_ONLY_PASSWORD)
    api.headers["Authorization"] = first
    assert try_to_read(api) == {401}
    site.assert_nothing_was_sent()


def test_a_request_that_is_too_large_or_cut_short_sends_no_command(site):
    stranger = f"POST {RPC} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
    head = f"{stranger}Authorization: {site.token}\r\n"
    body = json.dumps(HEAT)
    chunked = f"{head}Transfer-Encoding: chunked\r\n\r\n{len(body):x}\r\n{body}\r\n"
    assert status_of_bytes(site, f"{head}X: {'x' * 16384}\r\n\r\n") == 431
    assert status_of_bytes(site, f"{head}Content-Length: {(8 << 20) + 1}\r\n\r\n{body}") == 413
    assert status_of_bytes(site, f"{stranger}Content-Length: {(64 << 10) + 1}\r\n\r\n") == 413
    assert status_of_bytes(site, f"{chunked}{8 << 20:x}\r\n") == 413
    assert status_of_bytes(site, f"{chunked}0;{'x' * (1 << 17)}") == 400
    assert status_of_bytes(site, "not HTTP\r\n\r\n") == 400
    leaver = site.bench.new_client(site.port)
    leaver.send(f"{head}Content-Length: {len(body) + 1}\r\n\r\n{body}".encode())
    leaver.hang_up()
    site.assert_nothing_was_sent()
    assert site.api.fetch(RPC, body.ljust(8 << 20))[0] == 200


def test_at_the_limit_an_idle_connection_makes_way_and_one_with_a_command_does_not(bench, redis):
    site = Site(bench, redis, definitions=QUERY_DEFINITIONS, protocol=QUERY_PROTOCOL)
    site.api.start_call("cmd", "LAB MEASURE")
    assert site.instrument.receive(6) == b"MEAS?\n"
    live = site.new_live()
    idle = [bench.new_client(site.port) for _ in range(254)]
    assert site.new_api().fetch("/healthz") == (200, "OK")
    assert idle[0].receive() == b""
    idle[1].send(f"GET /healthz HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode())
    assert idle[1].receive(12) == b"HTTP/1.1 200"
    site.instrument.send(b"1\n")
    assert site.api.finish_call()["cmd_name"] == "MEASURE"
    live.subscribe()


def test_web_sockets_leave_room_for_commands(site):
    assert [status_of_upgrade(site) for _ in range(65)] == [101] * 64 + [503]
    site.assert_nothing_was_sent()


def make_certificate(folder, name):
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=gateway".split()
    files = ["-addext", f"subjectAltName=IP:{HOST}", "-out", certificate, "-keyout", key]
    subprocess.run(command + files, check=True, capture_output=True)
    return certificate, key


def test_tls_carries_commands_and_live_data_and_plain_text_is_not_served(bench, redis):
    certificate, key = make_certificate(bench.folder, "own")
    tls = ssl.create_default_context(cafile=certificate)
    site = Site(bench, redis, "--http-cert", certificate, "--http-key", key, tls=tls, variables=PASSWORDS)
    assert site.gateway.matching("serving https://")
    with contextlib.closing(Api(site.port)) as plain, pytest.raises(ConnectionError):
        plain.headers = site.api.headers
        plain.call("cmd", "LAB HEAT")
    site.assert_nothing_was_sent()
    assert site.api.fetch(RPC, json.dumps(HEAT).rjust(1 << 20))[0] == 200
    live = site.new_live().subscribe(token=site.token, packets=["LAB NUMBERED"])
    site.instrument.send(lab.numbered(range(100)))
    assert [live.receive()["values"]["N"] for _ in range(100)] == list(range(100))
    assert site.gateway.stop() == 0


def test_a_gateway_that_cannot_serve_as_it_was_asked_does_not_start(bench, redis):
    certificate, key = make_certificate(bench.folder, "own")
    other_key = make_certificate(bench.folder, "other")[1]
    bench.write_plugin()
    for flags, reason in [
        ([f"{HOST}:0", "--http-cert", certificate, "--http-key", other_key], "is not that certificate's key"),
        ([f"{HOST}:0", "--http-cert", key, "--http-key", key], "is no certificate"),
        ([f"{HOST}:{bench.new_instrument().port}"], "cannot listen"),
    ]:
        gateway = bench.run(redis.url, "--http", *flags)
        assert gateway.wait() == 1 and gateway.matching(reason)


def test_a_request_that_the_browser_repeats_sends_one_command(site):
    for nonce, number in (("first", 1), ("first", 1), ("second", 2), ("first", 1), ("third", 3)):
        status, body = site.api.fetch("/api/send", {"command": f"LAB PING with N {number}", "nonce": nonce})
        assert status == 200 and "written" in str(body)
    assert site.instrument.receive(18) == lab.pings([1, 2, 3])
