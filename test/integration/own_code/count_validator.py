from mischief import play
from openc3.api import tlm, wait_check
from openc3.packets.command_validator import CommandValidator


class CountValidator(CommandValidator):
    """Wants the lab cool before a PING, and its count higher afterwards."""

    def pre_check(self, command):
        play(command.read("N"))
        self.count = tlm("LAB NUMBERED N")
        return [tlm("LAB", "HK", "TEMP") < 40, "it is too hot"]

    def post_check(self, command):
        if command.read("N") in (2, 3):
            return [False, "never works"] if command.read("N") == 2 else [None, "cannot tell"]
        if command.read("N") == 4:
            wait_check(f"LAB NUMBERED N >= {self.count}", 0.1)
        wait_check(f"LAB NUMBERED N > {self.count}", 50)
        return [True, f"rose from {self.count}"]
