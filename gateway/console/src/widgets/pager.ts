import { button, h, show } from "../dom";
import { count } from "../format";

const pageSize = 200;

/** Shows a long list a page at a time, which bounds both the document and the subscription. */
export class Pager<Entry> {
  private readonly label = h("span");
  private readonly previous = button("‹", () => this.turnTo(this.page - 1), { "aria-label": "Previous page" });
  private readonly next = button("›", () => this.turnTo(this.page + 1), { "aria-label": "Next page" });
  readonly element = h("footer", { class: "pager", hidden: "" }, this.previous, this.label, this.next);
  private entries: Entry[] = [];
  private page = 0;

  constructor(private readonly onPage: (entries: Entry[]) => void) {}

  show(entries: Entry[], startAt: (entry: Entry) => boolean): void {
    this.entries = entries;
    this.turnTo(Math.floor(Math.max(0, entries.findIndex(startAt)) / pageSize));
  }

  private turnTo(page: number): void {
    const start = page * pageSize;
    const end = Math.min(start + pageSize, this.entries.length);
    this.page = page;
    this.element.hidden = this.entries.length <= pageSize;
    this.previous.disabled = page === 0;
    this.next.disabled = end === this.entries.length;
    show(this.label, `${count(start + 1)}–${count(end)} of ${count(this.entries.length)}`);
    this.onPage(this.entries.slice(start, end));
  }
}
