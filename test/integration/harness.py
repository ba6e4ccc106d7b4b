"""Real parts for the integration tests: redis-server, the executable, and an instrument's end of a TCP link.

Every wait is for an event. PATIENCE only bounds how long a broken test hangs.
"""

import contextlib
import json
import os
import secrets
import select
import shutil
import signal
import socket
import subprocess
import threading
import time
import tty
from pathlib import Path

import redis

ROOT = Path(__file__).resolve().parents[2]
GROUNDGATE = os.environ.get("GROUNDGATE", str(ROOT / "build" / "groundgate"))
IS_SANITIZED = b"__asan_init" in Path(GROUNDGATE).read_bytes()
HOST = "127.0.0.1"
PATIENCE = int(os.environ.get("PATIENCE", 60))
COSMOS_ACL = "allkeys allchannels -@all +@read +@write +@pubsub +@connection +@transaction +info"


def environment(**extra):
    return {name: value for name, value in os.environ.items() if not name.startswith("GROUNDGATE_")} | extra


def groundgate(*args, stdin=b""):
    """Runs a subcommand to its end."""
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    command = [GROUNDGATE, *map(str, args)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=5 * PATIENCE, env=environment())
    done.stdout, done.stderr = done.stdout.decode("latin-1"), done.stderr.decode(errors="replace")
    assert done.returncode in (0, 1, 2) and "Sanitizer" not in done.stderr, done.stderr
    return done


def strict_json(text):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def reserve_port():
    """A bound socket that refuses connections until it listens, so that nothing else can take its port."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    holder.settimeout(PATIENCE)
    return holder


class Process:
    """A child whose output, on both streams, is kept as lines."""

    def __init__(self, *command, **variables):
        self.lines, self.changed, self.ended = [], threading.Condition(), False
        self.popen = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment(**variables),
        )
        self.pid = self.popen.pid
        self.reader = threading.Thread(target=self.collect, daemon=True)
        self.reader.start()

    def collect(self):
        with self.popen.stdout:
            for line in self.popen.stdout:
                with self.changed:
                    self.lines.append(line.decode(errors="replace").rstrip("\n"))
                    self.changed.notify_all()
        with self.changed:
            self.ended = True
            self.changed.notify_all()

    def matching(self, text):
        return [line for line in self.lines if text in line]

    def wait_for(self, text, times=1):
        with self.changed:
            self.changed.wait_for(lambda: self.ended or len(self.matching(text)) >= times, PATIENCE)
            assert len(self.matching(text)) >= times, f"no {text!r} in:\n" + "\n".join(self.lines[-40:])
            return self.matching(text)[times - 1]

    def feed(self, text):
        with self.popen.stdin:
            self.popen.stdin.write(text.encode())
        return self

    def freeze(self):
        self.popen.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED)

    def thaw(self):
        self.popen.send_signal(signal.SIGCONT)

    def wait(self):
        status = self.popen.wait(PATIENCE)
        self.reader.join(PATIENCE)
        self.popen.stdin.close()
        assert not self.matching("Sanitizer") and not self.matching("runtime error:"), "\n".join(self.lines)
        return status

    def stop(self, how=signal.SIGTERM):
        self.popen.send_signal(how)
        self.thaw()
        return self.wait()

    def kill(self):
        return self.stop(signal.SIGKILL)


class Redis:
    """A server on which groundgate has only the rights that COSMOS's services have."""

    def __init__(self, folder, settings="", program="redis-server", rights=COSMOS_ACL, holder=None):
        self.settings, self.program, self.rights, self.holder = settings, program, rights, holder or reserve_port()
        self.folder, self.port = folder, self.holder.getsockname()[1]
        self.url = f"redis://openc3:p%40ss@{HOST}:{self.port}"
        self.client = redis.Redis(HOST, self.port, username="test", password="test", socket_timeout=2 * PATIENCE)
        self.start()

    def start(self):
        self.process = Process(self.program, "-").feed(
            f'bind {HOST}\nport {self.port}\ndir {self.folder}\nsave ""\n{self.settings}\n'
            # Redis 7.0 replays the transactions of its log as the default user, so that cannot just be turned off.
            f"user default on >{secrets.token_hex()} allkeys allchannels +@all\n"
            f"user openc3 on >p@ss {self.rights}\nuser test on >test allkeys allchannels +@all\n"
        )
        self.process.wait_for("Ready to accept connections")
        self.client.connection_pool.disconnect()

    def close(self):
        self.process.kill()
        self.holder.close()
        self.client.connection_pool.disconnect()

    def follow(self, stream, after="0-0"):
        """Yields each entry's fields as it comes. All but `buffer` are text."""
        while True:
            reply = self.client.xread({stream: after}, count=5000, block=PATIENCE * 1000)
            assert reply, f"nothing more came on {stream}"
            for after, fields in reply[0][1]:
                yield {key.decode(): value if key == b"buffer" else value.decode() for key, value in fields.items()}

    def read(self, stream, count):
        entries = self.follow(stream)
        return [next(entries) for _ in range(count)]

    def values(self, packet, count, target="LAB"):
        return [
            strict_json(entry["json_data"]) for entry in self.read(f"DEFAULT__DECOM__{{{target}}}__{packet}", count)
        ]

    def wait_until(self, key, condition):
        """Waits for a change to `key` that makes the condition hold."""
        self.client.config_set("notify-keyspace-events", "KA")
        with self.client.pubsub() as changes:
            changes.subscribe(f"__keyspace@0__:{key}")
            changes.get_message(timeout=PATIENCE)
            while not condition():
                assert changes.get_message(timeout=PATIENCE), f"{key} stopped changing"
        self.client.config_set("notify-keyspace-events", "")

    def wait_for_link(self, name="LAB_INT", kind="interface", **wanted):
        key = f"DEFAULT__openc3_{kind}_status"
        self.wait_until(key, lambda: wanted.items() <= json.loads(self.client.hget(key, name) or "{}").items())

    def request(self, name, parameters=None, target="LAB", **fields):
        """Makes a command request as COSMOS's Python sender does, and returns its ID."""
        entry = {"target_name": target, "cmd_name": name, "cmd_params": json.dumps(parameters or {})} | fields
        return self.client.xadd(f"{{DEFAULT__CMD}}TARGET__{target}", entry).decode()

    def result_of(self, request, target="LAB"):
        return next(
            ack["result"] for ack in self.follow(f"{{DEFAULT__ACKCMD}}TARGET__{target}") if ack["id"] == request
        )

    def direct(self, directive, value="true", interface="LAB_INT"):
        value = json.dumps(value) if isinstance(value, dict) else value
        request = self.client.xadd(f"{{DEFAULT__CMD}}INTERFACE__{interface}", {directive: value}).decode()
        acks = self.follow(f"{{DEFAULT__ACKCMD}}INTERFACE__{interface}")
        return next(ack["result"] for ack in acks if ack["id"] == request)

    def current(self, packet):
        return strict_json(self.client.hget("DEFAULT__tlm__LAB", packet) or "{}")

    def command(self, name, parameters=None, target="LAB", **fields):
        return self.result_of(self.request(name, parameters, target, **fields), target)


