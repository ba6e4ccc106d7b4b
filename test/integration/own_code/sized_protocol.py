from openc3.interfaces.protocols.burst_protocol import BurstProtocol
from openc3.utilities.crc import Crc8


class SizedProtocol(BurstProtocol):
    """It cuts its own frames."""

    def __init__(self):
        super().__init__(2, sync_pattern="0xABCD", fill_fields=True)

    def reduce_to_single_packet(self):
        if len(self.data) < 3 or len(self.data) < 2 + self.data[2]:
            return "STOP", self.extra
        frame, self.data = self.data[: 2 + self.data[2]], self.data[2 + self.data[2] :]
        return frame, self.extra

    def write_data(self, data):
        return super().write_data(data)[0] + bytes([Crc8().calc(data)])
