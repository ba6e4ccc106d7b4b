import type { Item, Value } from "../gateway/types";

const mostPoints = 20000;
const silenceSeconds = 30;

/** An item's points, oldest first. Null is a break in the line. */
export class Trace {
  times: number[] = [];
  heights: (number | null)[] = [];

  constructor(private readonly item: Item) {}

  add(time: number, value: Value | undefined): void {
    const last = this.times.at(-1) ?? -Infinity;
    if (time <= last) return;
    // A line across an outage would show values that nobody measured.
    const lastStep = last - (this.times.at(-2) ?? -Infinity);
    if (time - last > Math.max(silenceSeconds, 5 * lastStep)) this.push((last + time) / 2, null);
    this.push(time, this.heightOf(value));
  }

  /** Puts the record in place of the points that it covers. */
  merge(points: [number, Value][]): void {
    const first = points[0]?.[0] ?? Infinity;
    const held = this.times.map((time, index): [number, Value] => [time, this.heights[index] ?? null]);
    this.times = [];
    this.heights = [];
    for (const [time, value] of [...held.filter(([time]) => time < first), ...points, ...held]) this.add(time, value);
  }

  private push(time: number, height: number | null): void {
    this.times.push(time);
    this.heights.push(height);
    if (this.times.length > mostPoints) {
      this.times.shift();
      this.heights.shift();
    }
  }

  private heightOf(value: Value | undefined): number | null {
    const plain = typeof value === "string" ? this.item.states?.[value]?.value : value;
    return ["number", "bigint", "boolean"].includes(typeof plain) ? Number(plain) : null;
  }
}
