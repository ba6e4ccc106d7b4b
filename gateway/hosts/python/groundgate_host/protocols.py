"""The base class of protocols, and stand-ins for the built-in ones, whose work the gateway does."""

import collections
import itertools
from typing import Any

from groundgate_host.channel import Message, gateway
from groundgate_host.loading import FILES, class_named, key_of
from groundgate_host.packets import Packet
from groundgate_host.scripting import ConfigParser, hex_to_byte_string

LAYERS = itertools.count(1)


def word_for(argument: Any) -> str:
    return "0x" + argument.hex() if isinstance(argument, (bytes, bytearray)) else str(argument)


class Protocol:
    interface: Any = None
    extra: Any = None
    allow_empty_data: bool | None = None

    def __init__(self, allow_empty_data: Any = None) -> None:
        self.allow_empty_data = ConfigParser.handle_true_false_none(allow_empty_data)
        self.reset()

    def reset(self) -> None:
        pass

    def connect_reset(self) -> None:
        self.reset()

    def disconnect_reset(self) -> None:
        self.reset()

    def read_data(self, data: bytes, extra: Any = None) -> tuple[Any, Any]:
        """No data is a chance for the protocols after this one to give up what they hold."""
        if data or self.allow_empty_data:
            return data, extra
        is_last = self.interface is None or self.interface.read_protocols[-1] is self
        return "STOP" if is_last or self.allow_empty_data is False else data, extra

    def read_packet(self, packet: Packet) -> Any:
        return packet

    def write_packet(self, packet: Packet) -> Any:
        return packet

    def write_data(self, data: bytes, extra: Any = None) -> tuple[Any, Any]:
        return data, extra

    def post_write_interface(self, packet: Packet, data: bytes, extra: Any = None) -> tuple[Any, Any, Any]:
        return packet, data, extra


class BuiltInProtocol(Protocol):
    NAME = ""
    KEYWORDS: tuple[str, ...] = ()

    def __init__(self, *arguments: Any, allow_empty_data: Any = None, **named: Any) -> None:
        later = [named.pop(keyword, None) for keyword in self.KEYWORDS[len(arguments) :]]
        if named:
            raise TypeError(f"give the argument {next(iter(named))} of {self.NAME} by its position")
        self.arguments = [*arguments, *later]
        self._words = [self.NAME, *map(word_for, self.arguments)]
        self._layer = next(LAYERS)
        self._is_in_use = False
        self._written = Packet()
        super().__init__(allow_empty_data)

    def reset(self) -> None:
        self.data = b""
        self._frames: collections.deque[str | Message] = collections.deque()
        self._label: Message | None = None
        self._is_in_step = True
        if self._is_in_use:
            gateway.send({"call": "protocol_reset", "layer": self._layer})

    def _ask(self, call: str, data: bytes, **members: Any) -> Any:
        self._is_in_use = True
        return gateway.ask(call, layer=self._layer, words=self._words, data=data.hex(), **members)

    def reduce_to_single_packet(self) -> tuple[Any, Any]:
        if self.data:
            answer, self.data = self._ask("protocol_read", self.data), b""
            self._frames.extend(answer["frames"])
            self._is_in_step = answer["in_step"]
        if not self._frames:
            return "STOP" if self._is_in_step else "DISCONNECT", self.extra
        frame = self._frames.popleft()
        self._label = None if isinstance(frame, str) else frame
        return bytes.fromhex(frame if isinstance(frame, str) else frame["data"]), self.extra

    def read_data(self, data: bytes, extra: Any = None) -> tuple[Any, Any]:
        if data:
            self.data += data
            self.extra = extra
        result = self.reduce_to_single_packet()
        frame, extra = result if isinstance(result, tuple) else (result, self.extra)
        return (
            super().read_data(data, extra)
            if not data and isinstance(frame, str) and frame == "STOP"
            else (frame, extra)
        )

    def read_packet(self, packet: Packet) -> Any:
        if self._label:
            packet.take_label(self._label)
        return packet

    def write_packet(self, packet: Packet) -> Any:
        packet.buffer = bytearray.fromhex(self._ask("protocol_edit", packet.buffer, of=packet.to_message()))
        self._written = packet
        return packet

    def write_data(self, data: bytes, extra: Any = None) -> tuple[Any, Any]:
        return bytes.fromhex(self._ask("protocol_wrap", data, of=self._written.to_message())), extra


class BurstProtocol(BuiltInProtocol):
    """Plugins extend it to cut frames from `data` by themselves, so for them its reading has to be done here."""

    NAME = "BURST"
    KEYWORDS = ("discard_leading_bytes", "sync_pattern", "fill_fields")

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        discard, sync, fill = map(ConfigParser.handle_true_false_none, self._words[1:4])
        self.discard_leading_bytes = int(discard or "0", 0)
        self.sync_pattern = sync and bytes(hex_to_byte_string(sync))
        self.fill_fields = bool(fill)

    def reduce_to_single_packet(self) -> tuple[Any, Any]:
        frame, self.data = self.data, b""
        return frame or "STOP", self.extra

    def read_data(self, data: bytes, extra: Any = None) -> tuple[Any, Any]:
        self.data += data
        if self.sync_pattern:
            start = self.data.find(self.sync_pattern)
            self.data = self.data[start if start >= 0 else max(len(self.data) - len(self.sync_pattern) + 1, 0) :]
        if not self.data or not self.data.startswith(self.sync_pattern or b""):
            return ("STOP", extra) if data else Protocol.read_data(self, data, extra)
        self.extra = extra if data else self.extra
        frame, extra = super().read_data(b"", extra)
        return frame if isinstance(frame, str) else frame[self.discard_leading_bytes :], extra


def stand_in(name: str, keywords: str = "") -> type:
    class_name = name.title().replace("_", "") + "Protocol"
    return type(class_name, (BuiltInProtocol,), {"NAME": name, "KEYWORDS": tuple(keywords.split())})


STAND_INS = [
    stand_in(
        "LENGTH",
        "length_bit_offset length_bit_size length_value_offset length_bytes_per_count length_endianness "
        "discard_leading_bytes sync_pattern max_length fill_fields",
    ),
    stand_in(
        "TERMINATED",
        "write_termination_characters read_termination_characters strip_read_termination discard_leading_bytes "
        "sync_pattern fill_fields",
    ),
    *map(stand_in, "BURST CFS_CHECKSUM CMD_RESPONSE COBS CRC FIXED IGNORE_PACKET PREIDENTIFIED SLIP TEMPLATE".split()),
]
PROTOCOLS = {own.__name__: own for own in STAND_INS} | {"BurstProtocol": BurstProtocol}


def protocol_class(word: str) -> Any:
    for own in STAND_INS:
        if word not in FILES and key_of(own.__name__) in (key_of(word), key_of(word) + "protocol"):
            return own
    return class_named(word, "protocol")
