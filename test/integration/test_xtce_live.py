"""What only XTCE has, through the gateway: scripts, forms and operators' limits."""

import pytest
from api_client import Site
from offline import write_files
from xtce import command, commands, compare, container, dimension, dynamic, labels, system, tag, telemetry, uint

USUAL = tag("DefaultAlarm", tag("StaticAlarmRanges", tag("CriticalRange", maxInclusive=9)))
CONTEXT = tag(
    "ContextAlarmList",
    tag(
        "ContextAlarm",
        tag("StaticAlarmRanges", tag("CriticalRange", maxInclusive=50)),
        tag("ContextMatch", compare("N", 1)),
    ),
)


def rows(kind):
    return {
        "mode": ("Enumerated", uint(), labels(Off=0, Run=1)),
        "row": ("Aggregate", tag("MemberList", tag("Member", name="m", typeRef="mode_T"))),
        "N": uint(),
        "Rows": ("Array", dimension(dynamic("N", intercept=-1, kind=kind)), {"arrayTypeRef": "row_T"}),
    }


@pytest.fixture
def site(bench, redis):
    packet = container("Status", "Kind", "Volts", "N", "Rows")
    definitions = telemetry(packet, Kind=uint(), Volts=("Integer", uint(), USUAL, CONTEXT), **rows("Parameter"))
    xtce = system(definitions, commands(command("Load", "N", "Rows"), **rows("Argument")))
    write_files(bench.plugin, {"targets/LAB/cmd_tlm/lab.xml": xtce})
    return Site(bench, redis, definitions="", protocol="BURST")


def test_scripts_name_values_by_their_paths(site, redis):
    site.instrument.send(bytes([0, 40, 1, 1]))
    redis.values("STATUS", 1)
    assert site.api.call("tlm", "LAB LATEST /Lab/Volts") == 40
    assert site.api.call("get_tlm_values", ["LAB__/Lab/Status__/Lab/Volts__RAW"]) == [[40, "GREEN"]]
    assert "only for a command" in str(
        site.api.refusal("inject_tlm", "LAB", "STATUS", {"ROWS": [{"M": 1}]}, type="RAW")
    )


def test_limits_that_an_operator_sets_hold_in_every_context(site, redis):
    site.api.call("set_limits", "LAB", "STATUS", "VOLTS", 1, 2, 3, 4, limits_set="DEFAULT")
    site.instrument.send(bytes([0, 40, 1, 1]))
    assert redis.values("STATUS", 1)[0]["VOLTS__L"] == "RED_HIGH"


def test_a_form_takes_records_with_their_labels(site):
    names = {"target_name": "LAB", "packet_name": "LOAD"}
    form = site.api.console("form", **names)
    preview = site.api.console("preview", **names, form_id=form["form_id"], values={"ROWS": [{"m": "RUN"}, {"M": 0}]})
    assert not preview["faults"] and "020100" in preview["hex"].replace(" ", "")
