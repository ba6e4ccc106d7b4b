"""A gateway whose packets were received at times that the test chooses, since another station passes them on."""

import struct

import lab
from api_client import Site

DEFINITIONS = (
    lab.DEFINITIONS
    + """
TELEMETRY LAB TIMED BIG_ENDIAN
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 3
  APPEND_ITEM SECONDS 32 UINT
  APPEND_ITEM VOLTS 16 UINT "Bus"
    POLY_READ_CONVERSION 0 0.5
    UNITS Volts V
  APPEND_ARRAY_ITEM CELLS 8 UINT 16
  ITEM PACKET_TIME 0 0 DERIVED
    READ_CONVERSION unix_time_conversion.rb SECONDS
"""
)
START = 1_700_000_000  # 2023-11-14T22:13:20Z


def timed(seconds, volts=8):
    return struct.pack(">BBIH2B", 10, 3, seconds, volts * 2, 1, volts % 256)


def relayed(time, packet, name=None):
    """As PREIDENTIFIED frames it."""
    name = (name or {1: "HK", 2: "NUMBERED", 3: "TIMED"}[packet[1]]).encode()
    stamp = struct.pack(">II", int(time), round(time % 1 * 1e6))
    return b"\0" + stamp + b"\3LAB" + bytes([len(name)]) + name + lab.frame(packet)


class Past(Site):
    """Its journal has small segments, so that a few thousand packets reach the archive."""

    def __init__(self, bench, redis, definitions=DEFINITIONS):
        super().__init__(bench, redis, "--journal-mb", 1, definitions=definitions, protocol="PREIDENTIFIED")

    def receive(self, packets):
        """Each is a time and its bytes."""
        packets = list(packets)
        self.deliver(b"".join(relayed(*packet) for packet in packets), len(packets))
        return self.gateway.compacted()
