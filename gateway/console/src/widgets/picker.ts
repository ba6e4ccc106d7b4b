import { h, note } from "../dom";
import type { Catalog, Kind } from "../gateway/types";
import { linkTo } from "../route";
import { Pager } from "./pager";
import { hasAll, markCurrent, searchBox, steerWithKeys, wordsIn } from "./search";

interface Entry {
  target: string;
  name: string;
  detail: string;
  href: string;
}

/** The searchable list of packets or commands. A search of telemetry also finds items. */
export class Picker {
  readonly element: HTMLElement;
  private readonly box: HTMLInputElement;
  private readonly list = h("div", { class: "scroll" });
  private readonly pager = new Pager<Entry>((entries) => this.draw(entries));
  private current = "";

  constructor(
    private readonly catalog: Catalog,
    private readonly kind: Kind,
  ) {
    const label = kind === "telemetry" ? "Search packets and items" : "Search commands";
    this.box = searchBox(label, () => this.search());
    const header = h("header", {}, this.box);
    this.element = h("nav", { class: "panel picker", "aria-label": label }, header, this.list, this.pager.element);
    steerWithKeys(this.box, this.list);
  }

  select(href: string): void {
    this.current = href;
    if (this.list.hasChildNodes()) markCurrent(this.list, href);
    else this.search();
  }

  private search(): void {
    const words = wordsIn(this.box);
    const section = this.kind === "telemetry" ? "packets" : "commands";
    const entries: Entry[] = [];
    for (const { name: target, [this.kind]: packets } of this.catalog.targets) {
      for (const { name, description, items } of packets) {
        const title = `${target} ${name}`;
        if (hasAll(`${title} ${description}`, words)) {
          entries.push({ target, name, detail: description, href: linkTo(section, target, name) });
        }
        const rest = words.filter((word) => !hasAll(title, [word]));
        if (this.kind !== "telemetry" || rest.length === 0) continue;
        for (const item of items.filter((item) => hasAll(item, rest))) {
          entries.push({ target, name: item, detail: `Item of ${name}`, href: linkTo(section, target, name, item) });
        }
      }
    }
    this.pager.show(entries, ({ href }) => words.length === 0 && href === this.current);
  }

  private draw(entries: Entry[]): void {
    const rows = entries.flatMap(({ target, name, detail, href }, index) => [
      ...(target === entries[index - 1]?.target ? [] : [h("h3", {}, target)]),
      h("a", { href, title: `${name}\n${detail}` }, h("span", { class: "mono" }, name), h("small", {}, detail)),
    ]);
    this.list.replaceChildren(...(rows.length > 0 ? rows : [note("Nothing matches.")]));
    this.list.scrollTop = 0;
    markCurrent(this.list, this.current);
  }
}
