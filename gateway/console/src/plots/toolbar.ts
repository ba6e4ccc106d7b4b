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

/** A date, a time of day on `usualDate`, or both, with any offset. NaN for anything else. */
function typedTime(text: string, usualDate: string): number {
  const pattern = /^(\d{4}-\d\d-\d\d)?[ T]?(\d\d:[\d:.]+)? ?(?:Z|UTC|([+-]\d\d:\d\d))?$/;
  const [whole, date = usualDate, time = "00:00", offset = "Z"] = pattern.exec(text.trim()) ?? [];
  // Browsers take the 30th of February for a day in March.
  const isDate = new Date(Date.parse(date) || 0).toISOString().startsWith(date);
  return whole && isDate ? Date.parse(`${date}T${time}${offset}`) / 1000 : NaN;
}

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
  private readonly until = h("input", {
    class: "mono until",
    "aria-label": "Until, in UTC",
    title: "As in 2031-04-09 17:05:09, or 17:05",
    spellcheck: "false",
  });
  private readonly by = h("select", { "aria-label": "Time axis" });
  private readonly live: HTMLButtonElement;
  private shownDate = "";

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
      const to = typedTime(this.until.value, this.shownDate);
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
    this.shownDate = this.until.value.slice(0, 10);
    this.until.removeAttribute("aria-invalid");
  }
}
