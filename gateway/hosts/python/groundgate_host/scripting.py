"""The calls that a plugin makes of the gateway, and the small tools that COSMOS's library has for it."""

import contextlib
import threading
import time
from collections.abc import Callable
from socket import SHUT_RDWR
from typing import Any

from groundgate_host.channel import MarkedError, gateway

POLLING_SECONDS = 0.05


class CheckError(MarkedError):
    mark = "check"


def send_command(**members: Any) -> None:
    members["made_at"] = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    if gateway.doing.may_wait:
        gateway.ask("cmd", **members)
    else:
        gateway.send({"call": "cmd", **members})


def command_sender(raw: bool) -> Callable[..., None]:
    def send(*words: Any, validate: bool = True, log_message: bool | None = None, **others: Any) -> None:
        # An unknown keyword may have been meant as a parameter, which would then be sent with its default.
        if unknown := others.keys() - {"timeout", "scope", "token", "manual"}:
            raise TypeError(f"cmd takes no keyword {unknown.pop()!r}")
        *names, parameters = words if isinstance(words[-1], dict) else (*words, {})
        send_command(text=" ".join(names), parameters=parameters, raw=raw, validate=validate, log_message=log_message)

    return send


def item_reader(usual_type: str) -> Callable[..., Any]:
    def read(*names: str, type: str = usual_type, **_others: Any) -> Any:
        return gateway.ask("tlm", item=" ".join(names), type=type)["value"]

    return read


def holds_within(text: str, timeout: float, polling_rate: float, value_type: str) -> tuple[bool, str]:
    """An old value shows nothing, so it never passes."""
    *names, comparison = text.split(maxsplit=3)
    deadline = time.monotonic() + timeout
    while True:
        found = gateway.ask("tlm", item=" ".join(names), type=value_type)
        doubt = found.get("doubt") or ("it has no value" if found["value"] is None else None)
        if not doubt and eval(f"value {comparison}", {"value": found["value"]}):
            return True, ""
        if time.monotonic() >= deadline:
            return False, doubt or f"the value is {found['value']!r}"
        time.sleep(min(polling_rate, POLLING_SECONDS))


def wait_check(text: str, timeout: float, polling_rate: float = 1, type: str = "CONVERTED", **_others: Any) -> float:
    start = time.monotonic()
    holds, why = holds_within(text, timeout, polling_rate, type)
    if not holds:
        raise CheckError(f"'{text}' did not hold within {timeout} s: {why}")
    return time.monotonic() - start


def check(text: str, type: str = "CONVERTED", **_others: Any) -> None:
    wait_check(text, 0, type=type)


def wait(what: Any, timeout: float = 0, polling_rate: float = 1, type: str = "CONVERTED", **_others: Any) -> Any:
    if isinstance(what, str):
        return holds_within(what, timeout, polling_rate, type)[0]
    time.sleep(what)
    return what


# The gateway makes every check, whichever of these is called.
API: dict[str, Any] = {
    f"cmd{raw}{checks}": command_sender(bool(raw))
    for raw in ("", "_raw")
    for checks in ("", "_no_range_check", "_no_hazardous_check", "_no_checks")
}
API |= {"tlm": item_reader("CONVERTED"), "wait": wait, "wait_check": wait_check, "check": check}
API |= {f"tlm_{name.lower()}": item_reader(name) for name in ("RAW", "FORMATTED", "WITH_UNITS")}


def logger_at(level: str) -> Any:
    return staticmethod(lambda message=None, **_others: gateway.log(level, str(message)))


class Logger:
    DEBUG, INFO, WARN, ERROR, FATAL = range(5)
    level = INFO
    debug = staticmethod(lambda message=None, **_others: None)
    info = logger_at("info")
    warn = warning = logger_at("warn")
    error = fatal = logger_at("error")

    @classmethod
    def instance(cls) -> type["Logger"]:
        return cls


class ConfigParser:
    @staticmethod
    def handle_none(value: Any) -> Any:
        return None if isinstance(value, str) and value.upper() in ("", "NIL", "NONE", "NULL") else value

    @staticmethod
    def handle_true_false(value: Any) -> Any:
        return {"TRUE": True, "FALSE": False}.get(value.upper(), value) if isinstance(value, str) else value

    @classmethod
    def handle_true_false_none(cls, value: Any) -> Any:
        return cls.handle_true_false(cls.handle_none(value))


class Sleeper:
    def __init__(self) -> None:
        self.cancelled = threading.Event()

    def sleep(self, seconds: float) -> bool:
        """True if it has been cancelled."""
        return self.cancelled.wait(seconds)

    def cancel(self) -> None:
        self.cancelled.set()


def kill_thread(owner: Any, thread: threading.Thread | None, timeout: float = 1) -> None:
    if thread is not None and thread is not threading.current_thread():
        getattr(owner, "graceful_kill", lambda: None)()
        thread.join(timeout)


def close_socket(socket: Any) -> None:
    if socket is not None:
        with contextlib.suppress(OSError):
            socket.shutdown(SHUT_RDWR)
        socket.close()


def hex_to_byte_string(text: str) -> bytearray:
    digits = text.removeprefix("0x").removeprefix("0X")
    return bytearray.fromhex(digits.zfill(len(digits) + len(digits) % 2))


class Crc:
    """The gateway's CRC protocol works it out, with the same defaults."""

    BITS = 0

    def __init__(self, *parameters: Any) -> None:
        self.words = ["CRC", "nil", "FALSE", "ERROR", str(-self.BITS), str(self.BITS), "BIG_ENDIAN"]
        self.words += [str(one) for one in parameters]

    def calc(self, data: bytes) -> int:
        return int(gateway.ask("wrap", words=self.words, data=data.hex())[-self.BITS // 4 :], 16)


CRCS = {f"Crc{bits}": type(f"Crc{bits}", (Crc,), {"BITS": bits}) for bits in (8, 16, 32, 64)}
