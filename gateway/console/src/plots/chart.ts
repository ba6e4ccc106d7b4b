import uPlot from "uplot";

import { dateAndTime, exactTime, timeOfDay } from "../format";
import type { Bucket, Series } from "../gateway/types";
import { axis, colour, inUtc, lonePoints, mostLabels, multiples, padded } from "../widgets/drawing";
import type { Range } from "./layout";
import type { TimeMark } from "./marks";

/** Every chart has the same, so that their time axes line up. */
const valueAxisWidth = 92;
const longestLabel = 10;

export interface Gestures {
  select(range: Range): void;
  zoom(factor: number, around: number): void;
  pan(spans: number): void;
  /** With nothing, the pointer has left. */
  point(bucket: Bucket | undefined): void;
}

export function numberText(number: number): string {
  return String(Number.isInteger(number) ? number : Number(number.toPrecision(10)));
}

function axisText(number: number): string {
  return numberText(number).length <= longestLabel + 1 ? numberText(number) : number.toExponential(5);
}

/** The date is given wherever it changes. */
function timeLabels(times: number[], step: number): string[] {
  const dateOf = (time = 0) => dateAndTime(time).slice(0, 10);
  return times.map((time, index) => {
    if (step >= 86400) return dateOf(time);
    const clock = step < 1 ? exactTime(time).slice(11) : timeOfDay(time);
    return index === 0 || dateOf(time) !== dateOf(times[index - 1]) ? `${clock}\n${dateOf(time)}` : clock;
  });
}

/** One item's minimum, mean and maximum against time. */
export class BucketChart {
  private readonly plot: uPlot;
  private readonly resizes: ResizeObserver;
  private range: Range = { from: 0, to: 1 };
  private marks: TimeMark[] = [];
  private labels = new Map<number, string>();
  /** For each point. A break in the line has none. */
  private buckets: (Bucket | undefined)[] = [];

  constructor(place: HTMLElement, line: string, hasTimes: boolean, gestures: Gestures) {
    const [straight, stepped] = [uPlot.paths.linear?.(), uPlot.paths.stepped?.({ align: 1 })];
    const paths: uPlot.Series.PathBuilder = (...where) =>
      (this.labels.size > 0 ? stepped : straight)?.(...where) ?? null;
    const points = { size: 4, space: 12, fill: () => colour(line), filter: lonePoints };
    const edge: uPlot.Series = { stroke: () => colour(line), width: 1, paths, points: { ...points, size: 3 } };
    const options: uPlot.Options = {
      width: place.clientWidth,
      height: place.clientHeight,
      padding: [10, 36, hasTimes ? 0 : 8, 0],
      legend: { show: false },
      cursor: {
        y: false,
        points: { show: false },
        drag: { x: true, y: false, setScale: false, dist: 4 },
        bind: { dblclick: () => null },
        sync: { key: "plots", filters: { pub: (type) => type === "mousemove" || type === "mouseleave" } },
      },
      tzDate: inUtc,
      scales: {
        x: { range: () => [this.range.from, this.range.to] },
        y: { range: (_, low, high) => padded([low, high, ...this.labels.keys()].filter(Number.isFinite)) },
      },
      axes: [
        {
          ...axis,
          size: hasTimes ? 44 : 0,
          space: 96,
          ticks: { ...axis.ticks, show: hasTimes },
          values: (_plot, times, _axis, _space, step) => (hasTimes ? timeLabels(times, step) : []),
        },
        {
          ...axis,
          size: valueAxisWidth,
          space: 24,
          splits: (_plot, _axis, low, high, step) =>
            this.labels.size > 0 ? [...this.labels.keys()] : multiples(low, high, step),
          values: (_, heights) => heights.map((height) => this.labels.get(height) ?? axisText(height)),
        },
      ],
      series: [{}, edge, { ...edge }, { stroke: () => colour(line), width: 1.5, paths, points }],
      bands: [{ series: [1, 2], fill: () => `${colour(line)}40` }],
      hooks: {
        drawAxes: [() => this.drawMarks()],
        setCursor: [({ cursor }) => gestures.point(this.buckets[cursor.idx ?? -1])],
        setSelect: [
          (plot) => {
            const { left, width } = plot.select;
            plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
            if (width > 0) gestures.select({ from: plot.posToVal(left, "x"), to: plot.posToVal(left + width, "x") });
          },
        ],
      },
    };
    this.plot = new uPlot(options, [[], [], [], []], place);
    this.plot.over.addEventListener("dblclick", (event) => gestures.zoom(4, this.timeAt(event)));
    this.plot.over.addEventListener("wheel", (event) => this.followWheel(event, gestures), { passive: false });
    this.resizes = new ResizeObserver(() =>
      this.plot.setSize({ width: place.clientWidth, height: place.clientHeight }),
    );
    this.resizes.observe(place);
  }

  draw(series: Series | undefined, range: Range, marks: TimeMark[]): void {
    const states = Object.entries(series?.states ?? {});
    const shorten = (name: string) => (name.length > longestLabel ? `${name.slice(0, longestLabel - 1)}…` : name);
    this.labels = new Map(states.length <= mostLabels ? states.map(([name, at]) => [Number(at), shorten(name)]) : []);
    this.range = range;
    this.marks = marks;
    // A line across an outage would show values that nobody measured.
    this.buckets = (series?.buckets ?? []).flatMap((bucket) => (bucket.follows_gap ? [undefined, bucket] : [bucket]));
    const times = this.buckets.map((bucket, index) =>
      bucket ? (bucket.first + bucket.last) / 2 : (this.buckets[index - 1]?.last ?? 0),
    );
    const heights = (["maximum", "minimum", "mean"] as const).map((key) =>
      this.buckets.map((bucket) => bucket?.[key] ?? null),
    );
    this.plot.setData([times, ...heights]);
  }

  close(): void {
    this.resizes.disconnect();
    this.plot.destroy();
  }

  private timeAt({ clientX }: MouseEvent): number {
    return this.plot.posToVal(clientX - this.plot.over.getBoundingClientRect().left, "x");
  }

  /** A plain turn of the wheel is left to scroll the page. */
  private followWheel(event: WheelEvent, gestures: Gestures): void {
    const turn = Math.max(-150, Math.min(150, event.deltaY || event.deltaX));
    if (event.ctrlKey || event.metaKey) gestures.zoom(Math.exp(turn / 300), this.timeAt(event));
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      gestures.pan((event.deltaX || turn) / 800);
    else return;
    event.preventDefault();
  }

  private drawMarks(): void {
    if (this.marks.length === 0) return;
    const { ctx, bbox } = this.plot;
    ctx.save();
    ctx.lineWidth = devicePixelRatio;
    for (const { time, kind, tone } of this.marks) {
      const x = Math.round(this.plot.valToPos(time, "x", true)) + 0.5;
      if (!(x >= bbox.left && x <= bbox.left + bbox.width)) continue;
      ctx.strokeStyle = colour(kind === "Command" ? "edge" : tone);
      ctx.setLineDash(kind === "Command" ? [4 * devicePixelRatio, 3 * devicePixelRatio] : []);
      ctx.beginPath();
      ctx.moveTo(x, bbox.top);
      ctx.lineTo(x, bbox.top + bbox.height);
      ctx.stroke();
    }
    ctx.restore();
  }
}
