"""Both kinds of MQTT link, against a real mosquitto."""

import json
import shutil
import subprocess

import lab
import pytest
from harness import HOST, ROOT, Process, groundgate, reserve_port

TOPICS = """
TELEMETRY LAB HK BIG_ENDIAN
  META TOPIC lab/hk
  APPEND_ITEM TEXT 0 STRING
TELEMETRY LAB SENSOR BIG_ENDIAN
  META TOPIC lab/+
  APPEND_ITEM TEXT 0 STRING
COMMAND LAB SAY BIG_ENDIAN
  META TOPIC orders/say
  APPEND_PARAMETER TEXT 0 STRING "hello"
COMMAND LAB MUTE BIG_ENDIAN
  APPEND_PARAMETER TEXT 0 STRING "hello"
"""
UNPACKED = ROOT / "build/mosquitto"


class Broker:
    def __init__(self, bench, settings="allow_anonymous true", client_options=()):
        self.bench, self.client_options = bench, list(client_options)
        self.port = bench.enter_context(reserve_port()).getsockname()[1]
        self.file = bench.folder / "mosquitto.conf"
        self.file.write_text(f"user root\nlog_type all\nlog_dest stderr\nlistener {self.port} {HOST}\n{settings}\n")
        self.start()

    def start(self):
        self.process = self.bench.spawn(shutil.which("mosquitto") or UNPACKED / "usr/sbin/mosquitto", "-c", self.file)
        self.process.wait_for(" running")

    def client(self, program, topic):
        return [program, "-h", HOST, "-p", str(self.port), "-t", topic, *self.client_options]

    def publish(self, topic, payload, *options):
        subprocess.run([*self.client("mosquitto_pub", topic), "-s", "-q", "1", *options], input=payload, check=True)

    def subscribe(self, topic):
        """Its lines are each message's topic, QoS, retain flag and bytes."""
        earlier = len(self.process.matching("Sending SUBACK to listener"))
        listener = self.bench.own(
            Process(*self.client("mosquitto_sub", topic), "-i", "listener", "-q", "2", "-c", "-F", "%t %q %r %x")
        )
        self.process.wait_for("Sending SUBACK to listener", earlier + 1)
        return listener


def start(bench, redis, broker, more="", **variables):
    bench.write_plugin(lab.block(f"mqtt_interface.rb {HOST} {broker.port}", more=more), TOPICS)
    return bench.run(redis.url, **variables)


def texts(redis, packet, count):
    return [values["TEXT"] for values in redis.values(packet, count)]


def test_topics_name_packets_and_commands(bench, redis):
    broker = Broker(bench)
    gateway, instrument = start(bench, redis, broker), broker.subscribe("orders/#")
    gateway.wait_for("LAB_INT: connected to MQTT")
    for topic, payload in [("lab/hk", b"one"), ("lab/door", b"two"), ("other", b"three"), ("lab/hk", b"x" * 300_000)]:
        broker.publish(topic, payload)
    assert (texts(redis, "HK", 2), texts(redis, "SENSOR", 1)) == (["one", "x" * 300_000], ["two"])

    assert redis.command("SAY", {"TEXT": "hi"}) == "SUCCESS"
    assert instrument.wait_for("orders/") == "orders/say 0 0 6869"
    assert "it needs a META TOPIC" in redis.command("MUTE")
    assert redis.command("SAY", {"TEXT": "y" * 4_000_000}) == "SUCCESS"
    assert instrument.wait_for("orders/", 2).endswith(" " + "79" * 4_000_000)
    assert gateway.link()["packets_in"] == 3


def test_a_reconnect_repeats_no_command_and_takes_nothing_old_for_live(bench, redis):
    broker = Broker(bench, f"allow_anonymous true\npersistence true\npersistence_location {bench.folder}/")
    gateway, instrument = start(bench, redis, broker), broker.subscribe("orders/#")
    gateway.wait_for("LAB_INT: connected")
    broker.publish("lab/hk", b"kept", "-r")
    broker.publish("lab/hk", b"newest")
    assert texts(redis, "HK", 2) == ["kept", "newest"]
    instrument.kill()
    assert redis.command("SAY", {"TEXT": "1"}) == "SUCCESS"

    broker.process.stop()
    gateway.wait_for("link lost")
    assert "not connected" in redis.command("SAY", {"TEXT": "2"})
    broker.start()
    entries = redis.read("DEFAULT__TELEMETRY__{LAB}__HK", 3)
    assert [(entry["buffer"], entry["stored"]) for entry in entries[1:]] == [(b"newest", "false"), (b"kept", "true")]
    assert (redis.current("HK")["TEXT"], gateway.link()["retained"]) == ("newest", 1)

    # Its session is the same, so the broker gives it whatever it has kept for it.
    instrument = broker.subscribe("orders/#")
    assert redis.command("SAY", {"TEXT": "3"}) == "SUCCESS"
    assert instrument.wait_for("orders/") == "orders/say 0 0 33"


def test_a_stream_is_framed_across_messages(bench, redis):
    broker = Broker(bench)
    broker.publish("down", lab.numbered([99])[:3], "-r")
    instrument = broker.subscribe("up")
    bench.start(
        redis,
        lab.block(f"openc3/interfaces/mqtt_stream_interface.py {HOST} {broker.port} False up down {lab.PROTOCOL}"),
    )
    stream = lab.numbered([1, 2, 3])
    broker.publish("down", stream[:8])
    broker.publish("down", stream[8:])
    assert lab.numbers_in(redis, 3) == [1, 2, 3]
    assert redis.command("PING", {"N": 4}) == "SUCCESS"
    assert instrument.wait_for("up ") == "up 0 0 " + lab.pings([4]).hex()


