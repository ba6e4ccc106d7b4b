"""Several gateways on one Redis."""

import json

import lab
from harness import groundgate

CLAIMS = "{DEFAULT__CMD}__groundgate__claims"


def started(bench, redis, *flags, **options):
    gateway = bench.run(redis.url, *flags, **options)
    gateway.wait_for("ready:")
    return gateway


def expire_claims(redis):
    for gateway, claim in redis.client.hgetall(CLAIMS).items():
        claim = json.loads(claim)
        redis.client.hset(CLAIMS, gateway, json.dumps(claim | {"until_ms": claim["until_ms"] - 60000}))


def test_each_gateway_serves_only_its_interfaces(bench, redis):
    instruments = bench.write_twins("A", "B")
    gateways = {name: started(bench, redis, "--interface", f"{name.lower()}_int", data=name) for name in "AB"}
    for name, instrument in instruments.items():
        instrument.accept().send(lab.numbered([7]))
        assert redis.values("NUMBERED", 1, name)[0]["N"] == 7
        assert list(gateways[name].status()["targets"]) == [name]
        assert groundgate("cmd", f"{name} PING with N 1", "--redis", redis.url).returncode == 0
        assert instrument.receive(6) == lab.pings([1])
    assert groundgate("status", "--redis", redis.url).stdout.count("Gateway ") == 2


def test_an_unknown_interface_is_refused_with_the_nearest(bench, redis):
    bench.write_twins("A")
    gateway = bench.run(redis.url, "--interface", "A_INTT")
    assert "A_INT" in gateway.wait_for("there is no INTERFACE A_INTT").partition("A_INTT")[2]
    assert gateway.wait() == 1


def test_a_second_gateway_is_refused_with_the_holders_name(bench, redis):
    first, instrument = bench.connect(redis)
    holder = f"{first.status()['id']}, process {first.pid} on "
    interfaces = redis.client.hgetall("DEFAULT__openc3_interfaces")
    for name, taken in (("LAB_INT", "LAB"), ("OTHER_INT", "the target LAB")):
        bench.write_plugin(lab.interface(instrument.port).replace("LAB_INT", name))
        second = bench.run(redis.url, data="second")
        refusal = second.wait_for("cannot start")
        assert holder in refusal and taken in refusal
        assert second.wait() == 1 and not second.matching("connected to")
    assert redis.client.hgetall("DEFAULT__openc3_interfaces") == interfaces
    assert redis.client.hlen(CLAIMS) == 1
    redis.wait_for_link(state="CONNECTED")
    assert redis.command("PING", {"N": 1}) == "SUCCESS"


def test_a_gateway_that_only_listens_leaves_the_requests_to_one_that_commands(bench, redis):
    listening = lab.interface(bench.new_instrument().port).replace("MAP_TARGET", "MAP_TLM_TARGET")
    bench.write_plugin(listening.replace("LAB_INT", "DOWNLINK"))
    started(bench, redis, data="listener")
    assert "no interface commands" in redis.command("PING", {"N": 0})
    _, instrument = bench.connect(redis)
    assert [redis.command("PING", {"N": number}) for number in range(200)] == ["SUCCESS"] * 200
    assert instrument.receive(1200) == lab.pings(range(200))


def test_neither_a_crash_nor_a_stop_holds_up_the_next_start(bench, redis):
    first, _ = bench.connect(redis)
    first.kill()
    assert started(bench, redis).stop() == 0
    assert not redis.client.exists(CLAIMS)
    started(bench, redis, data="elsewhere")


def test_a_gateway_that_has_lost_its_claim_sends_nothing_until_it_has_it_again(bench, redis):
    first, first_instrument = bench.connect(redis)
    first.freeze()
    expire_claims(redis)
    instrument = bench.new_instrument()
    bench.write_plugin(lab.interface(instrument.port))
    second = bench.run(redis.url, data="second")
    second.wait_for("LAB_INT: connected")
    instrument.accept()
    assert redis.command("PING", {"N": 1}) == "SUCCESS"
    first.thaw()
    assert f"process {second.pid}" in first.wait_for("no command will be sent")
    assert "ALARM" in first.tool("status").stdout
    assert [redis.command("PING", {"N": number}) for number in range(2, 100)] == ["SUCCESS"] * 98
    second.stop()
    assert instrument.receive() == lab.pings(range(1, 100))
    first.wait_for("connected to Redis again")
    assert redis.command("PING", {"N": 100}) == "SUCCESS"
    assert first_instrument.receive(6) == lab.pings([100])


def test_a_gateway_that_cannot_renew_its_claim_takes_no_request(bench):
    redis = bench.new_redis()
    gateway, instrument = bench.connect(redis)
    redis.client.set(CLAIMS, "of another type")
    gateway.wait_for("the claims could not be renewed")
    request = redis.request("PING", {"N": 1})
    redis.client.delete(CLAIMS)
    assert redis.result_of(request).startswith("Not sent")
    assert redis.command("PING", {"N": 2}) == "SUCCESS"
    assert instrument.receive(6) == lab.pings([2])


def test_a_reload_cannot_take_what_another_gateway_serves(bench, redis):
    instruments = bench.write_twins("A", "B")
    first = started(bench, redis, "--interface", "A_INT", data="A")
    second = started(bench, redis, "--interface", "B_INT", data="B")
    text = (bench.plugin / "plugin.txt").read_text()
    (bench.plugin / "plugin.txt").write_text(text.replace("MAP_TARGET A", "MAP_TARGET A\nMAP_CMD_TARGET B"))
    done = first.tool("reload")
    assert done.returncode == 1 and "the target B is already served" in done.stderr and str(second.pid) in done.stderr
    for name, instrument in instruments.items():
        instrument.accept()
        redis.wait_for_link(f"{name}_INT", state="CONNECTED")
        assert redis.command("PING", {"N": 1}, name) == "SUCCESS"
