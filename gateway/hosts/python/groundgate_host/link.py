"""Runs one link's interface: a thread reads it, and another connects, writes and disconnects."""

import queue
import threading
import time
from typing import Any

from groundgate_host.channel import MarkedError, Message, gateway, in_thread
from groundgate_host.interfaces import BuiltInInterface, Interface, inbox, link, writing
from groundgate_host.loading import FILES, class_named, key_of
from groundgate_host.packets import Packet, System
from groundgate_host.protocols import BuiltInProtocol, protocol_class
from groundgate_host.simulation import SimulatedTargetInterface

LONGEST_HELD_SECONDS = 0.002


class Dropped(MarkedError):
    mark = "unsent"


class Link:
    """Has a method for each of the gateway's calls."""

    def __init__(self) -> None:
        self.interface: Any = None
        self.purpose = ""
        self.reader: threading.Thread | None = None
        self.is_connected = False
        self.calls: queue.SimpleQueue[Message] = queue.SimpleQueue()
        in_thread(self.answer_calls)

    def take(self, call: Message) -> None:
        if call["call"] in ("read", "end_stream", "disconnect"):
            inbox.calls.put(None if call["call"] == "disconnect" else call)
        if call["call"] not in ("read", "end_stream"):
            self.calls.put(call)

    def answer_calls(self) -> None:
        gateway.doing.may_wait = False
        while True:
            call = self.calls.get()
            gateway.answer(call, getattr(self, call["call"]))
            if call["call"] == "connect" and self.is_connected:
                self.reader = in_thread(self.read_packets)

    def make_interface(self, words: list[str] | None) -> Any:
        if words is None:
            return BuiltInInterface()
        is_simulated = words[0] not in FILES and key_of(words[0]) == "simulatedtargetinterface"
        own = SimulatedTargetInterface if is_simulated else class_named(words[0])
        # The constructor of an interface with its own transport might connect to the instrument. Only a running gateway
        # may cause that.
        if self.purpose != "run" and not issubclass(own, BuiltInInterface):
            if is_simulated:
                class_named(words[1])
            return BuiltInInterface()
        return own(*words[1:])

    def start(self, call: Message) -> Message:
        own, self.purpose = call["link"], call["purpose"]
        vars(link).update(own)
        FILES.update(own["files"])
        System.secrets.places = own["secrets"]
        self.interface = self.make_interface(own["interface"])
        for name, values in own["options"]:
            self.interface.set_option(name, values)
        for line in own["protocols"]:
            direction = "READ_WRITE" if line["reads"] and line["writes"] else "READ" if line["reads"] else "WRITE"
            self.interface.add_protocol(protocol_class(line["words"][0]), line["words"][1:], direction)
        return {
            "transport": self.interface.transport_words()
            if getattr(self.interface, "NAME", "") and self.is_built_in()
            else None,
            "options": {name: [str(one) for one in values] for name, values in self.interface.options.items()},
            "built_in": [one._words for one in self.interface._protocols() if isinstance(one, BuiltInProtocol)],
        }

    def is_built_in(self) -> bool:
        return isinstance(self.interface, BuiltInInterface)

    def connect(self, _call: Message) -> None:
        inbox.is_open = True
        if self.purpose == "decode":
            BuiltInInterface.connect(self.interface)
        else:
            self.interface.connect()
            self.interface.post_connect()
        self.is_connected = True

    def disconnect(self, _call: Message) -> Message:
        was_connected, self.is_connected = self.is_connected, False
        reader, self.reader = self.reader, None
        # What has been read is still to be delivered.
        if reader and self.is_built_in():
            while reader.is_alive() and inbox.is_open and (inbox.unanswered or inbox.calls.qsize() > 1):
                reader.join(0.01)
            reader.join(1)
        try:
            self.interface.disconnect()
        except Exception:
            if was_connected:
                raise
        if reader:
            reader.join(1)
        is_spent = reader is not None and reader.is_alive()
        while not is_spent and inbox.take():
            pass
        return {"spent": is_spent}

    def write(self, call: Message) -> Message:
        packet = Packet.from_message(call)
        writing.call, writing.packet, writing.ending, writing.has_written = call["id"], packet, None, False
        try:
            if "target" in call:
                type(self.interface).write(self.interface, packet)
            else:
                type(self.interface).write_raw(self.interface, packet.buffer)
        finally:
            writing.call = None
        if writing.ending == "DISCONNECT":
            gateway.send({"call": "closed", "reason": "a protocol asked for a disconnect"})
        if writing.ending and not writing.has_written:
            raise Dropped("one of its protocols dropped it")
        return {"packet": (writing.packet or packet).buffer.hex()}

    def read_packets(self) -> None:
        gateway.doing.may_wait = False
        if not self.interface.read_allowed:
            return
        interface, is_built_in = self.interface, self.is_built_in()
        # Our own `read` returns as soon as it has a packet, so packets can be flushed together. A plugin's might block,
        # and leave some unsent.
        may_hold = is_built_in and type(interface).read is Interface.read
        held_since = 0.0
        try:
            while (is_built_in or self.is_connected) and (packet := interface.read()) is not None:
                is_due = not may_hold or time.monotonic() - held_since > LONGEST_HELD_SECONDS
                held_since = time.monotonic() if is_due else held_since
                send_packet(packet, flush=is_due)
        except BaseException as error:
            if self.is_connected or is_built_in:
                gateway.fail(gateway.describe(error))
        if self.is_connected and (inbox.is_open or not is_built_in):
            gateway.send({"call": "closed"})


def send_packet(packet: Packet, flush: bool) -> None:
    if packet.target_name or packet.stored or packet.extra or packet.received_time or packet.has_bad_crc:
        gateway.send({"call": "packet", **packet.to_message()}, flush)
    else:
        gateway.send_line(f'{{"call":"packet","data":"{packet.buffer_no_copy().hex()}"}}\n', flush)
