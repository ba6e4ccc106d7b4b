from openc3.utilities.simulated_target import SimulatedTarget


class SimLab(SimulatedTarget):
    """Counts in NUMBERED, and is as warm as it was last told to be. With 99 W it sends packets as fast as it can."""

    floods = False

    def set_rates(self):
        self.set_rate("HK", 2)
        self.set_rate("NUMBERED", 2)

    def write(self, packet):
        self.floods = packet.read("WATTS") == 99
        self.tlm_packets["HK"].write("TEMP", 2 * packet.read("WATTS"))
        self.tlm_packets["HK"].write("MODE", "RUN")

    def read(self, count_100hz, time):
        pending = self.get_pending_packets(count_100hz)
        if pending:
            self.cycle_tlm_item(self.tlm_packets["NUMBERED"], "N", 0.5, 3, 1)
        return pending * 5000 if self.floods else pending
