"""The base class of interfaces, and stand-ins for the built-in ones, whose medium the gateway has."""

import functools
import inspect
import os
import queue
import threading
from types import SimpleNamespace
from typing import Any

from groundgate_host.channel import Message, gateway
from groundgate_host.packets import Packet
from groundgate_host.protocols import protocol_class, word_for
from groundgate_host.scripting import ConfigParser, send_command


class Writing(threading.local):
    """The gateway's call that this thread is writing for. Only that has passed the checks on a command."""

    call: int | None = None
    packet: Packet | None = None
    ending: str | None = None  # STOP or DISCONNECT, if a protocol has said so.
    has_written = False


writing = Writing()
# Of the one link that this process has: its name and its targets.
link = SimpleNamespace(name="", targets=[], telemetry_targets=[], command_targets=[])


@functools.cache
def parameters_of(method: Any) -> int:
    kinds = [one.kind for one in inspect.signature(method).parameters.values()]
    return 99 if inspect.Parameter.VAR_POSITIONAL in kinds else len(kinds) - 1


def pass_through(owner: Any, method: str, *arguments: Any) -> tuple[Any, ...]:
    """Older plugins neither take nor give back the last argument, `extra`."""
    result = getattr(owner, method)(*arguments[: parameters_of(getattr(type(owner), method))])
    results = tuple(result) if isinstance(result, (tuple, list)) else (result,)
    return results + arguments[len(results) :]


def data_and_extra(result: Any) -> tuple[Any, Any]:
    return (result[0], result[1]) if isinstance(result, (tuple, list)) else (result, None)


def ends(result: Any) -> bool:
    if isinstance(result, str) and result not in ("STOP", "DISCONNECT"):
        raise TypeError(f"a protocol gave the text {result[:40]!r}, and must give bytes, STOP or DISCONNECT")
    return result is None or isinstance(result, str)