class Peer:
    """The test's end of a TCP connection."""

    link = None

    def adopt(self, link):
        self.link = link
        link.settimeout(PATIENCE)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self

    def send(self, data):
        self.link.sendall(bytes.fromhex(data) if isinstance(data, str) else data)

    def receive(self, size=None):
        """Exactly `size` bytes, or all until the gateway closes the link."""
        data = bytearray()
        with contextlib.suppress(ConnectionResetError):
            while len(data) != size and (piece := self.link.recv(size - len(data) if size else 1 << 20)):
                data += piece
        return bytes(data)

    def hang_up(self):
        if self.link:
            self.link.close()


class Instrument(Peer):
    """A TCP server that the test plays by hand."""

    def __init__(self, listening=True):
        self.listener = reserve_port()
        self.port = self.listener.getsockname()[1]
        if listening:
            self.listener.listen()

    def accept(self):
        self.hang_up()
        return self.adopt(self.listener.accept()[0])

    def close(self):
        self.hang_up()
        self.listener.close()


class Client(Peer):
    """Connects to one of the gateway's servers. A small `window` soon fills if it does not read."""

    def __init__(self, port, window=None):
        self.adopt(socket.socket())
        if window:
            self.link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, window)
        self.link.connect((HOST, port))


class SerialDevice:
    """A pseudo-terminal behind a symbolic link, which comes and goes as a USB adapter's does."""

    def __init__(self, path):
        self.path, self.ends = path, ()
        self.plug_in()

    def plug_in(self):
        self.ends = os.openpty()
        tty.setraw(self.ends[1])
        self.path.symlink_to(os.ttyname(self.ends[1]))

    def unplug(self):
        self.path.unlink(missing_ok=True)
        for end in self.ends:
            os.close(end)
        self.ends = ()

    def send(self, data):
        assert os.write(self.ends[0], data) == len(data)

    def receive(self, size):
        data = b""
        while len(data) < size and select.select(self.ends[:1], [], [], PATIENCE)[0]:
            data += os.read(self.ends[0], size - len(data))
        return data


class Disk:
    """A small file system, which another program can fill."""

    def __init__(self, folder):
        self.folder, self.filler = folder, folder / "filler"

    def fill(self, leaving=0):
        with open(self.filler, "ab", buffering=0) as file, contextlib.suppress(OSError):
            while (free := shutil.disk_usage(self.folder).free) > leaving:
                file.write(bytes(min(free - leaving, 1 << 20)))

    def empty(self):
        self.filler.unlink()


class Gateway(Process):
    def __init__(self, plugin, url, data, *flags, **variables):
        self.data = data
        self.place = ["--data-dir", data, *(["--redis", url] if url else [])]
        super().__init__(
            GROUNDGATE,
            "run",
            plugin,
            *self.place,
            *([] if "--http" in flags else ["--http", "off"]),
            *flags,
            **variables,
        )

    def tool(self, subcommand, *args, stdin=b""):
        return groundgate(subcommand, *args, *self.place, stdin=stdin)

    def export(self, *args):
        done = groundgate("export", "--data-dir", self.data, *args)
        assert done.returncode == 0, done.stderr
        return done.stdout.encode("latin-1")

    def exported(self, *args):
        return [strict_json(line) for line in self.export(*args).splitlines()]

    def status(self):
        done = self.tool("status", "--json")
        assert done.returncode == 0, done.stderr
        return strict_json(done.stdout)["gateways"][0]

    def link(self):
        return self.status()["links"][0]

    def wait_for_status(self, condition):
        """For what the gateway does in the background, and announces nowhere else."""
        deadline = time.monotonic() + PATIENCE
        while not condition(status := self.status()):
            assert time.monotonic() < deadline, status
        return status

    def compacted(self):
        """Waits until all that is sealed is in the archive, and describes that."""
        return self.wait_for_status(lambda it: it["redis"]["waiting_bytes"] == 0 and not it["archive"]["compacting"])[
            "archive"
        ]

    def journal_bytes(self):
        """While the gateway runs, a file may go between the listing and the look at it."""
        sizes = []
        for file in self.data.glob("journal/**/*"):
            with contextlib.suppress(FileNotFoundError):
                sizes += [file.stat().st_size] if file.suffix in (".seg", ".tlm", ".ops") else []
        return sum(sizes)
