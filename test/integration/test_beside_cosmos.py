"""On a Redis that COSMOS uses. Its part is played by the entries that its installer and services write."""

import json
import time

import lab
import pytest

STATUS = "DEFAULT__openc3_microservice_status"
DEFINITIONS = ("DEFAULT__openc3tlm__LAB", "DEFAULT__openc3cmd__LAB", "DEFAULT__openc3_targets")


def report(redis, service, target="LAB", state="RUNNING", age=0):
    name = f"DEFAULT__{service}"
    redis.client.hset("openc3_microservices", name, json.dumps({"name": name, "target_names": [target], "topics": []}))
    status = {"name": name, "state": state, "count": 0, "updated_at": time.time_ns() - age * 10**9}
    redis.client.hset(STATUS, name, json.dumps(status))


@pytest.mark.parametrize(
    "service, flags, advice",
    [
        ("INTERFACE__THEIRS", [], "Take that INTERFACE out"),
        ("INTERFACE__THEIRS", ["--publish", "raw"], "Take that INTERFACE out"),
        ("DECOM__LAB", [], "--publish raw"),
    ],
)
def test_a_running_service_for_our_target_is_refused_before_anything_is_written(bench, redis, service, flags, advice):
    report(redis, service)
    before = set(redis.client.keys())
    bench.write_plugin(lab.interface(bench.new_instrument().port))
    gateway = bench.run(redis.url, *flags)
    refusal = gateway.wait_for("cannot start")
    assert f"DEFAULT__{service}" in refusal and advice in refusal
    assert gateway.wait() == 1 and not gateway.matching("connected to")
    assert set(redis.client.keys()) == before


@pytest.mark.parametrize("how", [{"target": "OTHER"}, {"state": "FINISHED"}, {"age": 60}])
def test_other_services_are_not_in_the_way(bench, redis, how):
    report(redis, "INTERFACE__THEIRS", **how)
    bench.connect(redis)
    assert redis.command("PING", {"N": 1}) == "SUCCESS"


def test_its_definitions_and_the_streams_that_it_archives_are_left_alone(bench, redis):
    report(redis, "DECOM__LAB")
    for key in DEFINITIONS:
        redis.client.hset(key, "LAB" if key.endswith("targets") else "THEIRS", '{"name": "theirs"}')
    before = [redis.client.hgetall(key) for key in DEFINITIONS]
    gateway, instrument = bench.connect(redis, "--publish", "raw", "--retention-mb", 1)
    instrument.send(lab.numbered(range(20000), padding=200))
    assert lab.numbers_in(redis, 20000) == list(range(20000))
    assert gateway.tool("reload").returncode == 0
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    assert gateway.stop() == 0
    assert redis.client.xlen(lab.RAW) == 20000
    assert all(was.items() <= redis.client.hgetall(key).items() for key, was in zip(DEFINITIONS, before))
    assert [redis.client.hlen(key) for key in DEFINITIONS[:2]] == [1, 1]


def test_commands_stop_while_its_interface_service_is_back(bench, redis):
    gateway, instrument = bench.connect(redis)
    report(redis, "INTERFACE__LAB_INT")
    gateway.wait_for("no command will be sent")
    assert "DEFAULT__INTERFACE__LAB_INT" in gateway.status()["rival"]
    request = redis.request("PING", {"N": 1})
    report(redis, "INTERFACE__LAB_INT", state="FINISHED")
    assert redis.result_of(request).startswith("Not sent")
    assert redis.command("PING", {"N": 2}) == "SUCCESS"
    assert instrument.receive(6) == lab.pings([2])
