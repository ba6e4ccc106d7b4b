"""Hands each of the gateway's calls to whatever answers it."""

import os
from typing import Any

from groundgate_host.channel import Message, gateway, in_thread
from groundgate_host.classes import (
    CommandValidator,
    Conversion,
    LimitsResponse,
    Objects,
    PolynomialConversion,
    Processor,
)
from groundgate_host.interfaces import INTERFACES, Interface
from groundgate_host.link import Link
from groundgate_host.loading import set_up
from groundgate_host.packets import BinaryAccessor, Packet, Structure, System
from groundgate_host.protocols import PROTOCOLS, Protocol
from groundgate_host.scripting import (
    API,
    CRCS,
    CheckError,
    ConfigParser,
    Logger,
    Sleeper,
    close_socket,
    hex_to_byte_string,
    kill_thread,
)
from groundgate_host.simulation import SimulatedTarget, SimulatedTargetInterface

VERSION = 1
OFFERED: list[Any] = [
    *(CommandValidator, Conversion, LimitsResponse, PolynomialConversion, Processor),
    *(Interface, Protocol, SimulatedTarget, SimulatedTargetInterface),
    *(BinaryAccessor, Packet, Structure, System),
    *(CheckError, ConfigParser, Logger, Sleeper, close_socket, hex_to_byte_string, kill_thread),
]


class Host:
    def __init__(self) -> None:
        self.link: Link | None = None
        self.objects = Objects()

    def start(self, call: Message) -> None:
        if call["version"] != VERSION:
            gateway.fail(f"the host speaks version {VERSION}, not {call['version']}")
        names = {one.__name__: one for one in OFFERED} | API | CRCS | INTERFACES | PROTOCOLS
        set_up(call["folders"], names | {"OPENC3_SCOPE": os.environ.get("OPENC3_SCOPE")})
        self.link = Link() if "link" in call else None

    def take(self, call: Message) -> None:
        name = call["call"]
        if name == "start":
            self.start(call)
        if self.link:
            self.link.take(call)
        elif name == "start":
            gateway.answer(call, lambda _: None)
        elif name in ("load", "convert", "process"):
            gateway.answer(call, getattr(self.objects, name))
        else:
            in_thread(gateway.answer, call, getattr(self.objects, name))


gateway.run(Host().take)
