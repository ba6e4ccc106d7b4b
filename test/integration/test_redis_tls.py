import subprocess

import lab
import pytest
from harness import groundgate


def make_certificate(folder, name, subject):
    files = folder / f"{name}.pem", folder / f"{name}.key"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2"]
        + ["-subj", f"/CN={name}", "-addext", f"subjectAltName={subject}", "-out", files[0], "-keyout", files[1]],
        check=True,
        capture_output=True,
    )
    return files


@pytest.fixture
def secure(bench):
    """Its plain port is for the test."""
    certificate, key = make_certificate(bench.folder, "server", "IP:127.0.0.1")
    own, own_key = make_certificate(bench.folder, "client", "DNS:client")
    port = bench.new_port()
    redis = bench.new_redis(f"tls-port {port}\ntls-cert-file {certificate}\ntls-key-file {key}\ntls-ca-cert-file {own}")
    redis.url = f"rediss://openc3:p%40ss@127.0.0.1:{port}"
    redis.url += f"?ssl_ca_certs={certificate}&ssl_certfile={own}&ssl_keyfile={own_key}"
    return redis


def test_telemetry_commands_and_tools_work_through_tls(bench, secure):
    gateway, instrument = bench.connect(secure)
    instrument.send(lab.numbered(range(20000), padding=100))
    assert lab.numbers_in(secure, 20000) == list(range(20000))
    assert groundgate("cmd", "LAB PING with N 5", "--redis", secure.url).returncode == 0
    assert instrument.receive(6) == lab.pings([5])
    secure.process.kill()
    secure.start()
    gateway.wait_for("connected to Redis again")
    assert secure.command("PING", {"N": 6}) == "SUCCESS"


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ("ssl_ca_certs=", "ssl_keyfile=", "its certificate is not trusted"),
        ("server.pem", "client.pem", "its certificate is not trusted"),
        ("@127.0.0.1", "@localhost", "its certificate is not for localhost"),
        ("server.pem", "absent.pem", "absent.pem: No such file"),
        ("client.key", "server.key", "cannot use the key"),
    ],
)
def test_a_server_that_cannot_be_trusted_gets_no_password(bench, secure, old, new, complaint):
    bench.write_plugin()
    gateway = bench.run(secure.url.replace(old, new))
    gateway.wait_for(complaint)
    assert gateway.wait() == 1
    assert secure.client.info("commandstats")["cmdstat_auth"]["calls"] == 1, "only the test's own"
