"""The target that most tests use. Each of its packets starts with its own size, in one byte."""

import json
import random
import struct

PROTOCOL = "LENGTH 0 8 0 1 BIG_ENDIAN 0 nil nil TRUE"
LONG_PROTOCOL = "LENGTH 0 32 4 1 BIG_ENDIAN 4 nil nil TRUE"

DEFINITIONS = """
TELEMETRY LAB HK BIG_ENDIAN "Housekeeping"
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 1
  APPEND_ITEM TEMP 16 INT "Panel"
    POLY_READ_CONVERSION 0 0.5
    FORMAT_STRING "%.1f"
    UNITS Celsius C
    LIMITS DEFAULT 1 ENABLED -20 -10 40 50
  APPEND_ITEM MODE 8 UINT
    STATE SAFE 0 YELLOW
    STATE RUN 1 GREEN
TELEMETRY LAB NUMBERED BIG_ENDIAN
  APPEND_ITEM LEN 8 UINT
  APPEND_ID_ITEM ID 8 UINT 2
  APPEND_ITEM N 32 UINT
  APPEND_ITEM PADDING 0 STRING
COMMAND LAB HEAT BIG_ENDIAN "Set the heater"
  APPEND_PARAMETER LEN 8 UINT 0 255 0
  APPEND_ID_PARAMETER ID 8 UINT 9 9 9
  APPEND_PARAMETER WATTS 8 UINT 0 100 10 "Power"
    FORMAT_STRING "%d"
    UNITS Watts W
  APPEND_PARAMETER BANK 8 UINT 0 1 0
    STATE MAIN 0
    STATE SPARE 1 HAZARDOUS "Untested bank"
COMMAND LAB PING BIG_ENDIAN
  DISABLE_MESSAGES
  APPEND_PARAMETER LEN 8 UINT 0 255 0
  APPEND_ID_PARAMETER ID 8 UINT 1 1 1
  APPEND_PARAMETER N 32 UINT MIN MAX 0
    REQUIRED
"""

RAW = "DEFAULT__TELEMETRY__{LAB}__NUMBERED"
DECODED = "DEFAULT__DECOM__{LAB}__NUMBERED"
PACKED = "DEFAULT__PACKED__{LAB}__NUMBERED"
REQUESTS = "{DEFAULT__CMD}TARGET__LAB"
ACKS = "{DEFAULT__ACKCMD}TARGET__LAB"


def housekeeping(celsius):
    return struct.pack(">BBhB", 5, 1, celsius * 2, 1)


def numbered(numbers, padding=0):
    return b"".join(struct.pack(">BBI", 6 + padding, 2, number) + b"x" * padding for number in numbers)


def noisy(numbers, padding=100):
    """As `numbered`, but they hardly compress."""
    noise = random.Random(1)
    return b"".join(struct.pack(">BBI", 6 + padding, 2, number) + noise.randbytes(padding) for number in numbers)


def frame(packet):
    """For LONG_PROTOCOL."""
    return struct.pack(">I", len(packet)) + packet


def numbers_in(redis, count):
    return [number_of(entry) for entry in redis.read(RAW, count)]


def number_of(entry):
    return struct.unpack_from(">I", entry["buffer"], 2)[0]


def wait_for_number(redis, number):
    next(entry for entry in redis.follow(RAW) if number_of(entry) == number)


def rows_in(entry):
    """A packed entry's packets, each as its values with its RECEIVED_COUNT and its bytes."""
    columns, rows, start = json.loads(entry["columns"]), [], 0
    assert {len(column) for column in columns.values()} == {int(entry["count"])}
    for index, size in enumerate(columns.pop("size")):
        rows.append({key: column[index] for key, column in columns.items()})
        rows[-1] |= {
            "RECEIVED_COUNT": int(entry["received_count"]) + index,
            "buffer": entry["buffer"][start : start + size],
        }
        start += size
    assert start == len(entry["buffer"])
    return rows


def packed_rows(redis, packet, count, scope="DEFAULT"):
    entries, rows = redis.follow(f"{scope}__PACKED__{{LAB}}__{packet}"), []
    while len(rows) < count:
        rows += rows_in(next(entries))
    return rows


def pings(numbers):
    return b"".join(struct.pack(">BBI", 6, 1, number) for number in numbers)


def block(arguments, name="LAB_INT", more=""):
    return f"INTERFACE {name} {arguments}\n  MAP_TARGET LAB\n  RECONNECT_DELAY 0.05\n{more}\n"


def interface(port, protocol=PROTOCOL, name="LAB_INT", write_port=None, timeouts="10 nil", more=""):
    return block(f"tcpip_client_interface.rb 127.0.0.1 {write_port or port} {port} {timeouts} {protocol}", name, more)
