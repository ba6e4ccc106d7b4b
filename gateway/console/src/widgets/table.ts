import { button, h, show } from "../dom";

export type Action = [label: string, run: () => void];
export type Cell = string | Action[] | { text: string; className?: string; href?: string; remark?: string };

/** A heading, and the class of the cells under it. */
export type Column = [title: string, className?: string];

export function tableHead(columns: Column[]): HTMLElement {
  const cells = columns.map(([title, className = ""]) => h("th", { scope: "col", class: className }, title));
  return h("thead", {}, h("tr", {}, ...cells));
}

function fillWithButtons(place: HTMLElement, actions: Action[]): void {
  const labels = actions.map(([label]) => label);
  if (place.textContent !== labels.join(""))
    place.replaceChildren(...labels.map((label) => button(label, () => undefined)));
  place.querySelectorAll("button").forEach((own, index) => (own.onclick = actions[index]?.[1] ?? null));
}

function fill(place: HTMLElement, cell: Cell): void {
  if (Array.isArray(cell)) {
    fillWithButtons(place, cell);
    return;
  }
  const { text, className = "", href, remark } = typeof cell === "string" ? { text: cell } : cell;
  let content = place.firstElementChild as HTMLElement | null;
  if (!content || (content.getAttribute("href") ?? undefined) !== href) {
    content = href === undefined ? h("span") : h("a", { href });
    place.replaceChildren(content);
  }
  show(content, text, className);
  if (remark !== undefined) show((place.children[1] ?? place.appendChild(h("div"))) as HTMLElement, remark, "aside");
}

export interface Row {
  /** The same for as long as the row is about the same thing. */
  key: string;
  cells: Cell[];
}

/** Changes its cells in place, so that focus and selection survive each refresh. */
export class Table {
  readonly element: HTMLElement;
  private readonly body = h("tbody");
  private readonly table: HTMLElement;
  private readonly empty = h("p", { class: "note", hidden: "" });
  private rows = new Map<string, HTMLTableRowElement>();

  /** With `holdsStill`, no row is moved or pushed down while the pointer or the focus is in the table. */
  constructor(
    private readonly columns: Column[],
    private readonly holdsStill = false,
  ) {
    this.table = h("table", { hidden: "" }, tableHead(columns), this.body);
    this.element = h("div", { class: "scroll" }, this.table, this.empty);
  }

  show(rows: Row[], whenEmpty: string): void {
    this.table.hidden = rows.length === 0;
    this.empty.hidden = rows.length > 0;
    show(this.empty, whenEmpty);
    const earlier = this.rows;
    this.rows = new Map();
    for (const { key, cells } of rows) {
      const row = earlier.get(key) ?? this.newRow();
      this.rows.set(key, row);
      [...row.cells].forEach((place, column) => fill(place, cells[column] ?? ""));
    }
    for (const [key, row] of earlier) if (!this.rows.has(key)) row.remove();
    const isHeld = this.holdsStill && this.body.matches(":hover, :focus-within");
    let next = this.body.firstElementChild;
    for (const row of this.rows.values()) {
      if (row === next) next = row.nextElementSibling;
      else if (!isHeld) this.body.insertBefore(row, next);
      else if (!row.parentElement) this.body.append(row);
    }
  }

  private newRow(): HTMLTableRowElement {
    return h("tr", {}, ...this.columns.map(([, className = ""]) => h("td", { class: className })));
  }
}
