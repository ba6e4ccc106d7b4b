import os
import time

from openc3.api import cmd
from openc3.interfaces.protocols.protocol import Protocol
from openc3.system.system import System
from openc3.utilities.logger import Logger


class PiecewiseProtocol(Protocol):
    """Writes a command's first byte by itself. The last says what it does next."""

    def read_packet(self, packet):
        if packet.buffer[-1] == 9:
            Logger.info("the key is " + System.secrets.get("KEY", scope=self.interface.scope))
            Logger.info(f"it was {System.telemetry.packet('LAB', 'HK').read('TEMP')} C")
            cmd("LAB PING with N 9")
        return packet

    def write_data(self, data, extra=None):
        self.interface.write_interface(data[:1])
        if data[-1] == 1:
            self.interface.write_raw(data[1:])
            return "STOP", extra
        if data[-1] == 2:
            raise ValueError("halfway")
        while data[-1] == 4 and not os.path.exists("go"):
            time.sleep(0.01)
        return data[1:], extra

    def post_write_interface(self, packet, data, extra=None):
        if data[-1] == 3:
            raise ValueError("no response")
        return packet, data, extra
