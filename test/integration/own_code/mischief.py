"""What a class does when a test sends it one of these numbers."""

import os
import signal
import threading

from openc3.utilities.logger import Logger


def play(number):
    if number == 101:
        raise ValueError("out of spite")
    if number == 102:
        Logger.warn("falling asleep") or threading.Event().wait()  # Hangs here.
    if number == 103:
        os.kill(os.getpid(), signal.SIGKILL)
    if number == 104:
        for _ in range(100_000):
            print('{"call": "packet", "data": "0602000000ff"}')
    if number == 105:
        bytearray(4 << 30)
    if number == 106:
        Logger.info("variables: " + " ".join(sorted(os.environ)))
