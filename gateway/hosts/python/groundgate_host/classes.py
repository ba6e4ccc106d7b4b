"""The classes that definitions name: conversions, processors, limits responses and command validators."""

import ast
import inspect
import math
import textwrap
from types import SimpleNamespace
from typing import Any

from groundgate_host.channel import Message
from groundgate_host.loading import class_in
from groundgate_host.packets import Packet
from groundgate_host.scripting import API


class Conversion:
    converted_type: str | None = None
    converted_bit_size: int | None = None
    converted_array_size: int | None = None
    params: Any = None

    def call(self, value: Any, packet: Packet, buffer: bytearray) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no method call")


class PolynomialConversion(Conversion):
    def __init__(self, *coeffs: Any) -> None:
        self.coeffs = [float(one) for one in coeffs]

    def call(self, value: Any, packet: Packet, buffer: bytearray) -> Any:
        return sum(one * float(value) ** power for power, one in enumerate(self.coeffs))


class GenericConversion(Conversion):
    """The lines of a definition file. Their result is that of the last, unless they return one."""

    def __init__(self, source: str, file: str, line: int) -> None:
        module = ast.parse("def convert(value, packet, buffer, myself): pass")
        body = ast.parse("\n" * (line - 1) + textwrap.dedent(source), file).body
        if body and isinstance(body[-1], ast.Expr):
            body[-1] = ast.copy_location(ast.Return(body[-1].value), body[-1])
        setattr(module.body[0], "body", body)
        self.names: dict[str, Any] = {"math": math, **API}
        exec(compile(module, file, "exec"), self.names)

    def call(self, value: Any, packet: Packet, buffer: bytearray) -> Any:
        return self.names["convert"](value, packet, buffer, packet)


class Processor:
    def __init__(self, value_type: str = "CONVERTED") -> None:
        self.name = type(self).__name__.upper()
        self.value_type = value_type.upper()
        self.results: Message = {}

    def reset(self) -> None:
        pass


class LimitsResponse:
    def __init__(self, *arguments: Any) -> None:
        pass


class CommandValidator:
    def __init__(self, *arguments: Any) -> None:
        pass

    def pre_check(self, command: Packet) -> Any:
        return [True, None]

    def post_check(self, command: Packet) -> Any:
        return [None, "the validator has no post_check"]


def verdict_of(result: Any) -> Message:
    verdict, message = [*result, None][:2] if isinstance(result, (list, tuple)) else (result, None)
    return {"verdict": None if verdict is None else bool(verdict), "message": None if message is None else str(message)}


class Objects:
    """Has a method for each of the gateway's calls."""

    def __init__(self) -> None:
        self.by_key: dict[str, Any] = {}
        self.packet = Packet()

    def load(self, call: Message) -> None:
        own = call["class"]
        if "source" in own:
            self.by_key[call["object"]] = GenericConversion(own["source"], own["file"], own["line"])
        else:
            self.by_key[call["object"]] = class_in(own["file"])(*own["arguments"])

    def packet_for(self, call: Message) -> Packet:
        if "packet" in call:
            self.packet = Packet.from_message(call["packet"], is_current=True)
        return self.packet

    def convert(self, call: Message) -> Any:
        packet = self.packet_for(call)
        buffer = packet.buffer_no_copy() if packet.is_command else packet.buffer
        result = self.by_key[call["object"]].call(call["value"], packet, buffer)
        packet.check_unchanged()
        return result

    def process(self, call: Message) -> Message:
        processor, packet = self.by_key[call["object"]], self.packet_for(call)
        # COSMOS's manual shows a value before the packet, which the plugins in use do not take.
        value = [None] if len(inspect.signature(processor.call).parameters) == 3 else []
        processor.call(*value, packet, packet.buffer)
        return {str(name).upper(): result for name, result in processor.results.items()}

    def respond(self, call: Message) -> None:
        packet = Packet.from_message(call["packet"])
        item = packet.get_item(call["item"])
        item.limits = SimpleNamespace(state=call["state"], enabled=True)
        self.by_key[call["object"]].call(packet, item, call["old_state"])

    def pre_check(self, call: Message) -> Message:
        return verdict_of(self.by_key[call["object"]].pre_check(Packet.from_message(call["packet"])))

    def post_check(self, call: Message) -> Message:
        return verdict_of(self.by_key[call["object"]].post_check(Packet.from_message(call["packet"])))
