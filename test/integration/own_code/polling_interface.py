from openc3.interfaces.tcpip_client_interface import TcpipClientInterface
from openc3.system.system import System


class PollingInterface(TcpipClientInterface):
    """Follows each HEAT with a PING of its own, and answers the packet numbered 120 with bytes that are no command."""

    def __init__(self, port):
        super().__init__("127.0.0.1", port, port, 10, None, "LENGTH", 0, 8, 0, 1, "BIG_ENDIAN", 0, None, None, True)

    def write(self, packet):
        super().write(packet)
        if packet.packet_name == "HEAT":
            self.write(System.commands.build_cmd("LAB", "PING", {"N": int(self.options["POLL"][0])}))

    def read(self):
        packet = super().read()
        if packet and packet.buffer[-1] == 120:
            self.write_interface(b"ack")
        return packet
