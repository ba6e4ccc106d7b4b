"""Packets, as a plugin sees them. They hold only bytes: the gateway does all reading and writing of items."""

import copy
import datetime
import functools
import os
import threading
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from groundgate_host.channel import Message, gateway, nanoseconds_of, time_at

# A write sends the whole buffer to the gateway and gets it back changed, so two at once would lose one change.
WRITING = threading.RLock()


@functools.cache
def definition_of(target: str, packet: str, command: bool) -> Message:
    definition: Message = gateway.ask("define", target=target, packet=packet, command=command)
    return definition


class Item(SimpleNamespace):
    """What its definition does not state is None."""

    def __getattr__(self, name: str) -> None:
        if name.startswith("__"):
            raise AttributeError(name)


class BinaryAccessor:
    MIN_INT8, MAX_INT8, MAX_UINT8 = -(2**7), 2**7 - 1, 2**8 - 1
    MIN_INT16, MAX_INT16, MAX_UINT16 = -(2**15), 2**15 - 1, 2**16 - 1
    MIN_INT32, MAX_INT32, MAX_UINT32 = -(2**31), 2**31 - 1, 2**32 - 1
    MIN_INT64, MAX_INT64, MAX_UINT64 = -(2**63), 2**63 - 1, 2**64 - 1

    @staticmethod
    def read(bit_offset: int, bit_size: int, data_type: str, buffer: bytes, endianness: str) -> Any:
        return get_field(
            Item(bit_offset=bit_offset, bit_size=bit_size, data_type=data_type, endianness=endianness), buffer
        )

    @staticmethod
    def write(
        value: Any, bit_offset: int, bit_size: int, data_type: str, buffer: bytearray, endianness: str, overflow: str
    ) -> Any:
        field = Item(
            bit_offset=bit_offset, bit_size=bit_size, data_type=data_type, endianness=endianness, overflow=overflow
        )
        buffer[:] = set_field(field, value, buffer)
        return value


def get_field(field: Item, buffer: bytes) -> Any:
    value = gateway.ask("get_field", **{"overflow": "ERROR", **vars(field)}, data=buffer.hex())
    if value is None:
        raise ValueError(f"{len(buffer)} bytes are too few for a field at bit {field.bit_offset}")
    return value


def set_field(field: Item, value: Any, buffer: bytes) -> bytearray:
    return bytearray.fromhex(
        gateway.ask("set_field", **{"overflow": "ERROR", **vars(field)}, data=buffer.hex(), value=value)
    )


