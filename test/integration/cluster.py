"""A real Redis Cluster of three primaries, each with a replica. It fails over only when it is told to."""

import binascii
import contextlib
import shutil

from harness import COSMOS_ACL, HOST, PATIENCE, Redis, reserve_port

SERVERS = [program for program in ("redis-server", "valkey-server") if shutil.which(program)]
RANGES = [range(0, 5461), range(5461, 10923), range(10923, 16384)]
SETTINGS = """
cluster-enabled yes
cluster-node-timeout 600000
cluster-require-full-coverage no
cluster-allow-replica-migration no
repl-diskless-sync-delay 0
masteruser test
masterauth test
"""


def slot_of(key):
    tag = key.partition("{")[2].partition("}")[0] or key
    return binascii.crc_hqx(tag.encode(), 0) % 16384


class Cluster(contextlib.ExitStack):
    def __init__(self, folder, program="redis-server", rights=COSMOS_ACL + " +cluster|slots"):
        super().__init__()
        ports = [(reserve_port(), self.enter_context(reserve_port()).getsockname()[1]) for _ in range(6)]
        self.nodes, self.moved = [], {}
        for index, (holder, bus) in enumerate(ports):
            home = folder / f"node-{index}"
            home.mkdir()
            lines = [self.describe(other, *ports[other], other == index) for other in range(6)]
            (home / "nodes.conf").write_text("".join(lines) + "vars currentEpoch 3 lastVoteEpoch 0\n")
            node = Redis(home, f"{SETTINGS}cluster-port {bus}", program, rights, holder)
            node.id = self.name(index)
            self.nodes.append(self.enter_context(contextlib.closing(node)))
        self.primaries, self.replicas = self.nodes[:3], self.nodes[3:]
        for node in self.primaries:
            node.process.wait_for("Cluster state changed: ok")
        for node in self.replicas:
            node.process.wait_for("sync: Finished with success")
        self.url = self.nodes[0].url + "".join(f",{HOST}:{node.port}" for node in self.nodes[1:])

    @staticmethod
    def name(index):
        return str(index + 1) * 40

    def describe(self, index, holder, bus, is_self):
        role = "master -" if index < 3 else f"slave {self.name(index - 3)}"
        slots = f" {RANGES[index][0]}-{RANGES[index][-1]}" if index < 3 else ""
        address = f"{HOST}:{holder.getsockname()[1]}@{bus}"
        return f"{self.name(index)} {address} {'myself,' * is_self}{role} 0 0 {index % 3 + 1} connected{slots}\n"

    def shard_of(self, key):
        slot = slot_of(key)
        return self.moved.get(slot, next(shard for shard, slots in enumerate(RANGES) if slot in slots))

    def at(self, key):
        return self.primaries[self.shard_of(key)]

    def begin_move(self, key, shard):
        slot, source, destination = slot_of(key), self.at(key), self.primaries[shard]
        destination.client.execute_command("CLUSTER SETSLOT", slot, "IMPORTING", source.id)
        source.client.execute_command("CLUSTER SETSLOT", slot, "MIGRATING", destination.id)

    def move_keys(self, key, shard, most=1000):
        source = self.at(key).client
        if keys := source.execute_command("CLUSTER GETKEYSINSLOT", slot_of(key), most):
            place = (HOST, self.primaries[shard].port, "", 0, PATIENCE * 1000)
            source.execute_command("MIGRATE", *place, "AUTH2", "test", "test", "KEYS", *keys)

    def end_move(self, key, shard):
        self.move_keys(key, shard)
        for node in dict.fromkeys([self.primaries[shard], self.at(key), *self.primaries]):
            node.client.execute_command("CLUSTER SETSLOT", slot_of(key), "NODE", self.primaries[shard].id)
        self.moved[slot_of(key)] = shard

    def cut_off_replica(self, shard):
        """It gets nothing more of what its primary takes."""
        self.primaries[shard].client.set(self.key_in(shard), "")
        assert self.primaries[shard].client.wait(1, PATIENCE * 1000) == 1
        self.replicas[shard].client.config_set("masterauth", "wrong")
        self.primaries[shard].client.client_kill_filter(_type="slave")

    def key_in(self, shard):
        return next(str(number) for number in range(100) if self.shard_of(str(number)) == shard)

    def promote_replica(self, shard):
        self.replicas[shard].client.execute_command("CLUSTER FAILOVER", "TAKEOVER")
        self.primaries[shard] = self.replicas[shard]
