import { h, panel, show } from "../dom";
import { count, duration, rate, size } from "../format";
import type { Status } from "../gateway/types";
import { mark, noMark, type Mark } from "../widgets/marks";
import { journalHealth, linksHealth, redisHealth } from "./health";

type Fact = [label: string, read: (status: Status) => string];

function tile(title: string, health: (status: Status) => Mark, facts: Fact[]) {
  const state = h("span");
  const rows = facts.map(([label, read]) => ({ label, read, value: h("dd") }));
  const element = panel(title, h("dl", {}, ...rows.flatMap(({ label, value }) => [h("dt", {}, label), value])));
  element.firstElementChild?.append(state);
  const update = (status: Status) => {
    const { text, className } = health(status);
    show(state, text, className);
    for (const { read, value } of rows) show(value, read(status));
  };
  return { element, update };
}

function total({ links }: Status, figure: "packets_per_s" | "bytes_per_s"): number {
  return links.reduce((sum, link) => sum + link[figure], 0);
}

export function makeTiles() {
  return [
    tile("Gateway", linksHealth, [
      ["Packets", (status) => `${rate(total(status, "packets_per_s"))} /s`],
      ["Data", (status) => `${size(total(status, "bytes_per_s"))}/s`],
      ["Up for", (status) => duration(status.uptime_s)],
    ]),
    tile("Redis", redisHealth, [
      ["Lag", ({ redis }) => `${redis.lag_s.toFixed(3)} s`],
      ["Published", ({ redis }) => count(redis.published)],
      ["Streams", ({ redis }) => `${size(redis.retained_bytes)} of ${size(redis.retention_bytes)}`],
    ]),
    tile("Journal", journalHealth, [
      ["Waiting for Redis", ({ redis }) => count(redis.waiting)],
      ["Unrecorded", ({ journal }) => count(journal.unrecorded)],
      ["Size", ({ journal }) => `${size(journal.bytes)} of ${size(journal.limit_bytes)}`],
    ]),
    tile("Commands", ({ commands }) => (commands.uncertain > 0 ? mark("warn", "Some uncertain") : noMark), [
      ["Written", ({ commands }) => count(commands.written)],
      ["Refused", ({ commands }) => count(commands.refused)],
      ["Uncertain", ({ commands }) => count(commands.uncertain)],
    ]),
  ];
}