class Structure:
    """Bytes with a layout that the plugin's code gives them."""

    def __init__(self, default_endianness: str = "BIG_ENDIAN", buffer: bytes | None = None) -> None:
        self.default_endianness = default_endianness
        self._buffer = bytearray(buffer or b"")
        self._fields: dict[str, Item] = {}
        self._bits = 0

    @property
    def buffer(self) -> bytearray:
        return bytearray(self._buffer)

    @buffer.setter
    def buffer(self, data: bytes) -> None:
        self._buffer = bytearray(data)

    def buffer_no_copy(self) -> bytearray:
        return self._buffer

    def length(self) -> int:
        return len(self._buffer)

    @property
    def items(self) -> dict[str, Item]:
        return self._fields

    @property
    def sorted_items(self) -> list[Item]:
        return list(self.items.values())

    @property
    def defined_length(self) -> int:
        return (self._bits + 7) // 8

    def get_item(self, name: str) -> Item:
        return self.items[name.upper()]

    def define_item(
        self,
        name: str,
        bit_offset: int,
        bit_size: int,
        data_type: str,
        array_size: int | None = None,
        endianness: str | None = None,
        overflow: str = "ERROR",
    ) -> Item:
        field = Item(name=name.upper(), bit_offset=bit_offset, bit_size=bit_size, data_type=data_type)
        field.array_size, field.endianness, field.overflow = array_size, endianness or self.default_endianness, overflow
        self._fields[field.name] = field
        self._bits = max(self._bits, bit_offset + (bit_size if array_size is None else array_size))
        self._buffer = self._buffer.ljust((self._bits + 7) // 8, b"\0")
        return field

    def append_item(self, name: str, bit_size: int, data_type: str, *more: Any, **named: Any) -> Item:
        return self.define_item(name, self._bits, bit_size, data_type, *more, **named)

    def read(self, name: str, value_type: str = "RAW", buffer: bytes | None = None) -> Any:
        return get_field(self.get_item(name), buffer or self._buffer)

    def write(self, name: str, value: Any, value_type: str = "RAW") -> None:
        with WRITING:
            self._buffer[:] = set_field(self.get_item(name), value, self._buffer)

    def read_item(self, item: Item, *more: Any, **named: Any) -> Any:
        return self.read(item.name, *more, **named)

    def write_item(self, item: Item, value: Any, *more: Any, **named: Any) -> None:
        self.write(item.name, value, *more, **named)

    def clone(self) -> Any:
        twin = copy.copy(self)
        twin._buffer = bytearray(self._buffer)
        return twin


class Packet(Structure):
    # Most packets keep these, and making one has to be quick.
    is_command = False
    stored = False
    has_bad_crc = False
    received_count = 0
    received_time: datetime.datetime | None = None
    extra: Message | None = None
    given_values: Message | None = None
    results: Message | None = None
    gateways_bytes: bytes | None = None  # Only for the one that the gateway has at hand.
    _stands_for_latest: bytearray | None = None  # Its bytes, while those are the zeros that it began with.

    def __init__(
        self,
        target_name: str | None = None,
        packet_name: str | None = None,
        default_endianness: str = "BIG_ENDIAN",
        description: str | None = None,
        buffer: bytes | None = None,
    ) -> None:
        super().__init__(default_endianness, buffer)
        self.target_name = target_name
        self.packet_name = packet_name
        self.description = description

    @classmethod
    def from_message(cls, message: Message, is_current: bool = False) -> "Packet":
        packet = cls(buffer=bytes.fromhex(message["data"]))
        packet.take_label(message)
        packet.is_command = message.get("command", False)
        packet.received_count = message.get("count", 0)
        packet.given_values = message.get("given")
        packet.results = message.get("results")
        packet.gateways_bytes = bytes(packet._buffer) if is_current else None
        return packet

    def take_label(self, label: Message) -> None:
        if label.get("target"):
            self.target_name, self.packet_name = label["target"], label["packet"]
        if label.get("time") is not None:
            self.received_time = time_at(label["time"])
        self.stored = self.stored or label.get("stored", False)
        self.has_bad_crc = self.has_bad_crc or label.get("bad_crc", False)
        self.extra = label.get("extra") or self.extra

    def to_message(self) -> Message:
        time = None if self.received_time is None else nanoseconds_of(self.received_time)
        names: Message = {"target": self.target_name, "packet": self.packet_name, "command": self.is_command}
        label: Message = {"time": time, "stored": bool(self.stored), "bad_crc": self.has_bad_crc, "extra": self.extra}
        return {**names, **label, "data": self._buffer.hex()}

    def identified(self) -> bool:
        return bool(self.target_name and self.packet_name)

    def _names(self) -> Message:
        if not self.identified():
            raise RuntimeError("the packet has not been identified, so it has no items")
        return {"target": self.target_name, "packet": self.packet_name, "command": self.is_command}

    @property
    def items(self) -> dict[str, Item]:
        if self._fields or not self.identified():
            return self._fields
        return {item["name"]: Item(**item) for item in definition_of(**self._names())["items"]}

    @property
    def defined_length(self) -> int:
        length: int = super().defined_length if self._fields else definition_of(**self._names())["defined_length"]
        return length

    @property
    def meta(self) -> Any:
        return definition_of(**self._names()).get("meta", {})

    @property
    def packet_time(self) -> datetime.datetime:
        return time_at(round(self.read("PACKET_TIMESECONDS") * 1e6) * 1000)

    def read(self, name: str, value_type: str = "CONVERTED", buffer: bytes | None = None) -> Any:
        if self._fields:
            return super().read(name, value_type, buffer)
        self.check_unchanged()
        if self.gateways_bytes is not None and self.gateways_bytes == (buffer or self._buffer):
            return gateway.ask("get_item", current=True, item=name, type=value_type)
        if self._buffer is self._stands_for_latest and not buffer and not any(self._buffer):
            latest = System.telemetry.value(str(self.target_name), str(self.packet_name), name, value_type)
            if latest is not None:
                return latest
        known = self.to_message() | self._names()
        known.update(count=self.received_count, results=self.results, data=(buffer or self._buffer).hex())
        return gateway.ask("get_item", **known, item=name, type=value_type)

    def write(self, name: str, value: Any, value_type: str = "CONVERTED") -> None:
        if self._fields:
            return super().write(name, value, value_type)
        with WRITING:
            self.check_unchanged()
            is_current, self._stands_for_latest = self.gateways_bytes is not None, None
            place: Message = {"current": True} if is_current else {**self._names(), "data": self._buffer.hex()}
            self._buffer[:] = bytes.fromhex(gateway.ask("set_item", **place, item=name, value=value, type=value_type))
            self.gateways_bytes = bytes(self._buffer) if is_current else None

    def check_unchanged(self) -> None:
        if self.gateways_bytes not in (None, self._buffer):
            raise RuntimeError("a conversion can change its packet only with packet.write")

    def fill(self, with_values: str) -> "Packet":
        self.buffer = bytearray.fromhex(gateway.ask("blank", **self._names(), **{"with": with_values}))
        return self

    def restore_defaults(self) -> None:
        self.fill("defaults")

    def clone(self) -> Any:
        twin = super().clone()
        twin.gateways_bytes = None
        twin.extra = copy.deepcopy(self.extra)
        return twin


class Definitions:
    """The telemetry packets, or the commands. Each has one object, which reads current values until it is written."""

    def __init__(self, is_command: bool) -> None:
        self.is_command = is_command
        self.objects: dict[tuple[str, str], Packet] = {}

    def packet(self, target_name: str, packet_name: str) -> Packet:
        names = (target_name.upper(), packet_name.upper())
        if names not in self.objects:
            packet = Packet(*names)
            packet.is_command = self.is_command
            self.objects[names] = packet.fill("zeros")
            packet._stands_for_latest = None if self.is_command else packet.buffer_no_copy()
        return self.objects[names]

    def value(self, target_name: str, packet_name: str, item_name: str, value_type: str = "CONVERTED") -> Any:
        return gateway.ask("tlm", item=f"{target_name} {packet_name} {item_name}", type=value_type)["value"]

    def packets(self, target_name: str) -> dict[str, Packet]:
        names = gateway.ask("list_packets", target=target_name, command=self.is_command)
        return {name: self.packet(target_name, name) for name in names}

    def identify(self, packet_data: bytes, target_names: Iterable[str] | None = None) -> Packet | None:
        targets = list(target_names or System.targets)
        names = gateway.ask("identify", data=packet_data.hex(), targets=targets, command=self.is_command)
        return names and Packet.from_message(
            {"target": names[0], "packet": names[1], "command": self.is_command, "data": packet_data.hex()}
        )

    identify_and_set_buffer = identify

    def identify_and_define_packet(self, packet: Packet, target_names: Iterable[str] | None = None) -> Packet | None:
        return packet if packet.identified() else self.identify(packet.buffer, target_names)

    def build_cmd(
        self, target_name: str, packet_name: str, params: Any = None, range_checking: bool = True, raw: bool = False
    ) -> Packet:
        names: Message = {"target": target_name.upper(), "packet": packet_name.upper(), "command": True}
        data = gateway.ask("build", **names, parameters=params or {}, range_check=range_checking, raw=raw)
        return Packet.from_message({**names, "data": data, "given": params})


class Secrets:
    """Those of the link's SECRET lines, by name."""

    def __init__(self) -> None:
        self.places: dict[str, Message] = {}

    def get(self, name: str, **_others: Any) -> str:
        if name not in self.places:
            raise KeyError(f"the link has no SECRET line with the name {name}")
        place = self.places[name]
        return Path(place["file"]).read_text().strip() if "file" in place else os.environ[place["variable"]]


class System:
    secrets = Secrets()
    targets: dict[str, SimpleNamespace] = {}
    telemetry = Definitions(is_command=False)
    commands = Definitions(is_command=True)
