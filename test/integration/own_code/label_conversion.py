import re

from openc3.conversions.conversion import Conversion


class LabelConversion(Conversion):
    """Has ERB in it, and reads another conversion's result."""

    def call(self, value, packet, buffer):
        return re.sub(r"\s+", "-", f"<%= target_name %> {packet.read('DOUBLED')} in {len(buffer)}")
