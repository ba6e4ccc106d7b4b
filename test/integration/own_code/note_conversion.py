import re

from mischief import play
from openc3.conversions.conversion import Conversion


class NoteConversion(Conversion):
    """Writes the digits of some text, and their count in another parameter."""

    def call(self, value, packet, buffer):
        digits = re.sub(r"\D", "", value)
        play(int(digits))
        packet.write("DIGITS", len(digits) + len(packet.given_values))
        return digits
