"""Simulated targets, and the interface that runs them."""

import threading
import time
from typing import Any

from groundgate_host.interfaces import Interface, ends, writing
from groundgate_host.loading import class_named
from groundgate_host.packets import Packet, System


class SimulatedTarget:
    def __init__(self, target_name: str) -> None:
        packets = System.telemetry.packets(target_name)
        self.tlm_packets: dict[str, Packet] = {name: packet.clone().fill("ids") for name, packet in packets.items()}
        self._rates: dict[str, int] = {}
        self._steps: dict[tuple[str | None, str], float] = {}

    def set_rates(self) -> None:
        pass

    def write(self, packet: Packet) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no method write")

    def read(self, count_100hz: int, time: float) -> list[Packet]:
        return self.get_pending_packets(count_100hz)

    def tick_period_seconds(self) -> float:
        return 0.01

    def tick_increment(self) -> int:
        return 1

    def set_rate(self, packet_name: str, rate: int) -> None:
        """The packet is due once in so many hundredths of a second."""
        if packet_name.upper() in self.tlm_packets:
            self._rates[packet_name.upper()] = rate

    def get_pending_packets(self, count_100hz: int) -> list[Packet]:
        return [self.tlm_packets[name] for name, rate in self._rates.items() if rate and count_100hz % rate == 0]

    def cycle_tlm_item(self, packet: Packet, item_name: str, low: float, high: float, step: float) -> Any:
        """Moves the item one step, and turns round at each end."""
        key = (packet.packet_name, item_name)
        value = packet.read(item_name)
        # An end that the item cannot hold exactly may read back as just beyond itself.
        if low <= value <= high or key in self._steps:
            value = min(max(value, low), high) + self._steps.setdefault(key, step)
        if value <= low or value >= high:
            value = min(max(value, low), high)
            self._steps[key] = abs(step) if value <= low else -abs(step)
        packet.write(item_name, value)
        return value


class SimulatedTargetInterface(Interface):
    def __init__(self, sim_target_file: str) -> None:
        super().__init__()
        self.sim_target_class = class_named(sim_target_file)
        self.sim_target: Any = None
        self.pending_packets: list[Packet] = []
        self.count_100hz = 0
        self._next_tick = 0.0
        self._stopped = threading.Event()
        self._stopped.set()
        self._turn = threading.Lock()

    def connect(self) -> None:
        if self.sim_target is None:
            target = self.sim_target_class(self.target_names[0])
            target.set_rates()
            self.sim_target = target
        super().connect()
        self.count_100hz = 0
        self._next_tick = time.monotonic()
        self._stopped.clear()

    def connected(self) -> bool:
        return not self._stopped.is_set()

    def disconnect(self) -> None:
        self._stopped.set()
        self.pending_packets = []
        super().disconnect()

    def first_pending_packet(self) -> Packet | None:
        return self.pending_packets.pop(0) if self.pending_packets else None

    def read(self) -> Packet | None:
        while self.connected():
            packet: Any = self.first_pending_packet()
            if packet is None:
                self._tick()
                continue
            for protocol in self.read_protocols:
                packet = packet if ends(packet) else protocol.read_packet(packet)
            if isinstance(packet, Packet) or packet == "DISCONNECT":
                return packet if isinstance(packet, Packet) else None
        return None

    def _tick(self) -> None:
        if self._stopped.wait(max(self._next_tick - time.monotonic(), 0)):
            return
        # Ticks that were missed, as while the gateway was not reading, are not made up for.
        self._next_tick = max(self._next_tick + self.sim_target.tick_period_seconds(), time.monotonic())
        with self._turn:
            self.pending_packets = [one.clone() for one in self.sim_target.read(self.count_100hz, time.time())]
        self.count_100hz += self.sim_target.tick_increment()

    def write_interface(self, data: bytes, extra: Any = None) -> Any:
        with self._turn:
            self.sim_target.write(writing.packet)
        return data, extra

    def write_raw(self, data: bytes, extra: Any = None) -> None:
        raise RuntimeError("a simulated target takes no raw writes")
