import { h, note, show } from "../dom";

export type Cell = string | { text: string; className?: string; href?: string };

/** A heading, and the class of the cells under it. */
export type Column = [title: string, className?: string];

export function tableHead(columns: Column[]): HTMLElement {
  const cells = columns.map(([title, className = ""]) => h("th", { scope: "col", class: className }, title));
  return h("thead", {}, h("tr", {}, ...cells));
}

function fill(place: HTMLElement, cell: Cell): void {
  const { text, className = "", href } = typeof cell === "string" ? { text: cell } : cell;
  let content = place.firstElementChild as HTMLElement | null;
  if (!content || (content.getAttribute("href") ?? undefined) !== href) {
    content = href === undefined ? h("span") : h("a", { href });
    place.replaceChildren(content);
  }
  show(content, text, className);
}

/** Changes its cells in place, so that focus and selection survive each refresh. */
export class Table {
  readonly element: HTMLElement;
  private readonly body = h("tbody");
  private readonly table: HTMLElement;
  private readonly empty: HTMLElement;

  constructor(
    private readonly columns: Column[],
    whenEmpty: string,
  ) {
    this.table = h("table", { hidden: "" }, tableHead(columns), this.body);
    this.empty = note(whenEmpty);
    this.empty.hidden = true;
    this.element = h("div", { class: "scroll" }, this.table, this.empty);
  }

  show(rows: Cell[][]): void {
    this.table.hidden = rows.length === 0;
    this.empty.hidden = rows.length > 0;
    while (this.body.rows.length > rows.length) this.body.deleteRow(-1);
    rows.forEach((cells, index) => {
      const row = this.body.rows[index] ?? this.body.appendChild(this.newRow());
      [...row.cells].forEach((place, column) => fill(place, cells[column] ?? ""));
    });
  }

  private newRow(): HTMLTableRowElement {
    return h("tr", {}, ...this.columns.map(([, className = ""]) => h("td", { class: className })));
  }
}
