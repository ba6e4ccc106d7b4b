"""A gateway that serves HTTP, and clients for it. Requests are spelt as COSMOS's Python client spells them."""

import contextlib
import http.client
import json
import socket

import lab
import websocket
from harness import HOST, PATIENCE, strict_json

PASSWORDS = {"GROUNDGATE_PASSWORD": "open sesame", "GROUNDGATE_READ_ONLY_PASSWORD": "just looking"}
PASSWORD, READ_ONLY_PASSWORD = PASSWORDS.values()
HOT, MILD = "05 01 0078 01", "05 01 002b 01"

DEFINITIONS = (
    lab.DEFINITIONS
    + """
TELEMETRY LAB WIDE BIG_ENDIAN
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 3
  APPEND_ITEM N 64 UINT
  APPEND_ITEM SIGNED 64 INT
  APPEND_ITEM RATIO 32 FLOAT
  APPEND_ITEM DATA 16 BLOCK
COMMAND LAB LOAD BIG_ENDIAN
  APPEND_PARAMETER LEN 8 UINT 0 255 0
  APPEND_ID_PARAMETER ID 8 UINT 2 2 2
  APPEND_PARAMETER GAIN 8 UINT 0 100 1
    POLY_WRITE_CONVERSION 0 2
  APPEND_PARAMETER KEY 16 BLOCK 0x0000
    OBFUSCATE
LIMITS_GROUP THERMAL
  LIMITS_GROUP_ITEM LAB HK TEMP
"""
)
WIDE = "18 03 ffffffffffffffff 8000000000000001 7fc00000 dead"

QUERY_PROTOCOL = f"TEMPLATE 0x0A 0x0A 0 nil 1 true 0 nil false {PATIENCE}"
QUERY_DEFINITIONS = """
COMMAND LAB MEASURE BIG_ENDIAN
  APPEND_PARAMETER CMD_TEMPLATE 256 STRING "MEAS?"
  APPEND_PARAMETER RSP_TEMPLATE 256 STRING "<VOLTS>"
  APPEND_PARAMETER RSP_PACKET 256 STRING "READING"
TELEMETRY LAB READING BIG_ENDIAN
  APPEND_ITEM VOLTS 32 FLOAT
"""


class RpcError(Exception):
    def __init__(self, status, error):
        super().__init__(error["message"])
        self.status, self.code, self.data = status, error["code"], error["data"]


class Api:
    """One connection, which is kept alive."""

    def __init__(self, port, tls=None):
        kind, options = (http.client.HTTPSConnection, {"context": tls}) if tls else (http.client.HTTPConnection, {})
        self.connection, self.headers = kind(HOST, port, timeout=PATIENCE, **options), {}

    def close(self):
        self.connection.close()

    def start(self, path, body=None):
        """A GET, or with a body a POST."""
        text = body if body is None or isinstance(body, str) else json.dumps(body)
        kind = "application/json-rpc" if path == "/openc3-api/api" else "application/json"
        self.connection.request("GET" if body is None else "POST", path, text, {"Content-Type": kind} | self.headers)

    def finish(self):
        response = self.connection.getresponse()
        return response.status, response.read().decode()

    def fetch(self, path, body=None):
        self.start(path, body)
        return self.finish()

    def log_in(self, password):
        status, token = self.fetch("/openc3-api/auth/verify", {"password": password})
        if token:
            self.headers["Authorization"] = token
        return status, token

    def start_call(self, method, *params, **keywords):
        if method.startswith("cmd"):
            keywords = {"timeout": None, "log_message": None, "validate": True, "queue": None} | keywords
        request = {"jsonrpc": "2.0", "method": method, "keyword_params": {"scope": "DEFAULT"} | keywords, "id": 0}
        self.start("/openc3-api/api", request | ({"params": params} if params else {}))

    def finish_call(self):
        status, text = self.finish()
        reply = strict_json(text)
        assert (reply["jsonrpc"], reply["id"]) == ("2.0", 0) and ("result" in reply) != ("error" in reply)
        if "error" in reply:
            raise RpcError(status, reply["error"])
        assert status == 200
        return reply["result"]

    def call(self, method, *params, **keywords):
        self.start_call(method, *params, **keywords)
        return self.finish_call()

    def refusal(self, method, *params, **keywords):
        try:
            result = self.call(method, *params, **keywords)
        except RpcError as error:
            return error
        raise AssertionError(f"{method} gave {result}")

    def console(self, name, **members):
        status, text = self.fetch(f"/api/{name}", members)
        assert status == 200, text
        return strict_json(text)


class Live:
    """A WebSocket. A small `window` soon fills if it does not read."""

    def __init__(self, port, window=None, tls=None, **options):
        link = socket.socket()
        if window:
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, window)
        link.settimeout(PATIENCE)
        link.connect((HOST, port))
        link = tls.wrap_socket(link, server_hostname=HOST) if tls else link
        self.socket = websocket.create_connection(
            f"ws://{HOST}:{port}/api/live", PATIENCE, socket=link, skip_utf8_validation=True, **options
        )

    def close(self):
        self.socket.shutdown()

    def receive(self):
        """None once the gateway has closed it."""
        text = self.socket.recv()
        return strict_json(text) if text else None

    def ask(self, **wishes):
        self.socket.send(json.dumps(wishes))
        return self.receive()

    def subscribe(self, **wishes):
        assert self.ask(**wishes) == {"type": "subscribed"}
        return self


class Site:
    """A gateway with one link that is up, and a client. It has logged in if there are passwords."""

    def __init__(self, bench, redis, *flags, definitions=DEFINITIONS, tls=None, **options):
        self.bench, self.redis, self.tls = bench, redis, tls
        self.gateway, self.instrument = bench.connect(
            redis, "--http", f"{HOST}:0", *flags, definitions=definitions, **options
        )
        self.port = port_of(self.gateway)
        self.gateway.wait_for("ready")
        self.api = self.new_api()
        self.token = self.api.log_in(PASSWORD)[1]

    def new_api(self):
        return self.bench.enter_context(contextlib.closing(Api(self.port, self.tls)))

    def new_live(self, **options):
        return self.bench.enter_context(contextlib.closing(Live(self.port, tls=self.tls, **options)))

    def deliver(self, packets, count=1):
        """Returns once the gateway has taken in that many more."""
        expected = self.api.call("get_interface", "LAB_INT")["rxcnt"] + count
        self.instrument.send(packets)
        self.redis.wait_for_link(rxcnt=expected)

    def assert_nothing_was_sent(self):
        """Whatever was would come before this."""
        self.api.call("cmd", "LAB PING with N 777")
        assert self.instrument.receive(6) == lab.pings([777])


def port_of(gateway):
    return int(gateway.wait_for("serving http").rsplit(":", 1)[1].rstrip('"}'))
