import { button, h, show, type Child } from "../dom";
import { dateAndTime, duration } from "../format";
import { panned, rangeOf, showing, zoomed, type Layout } from "./layout";

const spans = new Map([
  [10, "10 s"],
  [60, "1 min"],
  [600, "10 min"],
  [3600, "1 h"],
  [21600, "6 h"],
  [86400, "1 day"],
  [604800, "7 days"],
]);

export interface ToolbarActions {
  change(next: (layout: Layout) => Layout): void;
  showAll(): void;
  save(): void;
}

/** The controls for the time that is shown. */
export class Toolbar {
  readonly parts: HTMLElement[];
  private readonly span = h("select", { "aria-label": "Time shown" });
  private readonly otherSpan = h("option", { value: "", hidden: "" });
  private readonly until = h("input", { class: "mono until", "aria-label": "Until, in UTC", spellcheck: "false" });
  private readonly by = h("select", { "aria-label": "Time axis" });
  private readonly live: HTMLButtonElement;

  constructor(actions: ToolbarActions) {
    const step = (text: string, label: string, next: (layout: Layout) => Layout) =>
      button(text, () => actions.change(next), { "aria-label": label, title: label });
    this.span.append(...[...spans].map(([seconds, label]) => new Option(label, String(seconds))), this.otherSpan);
    this.span.addEventListener("change", () =>
      actions.change((layout) => ({ ...layout, span: Number(this.span.value) })),
    );
    this.by.append(new Option("Time of receipt", "received"), new Option("Packet time", "packet-time"));
    this.by.addEventListener("change", () =>
      actions.change((layout) => ({ ...layout, by: this.by.value as Layout["by"] })),
    );
    this.until.addEventListener("change", () => {
      const [, date, time = "00:00"] =
        /^(\d{4}-\d\d-\d\d)(?:[ T]([\d:.]+))? ?(?:Z|UTC)?$/.exec(this.until.value.trim()) ?? [];
      const to = Date.parse(`${date}T${time}Z`) / 1000;
      this.until.setAttribute("aria-invalid", String(!(to > 0)));
      if (to > 0) actions.change((layout) => showing(layout, { from: to - layout.span, to }));
    });
    this.live = button("Live", () =>
      actions.change((layout) => ({
        ...layout,
        to: layout.to === undefined ? Math.floor(rangeOf(layout).to) : undefined,
      })),
    );
    const group = (...controls: Child[]) => h("span", { class: "group" }, ...controls);
    this.parts = [
      group(
        step("‹", "Earlier", (layout) => panned(layout, -0.5)),
        step("›", "Later", (layout) => panned(layout, 0.5)),
        step("−", "Zoom out", (layout) => zoomed(layout, 2)),
        step("+", "Zoom in", (layout) => zoomed(layout, 0.5)),
        button("All", () => actions.showAll()),
      ),
      group(this.span, "until", this.until, this.live),
      group(
        this.by,
        button("CSV", () => actions.save(), { title: "Save what is shown" }),
      ),
    ];
  }

  show(layout: Layout): void {
    const choice = spans.has(layout.span) ? String(layout.span) : "";
    show(this.otherSpan, layout.span < 10 ? `${layout.span} s` : duration(layout.span));
    // Setting a list that is open would close it.
    if (this.span.value !== choice) this.span.value = choice;
    if (this.by.value !== layout.by) this.by.value = layout.by;
    this.live.setAttribute("aria-pressed", String(layout.to === undefined));
    if (document.activeElement === this.until) return;
    this.until.value = dateAndTime(rangeOf(layout).to);
    this.until.removeAttribute("aria-invalid");
  }
}
