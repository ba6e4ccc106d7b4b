import { h, show } from "../dom";
import { count, reasonOf } from "../format";
import { call } from "../gateway/api";
import { now } from "../gateway/clock";
import type { Definition, Item, Values } from "../gateway/types";
import { linkTo } from "../route";
import { Chart } from "./chart";
import { displayed } from "./item-row";
import { thresholds, type Threshold } from "./limits";
import { Trace } from "./trace";

const spans = [
  [60, "1 min"],
  [600, "10 min"],
  [3600, "1 h"],
] as const;
const shortestSpanSeconds = 10;
const limitsRefreshSeconds = 10;

/** One item's recent history, continued with its live values. */
export class Plot {
  readonly element: HTMLElement;
  private readonly latest = h("strong", { class: "mono" });
  private readonly summary = h("span", { class: "muted grow" });
  private readonly area = h("div", { class: "chart", role: "img" });
  private readonly span = h("select", { "aria-label": "Time shown" });
  private readonly spansLimits = h("input", { type: "checkbox", checked: "" });
  private readonly limitsChoice = h("label", {}, this.spansLimits, "All limits");
  private readonly name: { target_name: string; packet_name: string };
  private readonly trace: Trace;
  private readonly chart: Chart;
  private limits: Threshold[];
  private limitsTime = -Infinity;
  private pointedAt = "";
  private historyProblem = "";
  private isClosed = false;

  constructor(
    { target_name, packet_name, limits_set }: Definition,
    readonly item: Item,
  ) {
    this.name = { target_name, packet_name };
    this.limits = thresholds(item, limits_set);
    this.trace = new Trace(item);
    this.span.append(...spans.map(([seconds, label]) => new Option(label, String(seconds), false, seconds === 600)));
    const close = h("a", { href: linkTo("packets", target_name, packet_name) }, "Close");
    const title = h("h2", { class: "mono" }, item.name);
    const header = h("header", {}, title, this.latest, this.summary, this.limitsChoice, this.span, close);
    header.addEventListener("change", () => this.draw());
    this.element = h("section", { class: "panel plot", "aria-label": "Plot" }, header, this.area);
    this.chart = new Chart(this.area, item, (text) => {
      this.pointedAt = text;
      this.summarise();
    });
    void this.loadHistory();
  }

  add(values: Values, isStale: boolean): void {
    const { name } = this.item;
    const time = values.RECEIVED_TIMESECONDS;
    if (name in values && typeof time === "number") this.trace.add(time, values[`${name}__C`] ?? values[name]);
    show(this.latest, displayed(this.item, values), isStale ? "mono latest stale" : "mono latest");
    this.draw();
  }

  async loadHistory(): Promise<void> {
    try {
      this.trace.merge((await call("history", { ...this.name, item_name: this.item.name })).points);
      this.historyProblem = "";
    } catch (error) {
      this.historyProblem = `No history: ${reasonOf(error)}`;
    }
    this.draw();
  }

  /** A script can change the limits, and nothing announces it. */
  async refreshLimits(): Promise<void> {
    if (now() - this.limitsTime < limitsRefreshSeconds) return;
    this.limitsTime = now();
    const definition = await call("definition", { kind: "telemetry", ...this.name }).catch(() => undefined);
    const item = definition?.items.find(({ name }) => name === this.item.name);
    if (definition && item) this.limits = thresholds(item, definition.limits_set);
  }

  close(): void {
    this.isClosed = true;
    this.chart.close();
    this.element.remove();
  }

  private draw(): void {
    if (this.isClosed) return;
    const to = Math.max(now(), this.trace.times.at(-1) ?? 0);
    const from = Math.max(to - Number(this.span.value), Math.min(this.trace.times[0] ?? to, to - shortestSpanSeconds));
    this.limitsChoice.hidden = this.limits.length === 0;
    this.chart.draw(this.trace, { from, to, limits: this.limits, spansLimits: this.spansLimits.checked });
    const limits = this.limits.map(({ label, value }) => `, ${label} ${value}`).join("");
    this.area.setAttribute("aria-label", `${this.item.name} against time in UTC${limits}`);
    this.summarise();
  }

  private summarise(): void {
    const points = this.trace.heights.filter((height) => height !== null).length;
    const extent = points === 0 ? "No numbers to plot" : `${count(points)} ${points === 1 ? "point" : "points"}`;
    show(this.summary, this.pointedAt || this.historyProblem || extent);
  }
}
