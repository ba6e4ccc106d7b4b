// What the charts have in common.
import uPlot from "uplot";

export const typeface = getComputedStyle(document.body).fontFamily;
/** An axis shows the names of states only if there are no more than this. */
export const mostLabels = 13;

/** Read at each drawing, so the chart follows a change between light and dark. */
export function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

export function padded(heights: number[]): uPlot.Range.MinMax {
  if (heights.length === 0) return [0, 1];
  const [low, high] = [Math.min(...heights), Math.max(...heights)];
  // Ticks cannot be placed in a range that is tiny beside its values.
  const margin = Math.max((high - low) * 0.08 || 1, Math.abs(high) * 1e-9);
  return [low - margin, high + margin];
}

/** A point with a break on each side has no line to show it. */
export function lonePoints({ data }: uPlot, series: number, showsAll: boolean): number[] | null {
  const line = [...(data[series] ?? [])];
  const isThere = (index: number) => typeof line[index] === "number";
  return showsAll
    ? null
    : [...line.keys()].filter((index) => isThere(index) && !isThere(index - 1) && !isThere(index + 1));
}

export function multiples(low: number, high: number, step: number): number[] {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

export function inUtc(time: number): Date {
  return uPlot.tzDate(new Date(time * 1000), "Etc/UTC");
}

const rule = { stroke: () => colour("grid"), width: 1 };
export const axis = { font: `11px ${typeface}`, stroke: () => colour("muted"), grid: rule, ticks: rule };
