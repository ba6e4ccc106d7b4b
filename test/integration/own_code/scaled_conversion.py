import os
import time

from openc3.api import tlm
from openc3.conversions.conversion import Conversion
from openc3.system.system import System
from openc3.utilities.logger import Logger


class ScaledConversion(Conversion):
    """Multiplies by another item, of this packet or of any. A few values make it misbehave."""

    def __init__(self, item):
        super().__init__()
        self.item = item

    def call(self, value, packet, buffer):
        if value == 70:
            Logger.info("waiting to go")
            while not os.path.exists("go"):
                time.sleep(0.01)
        if value == 71:
            buffer[0] = 7
        if value == 72:
            System.commands.build_cmd("LAB", "PAIR")
        return value * ((tlm(self.item) or 0) if " " in self.item else packet.read(self.item))
