import { breakable, h, show } from "../dom";
import { valueText } from "../format";
import type { Item, Values } from "../gateway/types";
import { limitTone, mark, noMark, stateMark } from "../widgets/marks";
import { displayed, limitsStateOf, qualityOf, rawOf, type Reading } from "./reading";

const longestText = 2000;

function showValue(cell: HTMLElement, whole: string, className?: string): void {
  const text = whole.length > longestText ? `${whole.slice(0, longestText)}…` : whole;
  show(cell, text, className);
}

export class ItemRow {
  readonly element: HTMLElement;
  private readonly value = h("div");
  private readonly state = h("span");
  private readonly override = h("div");
  private readonly raw = h("div", { class: "raw" });

  constructor(
    readonly item: Item,
    href: string,
  ) {
    const link = h("a", { href, title: item.description ?? "" }, ...breakable(item.name));
    this.element = h(
      "tr",
      { "data-item": item.name },
      h("th", { scope: "row", class: "mono" }, link),
      h("td", { class: "number" }, this.value),
      h("td", {}, this.state, this.override),
      h("td", { class: "number muted spare" }, this.raw),
      h(
        "td",
        { class: "muted apart optional" },
        h("div", { class: "remark", title: item.description ?? "" }, item.description ?? ""),
      ),
    );
    this.element.addEventListener("click", (event) => {
      // Dragging across a value to copy it also ends in a click.
      if (event.target !== link && !getSelection()?.toString()) link.click();
    });
  }

  /** The row keeps the true value. `override` is what scripts see in its place, by type. */
  update(reading: Reading, override: Values | undefined): void {
    const { item } = this;
    const quality = qualityOf(item, reading);
    const seen = override && valueText(override.CONVERTED ?? override.FORMATTED ?? override.RAW).slice(0, 80);
    const how = seen === undefined ? "set by a script" : `scripts see ${seen}`;
    const overridden = override || quality === "overridden" ? mark("warn", `OVERRIDDEN: ${how}`) : noMark;
    show(this.override, overridden.text, overridden.className);
    const state = limitsStateOf(item, reading);
    const tone = quality === "stale" ? "stale" : state && quality !== "unreadable" ? limitTone(state) : "";
    showValue(this.value, displayed(item, reading), `value ${tone}`);
    showValue(this.raw, `${item.name}__C` in reading.values ? valueText(rawOf(item, reading.values[item.name])) : "");
    this.raw.title = this.value.title = this.raw.textContent ? `Raw: ${this.raw.textContent}` : "";
    const { text, className } = stateMark(quality, state);
    show(this.state, text, className);
  }
}
