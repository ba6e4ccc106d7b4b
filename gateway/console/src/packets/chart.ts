import uPlot from "uplot";

import { roundedText, timeOfDay } from "../format";
import { axis, colour, inUtc, lonePoints, mostLabels, multiples, padded, typeface } from "../widgets/drawing";
import type { Threshold } from "./limits";
import type { Lines } from "./trace";

export interface Frame {
  from: number;
  to: number;
  limits: Threshold[];
  /** Whether the scale reaches every limit, or fits the values alone. */
  spansLimits: boolean;
}

function drawLimits(plot: uPlot, limits: Threshold[]): void {
  const { ctx, bbox } = plot;
  const pixel = devicePixelRatio;
  let lastLabel = Infinity;
  ctx.save();
  ctx.font = `${11 * pixel}px ${typeface}`;
  ctx.textAlign = "left";
  ctx.textBaseline = "middle";
  ctx.lineWidth = pixel;
  for (const { label, tone, value } of limits) {
    const y = Math.round(plot.valToPos(value, "y", true)) + 0.5;
    if (!(y >= bbox.top && y <= bbox.top + bbox.height)) continue;
    ctx.strokeStyle = ctx.fillStyle = colour(tone);
    ctx.setLineDash(tone === "bad" ? [] : [5 * pixel, 4 * pixel]);
    ctx.beginPath();
    ctx.moveTo(bbox.left, y);
    ctx.lineTo(bbox.left + bbox.width, y);
    ctx.stroke();
    lastLabel = Math.min(y, lastLabel - 12 * pixel);
    ctx.fillText(`${label} ${roundedText(value)}`, bbox.left + bbox.width + 8 * pixel, lastLabel);
  }
  ctx.restore();
}

export class Chart {
  private readonly plot: uPlot;
  private readonly resizes: ResizeObserver;
  private frame: Frame = { from: 0, to: 1, limits: [], spansLimits: true };
  private labels = new Map<number, string>();

  constructor(place: HTMLElement, lines: number, onPoint: (text: string) => void) {
    const label = (height: number) => this.labels.get(height) ?? roundedText(height);
    const isNamed = () => this.labels.size > 0 && this.labels.size <= mostLabels;
    const [straight, stepped] = [uPlot.paths.linear?.(), uPlot.paths.stepped?.({ align: 1 })];
    const options: uPlot.Options = {
      width: place.clientWidth,
      height: place.clientHeight,
      padding: [12, () => (this.frame.limits.length > 0 ? 128 : 32), 0, 4],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false } },
      tzDate: inUtc,
      scales: {
        x: { range: () => [this.frame.from, this.frame.to] },
        y: {
          range: (_, low, high) =>
            padded(
              [low, high, ...this.limitsInScale(), ...(isNamed() ? this.labels.keys() : [])].filter(Number.isFinite),
            ),
        },
      },
      axes: [
        { ...axis, size: 30, space: 64, values: (_, times) => times.map(timeOfDay) },
        {
          ...axis,
          splits: (_plot, _axis, low, high, step) => (isNamed() ? [...this.labels.keys()] : multiples(low, high, step)),
          values: (_, heights) => heights.map(label),
          size: (_, texts: string[] | null) => 22 + 7.5 * Math.max(3, ...(texts ?? []).map((text) => text.length)),
        },
      ],
      series: [
        {},
        ...Array.from({ length: lines }, (_, index): uPlot.Series => ({
          stroke: () => colour(`line-${index}`),
          width: 2,
          points: { size: 4, space: 24, fill: () => colour(`line-${index}`), filter: lonePoints },
          paths: (...where) => (this.labels.size > 0 ? stepped : straight)?.(...where) ?? null,
        })),
      ],
      hooks: {
        drawAxes: [(plot) => drawLimits(plot, this.frame.limits)],
        setCursor: [
          ({ cursor, data }) => {
            const [time, ...heights] = data.map((line) => line[cursor.idx ?? -1]);
            const texts = heights.flatMap((height) => (typeof height === "number" ? label(height) : []));
            onPoint(typeof time === "number" && texts.length > 0 ? `${texts.join(", ")} at ${timeOfDay(time)}` : "");
          },
        ],
      },
    };
    this.plot = new uPlot(options, [[], ...Array.from({ length: lines }, () => [])], place);
    this.resizes = new ResizeObserver(() =>
      this.plot.setSize({ width: place.clientWidth, height: place.clientHeight }),
    );
    this.resizes.observe(place);
  }

  draw({ times, heights, labels }: Lines, frame: Frame): void {
    this.frame = frame;
    this.labels = labels;
    this.plot.setData([times, ...heights]);
  }

  close(): void {
    this.resizes.disconnect();
    this.plot.destroy();
  }

  private limitsInScale(): number[] {
    return this.frame.spansLimits ? this.frame.limits.map((limit) => limit.value) : [];
  }
}
