from openc3.interfaces.protocols.terminated_protocol import TerminatedProtocol


class HexLineProtocol(TerminatedProtocol):
    """Packets as lines of hexadecimal."""

    def __init__(self):
        super().__init__("0x0A", "0x0A")

    def read_data(self, data, extra=None):
        line, extra = super().read_data(data, extra)
        return line if isinstance(line, str) else bytes.fromhex(line.decode()), extra

    def write_data(self, data, extra=None):
        return super().write_data(data.hex().encode(), extra)
