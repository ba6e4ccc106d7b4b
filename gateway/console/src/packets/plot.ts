import { h, show } from "../dom";
import { counted, duration, timeOfDay } from "../format";
import { call } from "../gateway/api";
import { now } from "../gateway/clock";
import type { Definition, Item, PacketName } from "../gateway/types";
import { linkTo, setOption, type Route } from "../route";
import { noMark, stateMark } from "../widgets/marks";
import { Chart } from "./chart";
import { thresholds, type Threshold } from "./limits";
import { Past } from "./past";
import { convertedOf, displayed, qualityOf, type Reading } from "./reading";
import { isArray, mostLines, Trace, type Lines } from "./trace";

const spans = new Map([
  ["60", "1 min"],
  ["600", "10 min"],
  ["3600", "1 h"],
]);
const usualSpan = "600";
const shortestSpanSeconds = 10;
const limitsRefreshSeconds = 10;

/** One item's recent history, continued with its live values. */
export class Plot {
  readonly element: HTMLElement;
  private readonly latest = h("strong", { class: "mono" });
  private readonly quality = h("span");
  private readonly summary = h("span", { class: "summary" });
  private readonly legend = h("span", { class: "legend mono" });
  private readonly area = h("div", { class: "chart", role: "img" });
  private readonly span = h("select", { "aria-label": "Time shown" });
  private readonly spansLimits = h("input", { type: "checkbox" });
  private readonly limitsChoice = h("label", {}, this.spansLimits, "All limits");
  private readonly name: PacketName;
  private readonly trace: Trace;
  private readonly past: Past;
  private readonly chart: Chart;
  private reading?: Reading;
  private limits: Threshold[];
  private limitsTime = -Infinity;
  private loadedSpan = 0;
  private extent = "";
  private pointedAt = "";

  constructor(
    { target_name, packet_name, limits_set }: Definition,
    readonly item: Item,
  ) {
    this.name = { target_name, packet_name };
    this.limits = thresholds(item, limits_set);
    this.trace = new Trace(item);
    this.past = new Past({ ...this.name, item_name: item.name }, isArray(item), this.trace, () => this.draw());
    this.span.append(...[...spans].map(([seconds, label]) => new Option(label, seconds)));
    const close = h("a", { href: linkTo("packets", target_name, packet_name) }, "Close");
    const past = h("a", { href: linkTo("plots", target_name, packet_name, item.name) }, "Add to Plots");
    const title = h("span", { class: "title" }, h("h2", { class: "mono" }, item.name), this.latest, this.quality);
    const header = h("header", {}, title, this.limitsChoice, this.span, past, close);
    header.addEventListener("change", () => {
      setOption("span", this.span.value === usualSpan ? "" : this.span.value);
      setOption("limits", this.spansLimits.checked ? "" : "off");
      this.followChoices();
    });
    const footer = h("footer", {}, this.summary, this.legend);
    this.element = h("section", { class: "panel plot", "aria-label": "Plot" }, header, this.area, footer);
    this.chart = new Chart(this.area, isArray(item) ? mostLines : 1, (text) => {
      this.pointedAt = text;
      show(this.summary, text || this.extent);
    });
  }

  navigate({ options }: Route): void {
    const span = options.get("span") ?? "";
    this.span.value = spans.has(span) ? span : usualSpan;
    this.spansLimits.checked = options.get("limits") !== "off";
    this.followChoices();
  }

  add(reading: Reading): void {
    const [time, value] = [reading.values.RECEIVED_TIMESECONDS, convertedOf(this.item, reading)];
    if (value !== undefined && typeof time === "number") this.trace.add(time, value);
    if (reading.quality.packet === "stale") this.trace.breakHere();
  }

  show(reading: Reading): void {
    this.reading = reading;
    const quality = qualityOf(this.item, reading);
    show(this.latest, displayed(this.item, reading), quality === "stale" ? "mono latest stale" : "mono latest");
    const { text, className } = quality === "live" ? noMark : stateMark(quality, undefined);
    show(
      this.quality,
      quality === "overridden" ? "OVERRIDDEN" : text,
      quality === "overridden" ? "mark warn" : className,
    );
    this.draw();
  }

  loadHistory(): Promise<void> {
    this.loadedSpan = Number(this.span.value);
    return this.past.load(now() - this.loadedSpan);
  }

  /** Called about once a second. */
  refresh(): void {
    if (this.past.hasFailed) void this.loadHistory();
    void this.refreshLimits();
  }

  close(): void {
    this.past.stop();
    this.chart.close();
    this.element.remove();
  }

  private followChoices(): void {
    if (Number(this.span.value) > this.loadedSpan) void this.loadHistory();
    this.draw();
  }

  /** A script can change the limits, and nothing announces it. */
  private async refreshLimits(): Promise<void> {
    if (now() - this.limitsTime < limitsRefreshSeconds) return;
    this.limitsTime = now();
    const definition = await call("definition", this.name).catch(() => undefined);
    const item = definition?.items.find(({ name }) => name === this.item.name);
    if (definition && item) this.limits = thresholds(item, definition.limits_set);
  }

  private draw(): void {
    const to = Math.max(now(), this.trace.lastTime ?? 0);
    const start = to - Number(this.span.value);
    const from = Math.max(start, Math.min(this.trace.firstTime ?? to, to - shortestSpanSeconds));
    const lines = this.trace.linesSince(start, this.reading?.quality.stale_after_s ?? Infinity);
    this.limitsChoice.hidden = this.limits.length === 0;
    this.chart.draw(lines, { from, to, limits: this.limits, spansLimits: this.spansLimits.checked });
    const limits = this.limits.map(({ label, value }) => `, ${label} ${value}`).join("");
    const labels = [...lines.labels.values()].map((label) => `, ${label}`).join("");
    this.area.setAttribute("aria-label", `${this.item.name} against time in UTC${limits}${labels}`);
    this.extent = this.describe(lines, start, to);
    show(this.summary, this.pointedAt || this.extent);
    if (isArray(this.item)) this.drawLegend(lines);
  }

  private describe({ points, gaps }: Lines, start: number, to: number): string {
    const first = this.trace.firstTime ?? start;
    const end = this.trace.isFull ? "a plot takes no more" : this.past.end;
    const reach = first > start && end && `Goes back ${duration(to - first)}, to ${timeOfDay(first)}: ${end}`;
    const content = points === 0 ? "Nothing to plot in this span" : counted(points, "point");
    return [content + (gaps > 0 ? `, ${counted(gaps, "gap")}` : ""), this.past.problem || reach]
      .filter(Boolean)
      .join(" · ");
  }

  private drawLegend({ heights }: Lines): void {
    const value = this.reading && convertedOf(this.item, this.reading);
    const drawn = heights.filter((line) => line.some((height) => height !== null)).length;
    const rest = Array.isArray(value) && value.length > mostLines ? `of ${value.length}` : "";
    const keys = Array.from({ length: drawn }, (_, index) => h("span", { class: `line-${index}` }, `[${index}]`));
    this.legend.replaceChildren(...keys, rest);
  }
}
