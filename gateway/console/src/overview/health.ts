import { count } from "../format";
import type { Status } from "../gateway/types";
import { limitTone, mark, type Mark } from "../widgets/marks";

const worryingLagSeconds = 1;
const mostAlarmsListed = 1000;

export function linksHealth({ links }: Status): Mark {
  const up = links.filter((link) => link.state === "CONNECTED").length;
  return mark(up === links.length ? "good" : up === 0 ? "bad" : "warn", `${up} of ${links.length} links up`);
}

export function limitsHealth({ out_of_limits: items }: Status): Mark {
  if (items.length === 0) return mark("good", "In limits");
  const anyRed = items.some(({ state }) => limitTone(state) === "bad");
  const more = items.length >= mostAlarmsListed ? " or more" : "";
  return mark(anyRed ? "bad" : "warn", `${count(items.length)}${more} out of limits`);
}

export function redisHealth({ redis }: Status): Mark {
  if (!redis.connected) return mark("bad", "Redis not publishing");
  return redis.lag_s > worryingLagSeconds ? mark("warn", "Redis behind") : mark("good", "Publishing");
}

export function journalHealth({ journal }: Status): Mark {
  if (journal.problem) return mark("bad", "Journal failing");
  return journal.full ? mark("warn", "Journal full") : mark("good", "Recording");
}
