from mischief import play
from openc3.interfaces.protocols.protocol import Protocol


class MaskProtocol(Protocol):
    """Flips the bits of every byte but the first, which is the packet's size."""

    def __init__(self, mask, allow_empty_data=None):
        super().__init__(allow_empty_data)
        self.mask = int(mask, 0)

    def masked(self, data):
        return data[:1] + bytes(byte ^ self.mask for byte in data[1:])

    def read_data(self, data, extra=None):
        if not data:
            return super().read_data(data, extra)
        packet = self.masked(data)
        play(packet[-1])
        return "STOP" if packet[-1] == 110 else packet, extra

    def read_packet(self, packet):
        if packet.buffer[-1] == 111:
            packet.stored, packet.extra = True, {"mask": self.mask}
        return "DISCONNECT" if packet.buffer[-1] == 112 else packet

    def write_packet(self, packet):
        number = packet.read("N") if packet.packet_name == "PING" else 0
        play(number)
        if number == 111:
            packet.write("N", 7)
        return "STOP" if number == 110 else packet

    def write_data(self, data, extra=None):
        return self.masked(data), extra
