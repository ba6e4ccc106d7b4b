from openc3.api import cmd, cmd_no_hazardous_check
from openc3.packets.limits_response import LimitsResponse
from openc3.utilities.logger import Logger


class HeatResponse(LimitsResponse):
    """Turns the heater off when it is hot. When it is cold it asks for the hazardous bank."""

    def call(self, packet, item, old_limits_state):
        Logger.info(
            f"{item.name} went from {old_limits_state or 'nothing'} to {item.limits.state} at {packet.read('TEMP')}"
        )
        if item.limits.state == "RED_HIGH":
            cmd("LAB", "HEAT", {"WATTS": 0})
        if item.limits.state == "RED_LOW":
            cmd_no_hazardous_check("LAB HEAT with BANK SPARE")
