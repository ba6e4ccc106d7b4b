import type { Bands, Item } from "../gateway/types";
import type { Tone } from "../widgets/marks";

export interface Threshold {
  label: string;
  tone: Tone;
  value: number;
}

const kinds: [keyof Bands, Tone][] = [
  ["red_low", "bad"],
  ["yellow_low", "warn"],
  ["green_low", "info"],
  ["green_high", "info"],
  ["yellow_high", "warn"],
  ["red_high", "bad"],
];

/** The item's finite thresholds, lowest first. An item that lacks the active set is checked against DEFAULT. */
export function thresholds({ limits }: Item, set: string): Threshold[] {
  const bands = limits?.[set] ?? limits?.DEFAULT;
  if (!limits?.enabled || typeof bands !== "object") return [];
  return kinds.flatMap(([kind, tone]) => {
    const value = bands[kind];
    return typeof value === "number" ? [{ label: kind.replace("_", " "), tone, value }] : [];
  });
}
