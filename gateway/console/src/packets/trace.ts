import { isSpecial, valueText } from "../format";
import type { Item, Point, Value } from "../gateway/types";
import { Cadence } from "./cadence";

export const mostPoints = 50000;
export const mostLines = 8;
const mostLanes = 12;
const longestLabel = 24;

/** What a chart draws. Null is a break in a line. */
export interface Lines {
  times: number[];
  /** One line, or one for each of an array's first elements. */
  heights: (number | null)[][];
  /** The names of some heights. */
  labels: Map<number, string>;
  points: number;
  gaps: number;
}

export function isArray({ array_size, data_type }: Item): boolean {
  return array_size !== undefined || data_type === "ARRAY";
}

function isNumeric(value: Value | undefined): boolean {
  return ["number", "bigint", "boolean"].includes(typeof value);
}

function isText(value: Value): boolean {
  return typeof value === "string" || (isSpecial(value) && value.json_class === "String");
}

/** Puts values on the vertical axis. Text has no height, so if there is any, each value gets a lane of its own. */
class Scale {
  readonly labels = new Map<number, string>();
  private readonly heights = new Map<string, number>();
  private readonly hasLanes: boolean;

  /** `values` are newest first, so that those get the lanes if there are too few. */
  constructor({ states = {} }: Item, values: Value[]) {
    const named = Object.entries(states);
    const isNumbered = named.every(([, { value }]) => isNumeric(value));
    this.hasLanes = !isNumbered || values.some((value) => isText(value) && !Object.hasOwn(states, valueText(value)));
    if (!this.hasLanes) {
      for (const [name, { value }] of named) this.name(Number(value), name);
      return;
    }
    const all = new Set(named.length <= mostLanes ? named.map(([name]) => name) : []);
    const namedLanes = all.size;
    for (const value of values) if (value !== null && all.size <= mostLanes) all.add(valueText(value));
    const lanes = [...all].slice(0, mostLanes);
    [...lanes.slice(0, namedLanes), ...lanes.slice(namedLanes).sort()].forEach((text, lane) => this.name(lane, text));
    if (all.size > mostLanes) this.labels.set(mostLanes, "(others)");
  }

  heightOf(value: Value): number | null {
    if (this.hasLanes) return value === null ? null : (this.heights.get(valueText(value)) ?? mostLanes);
    return typeof value === "string" ? (this.heights.get(value) ?? null) : isNumeric(value) ? Number(value) : null;
  }

  private name(height: number, text: string): void {
    this.heights.set(text, height);
    this.labels.set(height, text.length > longestLabel ? `${text.slice(0, longestLabel)}…` : text);
  }
}

/** An item's points, oldest first. */
export class Trace {
  private points: Point[] = [];
  /** The times of the points after which the packet was seen to be stale. */
  private readonly breaks = new Set<number>();

  constructor(private readonly item: Item) {}

  get firstTime(): number | undefined {
    return this.points[0]?.[0];
  }

  get lastTime(): number | undefined {
    return this.points.at(-1)?.[0];
  }

  get isFull(): boolean {
    return this.points.length >= mostPoints;
  }

  add(time: number, value: Value): void {
    if (time <= (this.lastTime ?? -Infinity)) return;
    this.points.push([time, Array.isArray(value) ? value.slice(0, mostLines) : value]);
    if (this.points.length > mostPoints) this.breaks.delete(this.points.shift()?.[0] ?? 0);
  }

  breakHere(): void {
    if (this.lastTime !== undefined) this.breaks.add(this.lastTime);
  }

  /** Puts a part of the record in place of the points that it covers. */
  merge(record: Point[]): void {
    const [first, last] = [record[0]?.[0] ?? Infinity, record.at(-1)?.[0] ?? Infinity];
    const before = this.points.filter(([time]) => time < first);
    const after = this.points.filter(([time]) => time > last);
    this.points = [...before, ...record, ...after].sort((a, b) => a[0] - b[0]).slice(-mostPoints);
  }

  /** A line across an outage would show values that nobody measured, so it breaks wherever a point was overdue. */
  linesSince(from: number, usualPatience: number): Lines {
    const shown = this.points.filter(([time]) => time >= from);
    const elementsOf = (value: Value) => (isArray(this.item) && Array.isArray(value) ? value : [value]);
    const scale = new Scale(this.item, shown.flatMap(([, value]) => elementsOf(value)).reverse());
    const heights = Array.from({ length: isArray(this.item) ? mostLines : 1 }, (): (number | null)[] => []);
    const lines: Lines = { times: [], heights, labels: scale.labels, points: 0, gaps: 0 };
    const push = (time: number, values: Value[]) => {
      lines.times.push(time);
      heights.forEach((line, index) => line.push(scale.heightOf(values[index] ?? null)));
    };
    const cadence = new Cadence(usualPatience);
    let last: number | undefined;
    for (const [time, value] of shown) {
      if (last !== undefined && time > last && (time - last > cadence.patience || this.breaks.has(last))) {
        push((last + time) / 2, []);
        lines.gaps++;
      }
      push(time, elementsOf(value));
      if (heights.some((line) => line.at(-1) !== null)) lines.points++;
      cadence.note(time - (last ?? time));
      last = time;
    }
    return lines;
  }
}
