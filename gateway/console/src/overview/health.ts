import { isSoundBlocked } from "../alarms/sound";
import { count, counted } from "../format";
import type { Link, Status } from "../gateway/types";
import { limitTone, mark, severityTone, type Mark } from "../widgets/marks";

const worryingLagSeconds = 1;
const mostAlarmsListed = 1000;

export function linksHealth({ links }: Status): Mark {
  const having = (...activities: Link["activity"][]) =>
    links.filter((link) => activities.includes(link.activity)).length;
  const [listening, silent] = [having("listening"), having("silent")];
  const up = having("receiving", "silent", "write_only");
  const remarks = [listening > 0 && `${listening} listening`, silent > 0 && `${silent} silent`];
  const text = [`${up} of ${links.length} links up`, ...remarks].filter(Boolean).join(", ");
  if (links.length === 0) return mark("stale", "No links");
  return mark(up === links.length && silent === 0 ? "good" : up + listening === 0 ? "bad" : "warn", text);
}

export function cop1Health({ links }: Status): Mark {
  return links.some(({ cop1 }) => cop1?.why_stopped) ? mark("bad", "COP-1 stopped") : mark("good", "");
}

/** Packets that have never come are no fault while others do: most plugins define many more than are sent. */
export function dataHealth({ quality: { packet_counts: packets } }: Status): Mark {
  if (packets.stale > 0)
    return mark("warn", packets.live > 0 ? `${counted(packets.stale, "packet")} stale` : "All data stale");
  return packets.live > 0 ? mark("good", "Data live") : mark("stale", "No data");
}

/** "In limits" is only for when every value that has limits is there to be judged. */
export function limitsHealth({ out_of_limits: items, quality: { limits_counts: counts, unjudged } }: Status): Mark {
  const present = items.filter(({ quality }) => quality === "live" || quality === "overridden");
  const judged = counts.live + counts.overridden - unjudged;
  const unknown = [
    [unjudged, "not checked"],
    [counts.stale, "stale"],
    [counts.unreadable, "unreadable"],
    [counts.never_received, "without data"],
  ] as const;
  const doubts = unknown.flatMap(([number, what]) => (number > 0 ? `${count(number)} ${what}` : []));
  const earlier =
    items.length > present.length ? [`${count(items.length - present.length)} last seen out of limits`] : [];
  if (present.length > 0) {
    const more = items.length >= mostAlarmsListed ? " or more" : "";
    const anyRed = present.some(({ state }) => limitTone(state) === "bad");
    return mark(anyRed ? "bad" : "warn", [`${count(present.length)}${more} out of limits`, ...earlier].join(", "));
  }
  if (doubts.length === 0) return judged > 0 ? mark("good", "In limits") : mark("stale", "No limits set");
  const known = judged > 0 ? `${count(judged)} within limits, ` : "Limits unknown: ";
  return mark(
    earlier.length > 0 || counts.unreadable + unjudged > 0 ? "warn" : "stale",
    known + [...doubts, ...earlier].join(", "),
  );
}

export function redisHealth({ redis }: Status): Mark {
  if (!redis.connected) return mark("bad", "Redis not publishing");
  return redis.lag_s > worryingLagSeconds ? mark("warn", "Redis behind") : mark("good", "Publishing");
}

export function journalHealth({ journal }: Status): Mark {
  if (journal.problem) return mark("bad", "Journal failing");
  return journal.full ? mark("warn", "Journal full") : mark("good", "Recording");
}

export function alarmsHealth({ alarms: { open, unacknowledged, worst_severity } }: Status): Mark {
  if (unacknowledged > 0) return mark(severityTone(worst_severity), counted(unacknowledged, "new alarm"));
  return open > 0 ? mark("info", counted(open, "known alarm")) : mark("good", "No alarms");
}

export function soundHealth(): Mark {
  return isSoundBlocked() ? mark("warn", "Click to allow sound") : mark("good", "");
}

export function queuesHealth({ queues }: Status): Mark {
  const stopped = queues.filter(({ has_failed, commands }) => has_failed && commands > 0).length;
  const released = queues.filter((queue) => queue.released).length;
  if (stopped > 0) return mark("bad", `${counted(stopped, "queue")} stopped`);
  return released > 0 ? mark("info", `${counted(released, "queue")} released`) : mark("good", "");
}
