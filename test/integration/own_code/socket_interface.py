import socket

from mischief import play
from openc3.interfaces.interface import Interface


class SocketInterface(Interface):
    """Reaches the instrument by itself."""

    def __init__(self, port):
        super().__init__()
        self.port, self.socket = int(port), None

    def connect(self):
        self.socket = socket.create_connection(("127.0.0.1", self.port))
        super().connect()

    def connected(self):
        return self.socket is not None

    def disconnect(self):
        self.socket.close()
        super().disconnect()

    def read_interface(self):
        return self.socket.recv(4096) or None, None

    def write_interface(self, data, extra=None):
        play(data[-1])
        self.socket.sendall(data)