class Interface:
    def __init__(self) -> None:
        self.name = link.name
        self.scope = os.environ.get("OPENC3_SCOPE")
        self.target_names = list(link.targets)
        self.tlm_target_names = list(link.telemetry_targets)
        self.cmd_target_names = list(link.command_targets)
        self.options: dict[str, list[str]] = {}
        self.protocol_info: list[tuple[Any, list[Any], str]] = []
        self.read_protocols: list[Any] = []
        self.write_protocols: list[Any] = []
        self.read_count = self.write_count = self.bytes_read = self.bytes_written = 0
        self.read_allowed = self.write_allowed = self.write_raw_allowed = True
        # What the plugin's code writes of its own accord is a command, and comes back to the class's methods once it
        # has passed the checks.
        vars(self).update(write=self._submit, write_raw=self._submit_raw, write_interface=self._note_write)

    def _submit(self, packet: Packet) -> None:
        target = packet.target_name or next(iter(self.cmd_target_names), "")
        send_command(target=target, packet=packet.packet_name, data=packet.buffer.hex())

    def _submit_raw(self, data: bytes, *more: Any, **named: Any) -> None:
        if writing.call is None:
            send_command(data=data.hex())
        else:
            type(self).write_raw(self, data, *more, **named)

    def _note_write(self, *arguments: Any, **named: Any) -> Any:
        writing.has_written = True
        return type(self).write_interface(self, *arguments, **named)

    def set_option(self, option_name: str, option_values: list[str]) -> None:
        self.options[option_name.upper()] = list(option_values)

    def add_protocol(self, protocol_class: Any, protocol_args: list[Any], read_write: str) -> Any:
        protocol = protocol_class(*protocol_args)
        protocol.interface = self
        self.protocol_info.append((protocol_class, list(protocol_args), read_write))
        if read_write != "WRITE":
            self.read_protocols.append(protocol)
        if read_write != "READ":
            self.write_protocols.insert(0, protocol)
        return protocol

    def _protocols(self) -> list[Any]:
        return list({id(one): one for one in self.read_protocols + self.write_protocols}.values())

    def connection_string(self) -> str:
        return str(self.name)

    def connect(self) -> None:
        for protocol in self._protocols():
            protocol.connect_reset()

    def post_connect(self) -> None:
        pass

    def connected(self) -> bool:
        raise NotImplementedError(f"{type(self).__name__} has no method connected")

    def disconnect(self) -> None:
        for protocol in self._protocols():
            protocol.disconnect_reset()

    def read_interface(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no method read_interface")

    def write_interface(self, data: bytes, extra: Any = None) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no method write_interface")

    def read_interface_base(self, data: bytes, extra: Any = None) -> None:
        self.bytes_read += len(data)

    def write_interface_base(self, data: bytes, extra: Any = None) -> None:
        self.bytes_written += len(data)

    def convert_data_to_packet(self, data: bytes, extra: Any = None) -> Packet:
        packet = Packet(buffer=data)
        packet.extra = extra
        return packet

    def convert_packet_to_data(self, packet: Packet) -> Any:
        return packet.buffer, packet.extra

    def read(self) -> Packet | None:
        """The protocols are asked for what they hold, with no data, until they have nothing. Only then is more read."""
        may_hold_more = bool(self.read_protocols)
        while True:
            data, extra = (b"", None) if may_hold_more else data_and_extra(self.read_interface())
            if data is None:
                return None
            may_hold_more = False
            for protocol in self.read_protocols:
                data, extra = pass_through(protocol, "read_data", data, extra)
                if ends(data):
                    break
                may_hold_more = may_hold_more or len(data) > 0
            result = data if ends(data) or not data else self._packet_from(data, extra)
            if isinstance(result, Packet):
                self.read_count += 1
                return result
            if result == "DISCONNECT" and not self._drop_stream():
                return None
            may_hold_more = may_hold_more and result != "DISCONNECT"

    def _drop_stream(self) -> bool:
        """True if there are others to go on reading."""
        return False

    def _packet_from(self, data: bytes, extra: Any) -> Any:
        packet = pass_through(self, "convert_data_to_packet", data, extra)[0]
        for protocol in self.read_protocols:
            packet = protocol.read_packet(packet)
            if ends(packet):
                break
        return packet

    def write(self, packet: Packet) -> None:
        if writing.call is None:
            return self._submit(packet)
        self.write_count += 1
        for protocol in self.write_protocols:
            packet = protocol.write_packet(packet)
            if self._ends_write(packet):
                return
        writing.packet = packet
        data, extra = data_and_extra(self.convert_packet_to_data(packet))
        for protocol in self.write_protocols:
            data, extra = pass_through(protocol, "write_data", data, extra)
            if self._ends_write(data):
                return
        pass_through(self, "write_interface", data, extra)
        for protocol in self.write_protocols:
            packet, data, extra = pass_through(protocol, "post_write_interface", packet, data, extra)
            if self._ends_write(packet):
                return

    @staticmethod
    def _ends_write(result: Any) -> bool:
        writing.ending = (result or "STOP") if ends(result) else None
        return writing.ending is not None

    def write_raw(self, data: bytes, extra: Any = None) -> None:
        pass_through(self, "write_interface", data, extra)


class Inbox:
    """The gateway's calls about what it has read, in their order. None stands for the end of a connection."""

    def __init__(self) -> None:
        self.calls: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self.is_open = False
        self.unanswered: int | None = None
        self.reader = 0  # The thread that has it.

    def take(self) -> Message | None:
        """Answers the last call first: asking for more shows that it has given all its packets."""
        if self.unanswered is not None:
            gateway.busy.remove(self.reader)
            gateway.send({"answer": self.unanswered})
            self.unanswered = None
        call = self.calls.get() if self.is_open else None
        self.is_open = call is not None
        self.unanswered = call.get("id") if call else None
        if self.unanswered is not None:
            self.reader = threading.get_ident()
            gateway.busy.append(self.reader)
        return call


inbox = Inbox()


class BuiltInInterface(Interface):
    """A server's clients are streams, and each is read through protocols of its own."""

    NAME = ""
    KEYWORDS: tuple[str, ...] = ()  # Those of the medium. A protocol and its arguments may follow.

    def __init__(self, *arguments: Any, protocol_type: str | None = None, **named: Any) -> None:
        super().__init__()
        own = [*arguments[: len(self.KEYWORDS)], *(named.pop(one, None) for one in self.KEYWORDS[len(arguments) :])]
        if named:
            raise TypeError(f"{self.NAME} takes no argument {next(iter(named))}")
        vars(self).update(zip(self.KEYWORDS, own))
        self._chains: dict[int, list[Any]] = {}
        self._stream = 0
        self._dropped: set[int] = set()
        self._first_chain = self.read_protocols
        self._is_connected = False
        protocol, *protocol_args = arguments[len(self.KEYWORDS) :] or [protocol_type]
        if ConfigParser.handle_none(protocol) is not None:
            self.add_protocol(protocol_class(str(protocol)), protocol_args, "READ_WRITE")

    def transport_words(self) -> list[str]:
        return [self.NAME, *(word_for(getattr(self, keyword)) for keyword in self.KEYWORDS)]

    def connect(self) -> None:
        super().connect()
        self._is_connected = True

    def connected(self) -> bool:
        return self._is_connected

    def disconnect(self) -> None:
        self._is_connected = False
        for stream in list(self._chains):
            self._end_stream(stream)
        self.read_protocols = self._first_chain
        super().disconnect()

    def _drop_stream(self) -> bool:
        self._end_stream(self._stream)
        self._dropped.add(self._stream)
        gateway.send({"call": "closed", "stream": self._stream})
        return True

    def _end_stream(self, stream: int) -> None:
        self._dropped.discard(stream)
        for protocol in self._chains.pop(stream, []):
            protocol.disconnect_reset()

    def _chain_for(self, stream: int) -> list[Any]:
        """The first chain has the objects that also write, so it is used whenever it is free."""
        if stream not in self._chains:
            is_free = all(chain is not self._first_chain for chain in self._chains.values())
            made = (own(*arguments) for own, arguments, direction in self.protocol_info if direction != "WRITE")
            self._chains[stream] = self._first_chain if is_free else list(made)
            for protocol in self._chains[stream]:
                protocol.interface = self
        return self._chains[stream]

    def read_interface(self) -> Any:
        while (call := inbox.take()) and (call["call"] == "end_stream" or call["stream"] in self._dropped):
            if call["call"] == "end_stream":
                self._end_stream(call["stream"])
        if call is None:
            return None, None
        self._stream = call["stream"]
        self.read_protocols = self._chain_for(call["stream"])
        data = bytes.fromhex(call["data"])
        self.read_interface_base(data)
        return data, None

    def write_interface(self, data: bytes, extra: Any = None) -> Any:
        if writing.call is None:
            self._submit_raw(data)
        else:
            self.write_interface_base(data)
            gateway.ask(
                "transmit", write=writing.call, data=data.hex(), packet=writing.packet and writing.packet.buffer.hex()
            )
        return data, extra


def stand_in(name: str, keywords: str) -> type:
    return type(name.title().replace("_", ""), (BuiltInInterface,), {"NAME": name, "KEYWORDS": tuple(keywords.split())})


INTERFACES = {
    own.__name__: own
    for own in (
        stand_in("tcpip_client_interface", "hostname write_port read_port write_timeout read_timeout"),
        stand_in("tcpip_server_interface", "write_port read_port write_timeout read_timeout"),
        stand_in(
            "udp_interface",
            "hostname write_dest_port read_port write_src_port interface_address ttl write_timeout read_timeout "
            "bind_address",
        ),
        stand_in(
            "serial_interface", "write_port_name read_port_name baud_rate parity stop_bits write_timeout read_timeout"
        ),
        stand_in("mqtt_interface", "hostname port ssl"),
        stand_in("mqtt_stream_interface", "hostname port ssl write_topic read_topic"),
    )
}
