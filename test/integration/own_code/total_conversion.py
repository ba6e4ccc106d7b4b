from mischief import play
from openc3.conversions.conversion import Conversion


class TotalConversion(Conversion):
    """The sum so far, which the interpreter cannot keep."""

    def __init__(self, item=None):
        super().__init__()
        self.item, self.total = item, 0

    def call(self, value, packet, buffer):
        value = packet.read(self.item, "RAW") if self.item else value
        play(value)
        self.total += value
        return self.total
