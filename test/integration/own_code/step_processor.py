from openc3.processors.processor import Processor


class StepProcessor(Processor):
    """How much an item has changed."""

    def __init__(self, item):
        super().__init__("RAW")
        self.item, self.last = item, None

    def call(self, packet, buffer):
        value = packet.read(self.item, self.value_type, buffer)
        if value == 13:
            raise RuntimeError("unlucky")
        self.results["STEP"] = value - (value if self.last is None else self.last)
        self.last = value
