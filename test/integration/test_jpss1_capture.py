"""A real mission's packets over TCP. The capture, from lasp/space_packet_parser, is not part of this repository."""

import json
import struct

import pytest
from harness import ROOT

CAPTURE = ROOT.parent / "shared/corpus/captures/jpss1"
HEADER = {"VERSION": 3, "TYPE": 1, "SEC_HDR_FLG": 1, "PKT_APID": 11, "SEQ_FLGS": 2, "SRC_SEQ_CTR": 14, "PKT_LEN": 16}
BODY = {
    **dict(DOY="H", MSEC="I", USEC="H", ADAESCID="B", ADAET1DAY="H", ADAET1MS="I", ADAET1US="H"),
    **{f"ADGPS{quantity}{axis}": "f" for quantity in ("POS", "VEL") for axis in "XYZ"},
    **dict(ADAET2DAY="H", ADAET2MS="I", ADAET2US="H"),
    **{f"ADCFAQ{part}": "f" for part in "1234"},
}
TYPES = {"B": "8 UINT", "H": "16 UINT", "I": "32 UINT", "f": "32 FLOAT"}
DEFINITION = "\n".join(
    ["TELEMETRY LAB JPSS_ATT_EPHEM BIG_ENDIAN"]
    + [f"APPEND_ITEM {name} {bits} UINT" for name, bits in HEADER.items()]
    + [f"APPEND_ITEM {name} {TYPES[code]}" for name, code in BODY.items()]
).replace("APPEND_ITEM PKT_APID 11 UINT", "APPEND_ID_ITEM PKT_APID 11 UINT 11")


@pytest.mark.skipif(not CAPTURE.exists(), reason="the capture is not beside the repository")
def test_every_packet_of_the_capture_has_its_expected_values(bench, redis):
    gateway, instrument = bench.connect(redis, definitions=DEFINITION, protocol="LENGTH 32 16 7")
    capture = (CAPTURE / "packets.bin").read_bytes()
    instrument.send(capture)
    decoded = redis.values("JPSS_ATT_EPHEM", 7200)

    for expected in map(json.loads, (CAPTURE / "values.jsonl").read_text().splitlines()):
        assert {name: value["raw"] for name, value in expected["values"].items()}.items() <= decoded[
            expected["index"]
        ].items()
    unpacked = struct.iter_unpack(">6x" + "".join(BODY.values()), capture)
    assert [tuple(values[name] for name in BODY) for values in decoded] == list(unpacked)
    link = gateway.link()
    assert (link["packets_in"], link["unknown"], link["wrong_length"]) == (7200, 0, 0)
