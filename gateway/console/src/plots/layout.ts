import { now } from "../gateway/clock";
import { linkTo } from "../route";

export const mostItems = 8;
const usualSpan = 600;
const shortestSpan = 0.01;
const latestTime = 8e9;

export interface Range {
  from: number;
  to: number;
}

/** All that the view shows. The address holds it. */
export interface Layout {
  /** Each is `TARGET PACKET ITEM`. */
  items: string[];
  /** In seconds. */
  span: number;
  /** Without it, the right edge follows the present. */
  to?: number;
  by: "received" | "packet-time";
}

export function layoutIn(options: URLSearchParams): Layout {
  const [span, to] = [Number(options.get("span")), Number(options.get("to"))];
  const items = options.getAll("item").map((item) => item.trim().split(/\s+/).join(" "));
  return {
    items: [...new Set(items.filter(Boolean))].slice(0, mostItems),
    span: span >= shortestSpan ? Math.min(span, latestTime) : usualSpan,
    to: to > 0 ? Math.min(to, latestTime) : undefined,
    by: options.get("by") === "packet-time" ? "packet-time" : "received",
  };
}

export function addressOfLayout({ items, span, to, by }: Layout): string {
  const options = new URLSearchParams(items.map((item) => ["item", item]));
  if (span !== usualSpan) options.set("span", String(span));
  if (to !== undefined) options.set("to", String(to));
  if (by !== "received") options.set("by", by);
  const query = options.toString();
  return linkTo("plots") + (query && `?${query}`);
}

export function rangeOf({ span, to = now() }: Layout): Range {
  return { from: Math.max(0, to - span), to };
}

/** Nothing has been received after the present, so a range that reaches it follows it. A packet's own clock may be ahead. */
export function showing(layout: Layout, { from, to }: Range): Layout {
  const rounded = (seconds: number) => Math.round(seconds * 1000) / 1000;
  const span = rounded(Math.min(Math.max(to - from, shortestSpan), latestTime));
  const isLive = layout.by === "received" && to >= now();
  return { ...layout, span, to: isLive ? undefined : rounded(Math.min(Math.max(to, span), latestTime)) };
}

/** The moment `around` stays where it is. Without one, that is the live edge, or else the middle. */
export function zoomed(layout: Layout, factor: number, around?: number): Layout {
  const { from, to } = rangeOf(layout);
  const fixed = around ?? (layout.to === undefined ? to : (from + to) / 2);
  const next = showing(layout, { from: fixed - (fixed - from) * factor, to: fixed + (to - fixed) * factor });
  return around === undefined && layout.to === undefined ? { ...next, to: undefined } : next;
}

export function panned(layout: Layout, spans: number): Layout {
  const { from, to } = rangeOf(layout);
  return showing(layout, { from: from + spans * layout.span, to: to + spans * layout.span });
}
