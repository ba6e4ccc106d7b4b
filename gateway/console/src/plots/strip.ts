import { button, h, show } from "../dom";
import { count, counted, exactTime } from "../format";
import type { Bucket, Series } from "../gateway/types";
import { BucketChart, numberText, type Gestures } from "./chart";
import type { Range } from "./layout";
import type { TimeMark } from "./marks";

export interface StripActions extends Omit<Gestures, "point"> {
  goTo(time: number): void;
  remove(item: string): void;
}

/** One item's chart, under a line that names it and sums it up. */
export class Strip {
  readonly element: HTMLElement;
  private readonly summary = h("span", { class: "summary muted" });
  private readonly pointed = h("span", { class: "pointed mono grow" });
  private readonly lowest: HTMLButtonElement;
  private readonly highest: HTMLButtonElement;
  private readonly chart: BucketChart;
  private peakTimes = [0, 0];
  private series?: Series;

  constructor(item: string, title: string, position: { index: number; isLast: boolean }, actions: StripActions) {
    const line = `line-${position.index % 8}`;
    const peak = (which: number) =>
      button("", () => actions.goTo(this.peakTimes[which] ?? 0), { class: "link peak", title: "Zoom in on it" });
    [this.lowest, this.highest] = [peak(0), peak(1)];
    const remove = button("Remove", () => actions.remove(item), { class: "link", "aria-label": `Remove ${item}` });
    const area = h("div", { class: "chart", role: "img", "aria-label": `${title} against time in UTC` });
    const heading = h("h2", { class: `mono ${line}` }, title);
    const header = h("header", {}, heading, this.summary, this.lowest, this.highest, this.pointed, remove);
    this.element = h("section", { class: "strip", "data-item": item }, header, area);
    const point = (bucket: Bucket | undefined) => show(this.pointed, bucket ? this.describe(bucket) : "");
    this.chart = new BucketChart(area, line, position.isLast, { ...actions, point });
  }

  draw(series: Series | undefined, range: Range, marks: TimeMark[], isLoaded: boolean): void {
    this.series = series;
    this.chart.draw(series, range, marks);
    const buckets = series?.buckets ?? [];
    const total = (key: "count" | "unreadable") => buckets.reduce((sum, bucket) => sum + bucket[key], 0);
    const gaps = buckets.filter((bucket) => bucket.follows_gap).length;
    const parts = [
      counted(total("count"), "sample"),
      total("unreadable") > 0 && `${count(total("unreadable"))} unreadable or not a number`,
      gaps > 0 && counted(gaps, "gap"),
    ];
    show(
      this.summary,
      buckets.length > 0 ? parts.filter(Boolean).join(", ") : isLoaded ? "No packet in this range" : "",
    );

    const numbered = buckets.filter((bucket) => bucket.count > 0);
    this.lowest.hidden = this.highest.hidden = numbered.length === 0;
    if (numbered.length === 0) return;
    const low = numbered.reduce((best, next) => ((next.minimum ?? 0) < (best.minimum ?? 0) ? next : best));
    const high = numbered.reduce((best, next) => ((next.maximum ?? 0) > (best.maximum ?? 0) ? next : best));
    this.peakTimes = [low.minimum_time ?? 0, high.maximum_time ?? 0];
    show(this.lowest, `min ${this.valueText(low.minimum)}`);
    show(this.highest, `max ${this.valueText(high.maximum)}`);
  }

  close(): void {
    this.chart.close();
    this.element.remove();
  }

  private valueText(value = NaN): string {
    return Object.entries(this.series?.states ?? {}).find(([, at]) => Number(at) === value)?.[0] ?? numberText(value);
  }

  private describe({ count: samples, minimum, maximum, first }: Bucket): string {
    const [low, high] = [this.valueText(minimum), this.valueText(maximum)];
    const values = samples === 0 ? "unreadable" : low === high ? low : `${low} to ${high}`;
    return `${values} ${samples > 1 ? `in ${count(samples)} from` : "at"} ${exactTime(first).slice(11)}`;
  }
}
