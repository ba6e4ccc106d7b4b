import { h } from "../dom";
import { fullName } from "../format";
import type { Definition, Item, Values } from "../gateway/types";
import { linkTo, setOption } from "../route";
import { Pager } from "../widgets/pager";
import { hasAll, markCurrent, searchBox, steerWithKeys, wordsIn } from "../widgets/search";
import { tableHead } from "../widgets/table";
import { ItemRow } from "./item-row";
import type { Reading } from "./reading";

export class ItemTable {
  readonly filter = searchBox("Filter items", "filter", () => this.search());
  readonly element: HTMLElement;
  private readonly body = h("tbody");
  private readonly pager = new Pager<Item>((items) => this.draw(items));
  private rows: ItemRow[] = [];
  private selected = "";

  constructor(
    private readonly definition: Definition,
    private readonly onShown: () => void,
  ) {
    const head = tableHead([
      ["Item"],
      ["Value", "number"],
      ["State"],
      ["Raw", "number spare"],
      ["Description", "apart optional"],
    ]);
    const table = h("div", { class: "scroll" }, h("table", { class: "items" }, head, this.body));
    this.element = h("div", { class: "column" }, table, this.pager.element);
    steerWithKeys(this.filter, this.body);
  }

  get shown(): string[] {
    return this.rows.map((row) => row.item.name);
  }

  select(name: string, filter: string): void {
    this.selected = name;
    if (filter !== this.filter.value || !this.body.hasChildNodes()) {
      this.filter.value = filter;
      this.search();
    }
    if (name && !this.shown.includes(name)) {
      this.filter.value = "";
      setOption("filter", "");
      this.search();
    }
    markCurrent(this.body, this.linkTo(name));
    this.reveal();
  }

  /** Scrolls to the chosen item. */
  reveal(): void {
    this.rows.find((row) => row.item.name === this.selected)?.element.scrollIntoView({ block: "nearest" });
  }

  update(reading: Reading, overrides: Map<string, Values>): void {
    const packet = fullName(this.definition);
    for (const row of this.rows) row.update(reading, overrides.get(`${packet} ${row.item.name}`));
  }

  private search(): void {
    const words = wordsIn(this.filter);
    const items = this.definition.items.filter(
      (item) => !item.hidden && hasAll(`${item.name} ${item.description ?? ""}`, words),
    );
    this.pager.show(items, (item) => item.name === this.selected);
  }

  private draw(items: Item[]): void {
    this.rows = items.map((item) => new ItemRow(item, this.linkTo(item.name)));
    const none = h("tr", {}, h("td", { colspan: "5", class: "note" }, "Nothing matches."));
    this.body.replaceChildren(...(items.length > 0 ? this.rows.map((row) => row.element) : [none]));
    this.element.firstElementChild?.scrollTo(0, 0);
    markCurrent(this.body, this.linkTo(this.selected));
    this.onShown();
  }

  private linkTo(item: string): string {
    return linkTo("packets", this.definition.target_name, this.definition.packet_name, item);
  }
}