def test_a_router_never_sends_a_retained_command(bench, redis):
    broker, instrument = Broker(bench), bench.new_instrument()
    broker.publish("orders", lab.pings([1]), "-r")
    operator = broker.subscribe("values")
    router = f"ROUTER OPS mqtt_stream_interface.rb {HOST} {broker.port} false values orders\n  MAP_TARGET LAB\n"
    bench.start(redis, lab.interface(instrument.port) + router).wait_for("OPS: connected")
    broker.publish("orders", lab.pings([2]))
    assert instrument.accept().receive(6) == lab.pings([2])
    instrument.send(lab.numbered([3]))
    assert operator.wait_for("values ") == "values 0 0 " + lab.numbered([3]).hex()


def test_a_password_comes_from_a_secret(bench, redis):
    users = bench.folder / "users"
    subprocess.run(
        [shutil.which("mosquitto_passwd") or UNPACKED / "usr/bin/mosquitto_passwd", "-b", "-c", users, "lab", "sesame"],
        check=True,
    )
    broker = Broker(bench, f"password_file {users}")
    lines = "  OPTION USERNAME lab\n  SECRET ENV PASSWORD LAB_PASSWORD PASSWORD"
    for variables, says in [
        ({}, "LAB_PASSWORD is not set"),
        ({"LAB_PASSWORD": "wrong"}, "not authorised"),
        ({"LAB_PASSWORD": "sesame"}, "LAB_INT: connected"),
    ]:
        gateway = start(bench, redis, broker, lines, **variables)
        gateway.wait_for(says)
        gateway.wait_for("ready")
        assert "sesame" not in json.dumps(gateway.status()) and gateway.stop() == 0 and not gateway.matching("sesame")


def certificate(folder, name, address=HOST, password=None):
    """It is its own authority."""
    files = folder / f"{name}.crt", folder / f"{name}.key"
    command = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-subj",
        f"/CN={name}",
    ]
    command += ["-addext", f"subjectAltName=IP:{address}", "-out", files[0], "-keyout", files[1]]
    subprocess.run(
        command + (["-passout", f"pass:{password}"] if password else ["-nodes"]), check=True, capture_output=True
    )
    return files


def test_tls_checks_the_broker_and_shows_a_certificate(bench, redis):
    (served, served_key), (ours, our_key) = certificate(bench.folder, "broker"), certificate(
        bench.folder, "ours", password="open"
    )
    other, other_key = certificate(bench.folder, "other")
    (bench.folder / "clients").write_text(ours.read_text() + other.read_text())
    settings = f"allow_anonymous true\ncertfile {served}\nkeyfile {served_key}\n"
    settings += f"cafile {bench.folder}/clients\nrequire_certificate true"
    broker = Broker(bench, settings, ["--cafile", served, "--cert", other, "--key", other_key])
    lines = f"  OPTION CERT {ours}\n  SECRET FILE KEY {our_key} KEY\n  OPTION KEYFILE_PASSWORD open\n  OPTION CA_FILE "
    gateway = start(bench, redis, broker, lines + str(other))
    gateway.wait_for("certificate verify failed")
    assert gateway.stop() == 0

    gateway, instrument = start(bench, redis, broker, lines + str(served)), broker.subscribe("orders/#")
    gateway.wait_for("LAB_INT: connected to MQTT over TLS")
    lines = "".join(f"{number}\n" for number in range(500)).encode()
    subprocess.run([*broker.client("mosquitto_pub", "lab/hk"), "-l", "-q", "1"], input=lines, check=True)
    assert texts(redis, "HK", 500) == [str(number) for number in range(500)]
    assert redis.command("SAY") == "SUCCESS"
    assert instrument.wait_for("orders/").endswith(b"hello".hex())


def test_tls_refuses_a_certificate_for_another_address(bench, redis):
    served, served_key = certificate(bench.folder, "broker", "127.0.0.9")
    broker = Broker(bench, f"allow_anonymous true\ncertfile {served}\nkeyfile {served_key}")
    start(bench, redis, broker, f"  OPTION CA_FILE {served}").wait_for("host name verification failed")


@pytest.mark.parametrize(
    "arguments, more, says",
    [
        ("mqtt_stream_interface.rb host 1883 false", "", "cannot both be nil"),
        ("mqtt_stream_interface.rb host 1883 false up/# down", "", "cannot publish to the topic 'up/#'"),
        ("mqtt_stream_interface.rb host 1883 false up down/#/x", "", "cannot subscribe to the topic"),
        ("mqtt_interface.rb host 1883 perhaps", "", "TRUE"),
        ("mqtt_interface.rb host", "OPTION CERT c.pem", "CERT and KEY go together"),
        ("mqtt_interface.rb host", "OPTION PASSWORD p", "only with a USERNAME"),
    ],
)
def test_a_mistake_is_refused_with_its_place(bench, arguments, more, says):
    done = groundgate("check", bench.write_plugin(lab.block(arguments, more=more), TOPICS))
    assert done.returncode != 0 and "plugin.txt:2: " in done.stderr and says in done.stderr
