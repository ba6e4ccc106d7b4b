import { h, note, show } from "../dom";
import { dateAndTime, fullName, reasonOf } from "../format";
import { call } from "../gateway/api";
import { now } from "../gateway/clock";
import type { Catalog, Series, Status } from "../gateway/types";
import { setAddress, type Route } from "../route";
import type { View } from "../view";
import { Poller } from "../widgets/poller";
import { saveCsv } from "./csv";
import { ItemSearch } from "./item-search";
import { addressOfLayout, layoutIn, mostItems, panned, rangeOf, showing, zoomed, type Layout } from "./layout";
import { MarkList, timeMarks, type TimeMark } from "./marks";
import { Strip, type StripActions } from "./strip";
import { Toolbar } from "./toolbar";

const patienceSeconds = 130;

/** What the gateway gave for one layout. */
interface Loaded {
  layout: Layout;
  from: number;
  series: Series[];
  marks?: TimeMark[];
  marksLeftOut: number;
  cautions: string[];
}

/** Items of any packets on one time axis, from all that the journal holds. */
class Plots implements View {
  readonly element: HTMLElement;
  private readonly search: ItemSearch;
  private readonly toolbar = new Toolbar({
    change: (next) => this.change(next(this.layout)),
    showAll: () => void this.showAll(),
    save: () => saveCsv(this.loaded?.series ?? [], this.loaded?.from ?? 0),
  });
  private readonly caution = h("p", { class: "caution", role: "status" });
  private readonly hint = note("Search for an item to plot it. Drag to zoom in, and double-click to zoom out.");
  private readonly stack = h("div", { class: "strips" });
  private readonly markList = new MarkList((time) => this.goTo(time));
  private readonly poller = new Poller(
    () => this.load(),
    (problem) => {
      this.problem = problem;
      this.draw();
    },
  );
  private layout = layoutIn(new URLSearchParams());
  private loaded?: Loaded;
  private strips: Strip[] = [];
  private stripNames = "";
  private problem = "";
  private remark = "";
  private nextRefresh = 0;
  private journalSince = 0;
  private isClosed = false;

  constructor(catalog: Catalog) {
    this.search = new ItemSearch(catalog);
    const header = h("header", {}, this.search.element, ...this.toolbar.parts);
    const parts = [header, this.caution, this.hint, this.stack, this.markList.element];
    this.element = h("section", { class: "panel plots", "aria-label": "Plots" }, ...parts);
  }

  /** A link that names an item adds it to the layout. */
  navigate({ target, packet, item, options }: Route): void {
    const layout = layoutIn(options);
    const added = item && `${target} ${packet} ${item}`;
    const isNew = added && !layout.items.includes(added);
    const hasRoom = layout.items.length < mostItems;
    this.change(isNew && hasRoom ? { ...layout, items: [...layout.items, added] } : layout, false);
    if (isNew && !hasRoom) this.remark = `There is room for ${mostItems} items. Remove one first.`;
    if (added) this.search.clear();
  }

  update(status: Status | undefined): void {
    this.journalSince = status?.archive.since ?? this.journalSince;
    const isDue = (this.layout.to === undefined || this.problem !== "") && now() >= this.nextRefresh;
    if (status && isDue && this.layout.items.length > 0) void this.poller.refresh();
    else this.toolbar.show(this.layout);
  }

  reload(catalog: Catalog): void {
    this.search.catalog = catalog;
  }

  close(): void {
    this.isClosed = true;
    for (const strip of this.strips) strip.close();
  }

  private change(layout: Layout, isStep = true): void {
    this.layout = layout;
    this.remark = "";
    setAddress(addressOfLayout(layout), isStep);
    this.draw();
    void this.poller.refresh();
  }

  private goTo(time: number): void {
    const half = this.layout.span / 40;
    this.change(showing(this.layout, { from: time - half, to: time + half }));
  }

  private async showAll(): Promise<void> {
    const { items, by } = this.layout;
    if (items.length === 0) return;
    try {
      const { from, to, series } = await call(
        "buckets",
        { items, by, buckets: 1, skip_unknown: true },
        patienceSeconds,
      );
      if (this.isClosed) return;
      const margin = Math.max((to - from) / 100, 0.5);
      if (series.length > 0) this.change(showing(this.layout, { from: from - margin, to: to + margin }));
      else this.remark = "The journal has no packet with these items.";
    } catch (error) {
      this.remark = reasonOf(error);
    }
    this.draw();
  }

  private async load(): Promise<void> {
    const layout = this.layout;
    const { items, by } = layout;
    const range = rangeOf(layout);
    if (items.length === 0 || this.isClosed) {
      this.loaded = undefined;
      return;
    }
    const started = now();
    this.nextRefresh = Infinity;
    try {
      const buckets = Math.min(Math.max(this.stack.clientWidth - 128, 200), 2000);
      const [{ series, losses, unknown }, marks] = await Promise.all([
        call("buckets", { items, by, buckets, skip_unknown: true, ...range }, patienceSeconds),
        by === "received" ? call("marks", range, patienceSeconds) : undefined,
      ]);
      this.loaded = {
        layout,
        from: range.from,
        series,
        marks: marks && timeMarks(marks),
        marksLeftOut: marks?.left_out ?? 0,
        cautions: [
          ...[...losses, ...(marks?.losses ?? [])].map((loss) => `Not all could be read: ${loss}`),
          ...unknown,
        ],
      };
    } finally {
      // The live edge moves about a pixel at a time, and keeps the gateway busy for a fifth of the time at most.
      this.nextRefresh = now() + Math.max(4 * (now() - started), Math.min(layout.span / 2000, 30));
    }
  }

  /** An item has a strip for each of the units that it has had. */
  private stripContents(): { item: string; title: string; series?: Series }[] {
    const loaded = this.loaded?.layout.by === this.layout.by ? this.loaded : undefined;
    return this.layout.items.flatMap((item) => {
      const own = loaded?.series.filter((series) => loaded.layout.items[series.item] === item) ?? [];
      const titleOf = (series: Series) =>
        `${fullName(series)} ${series.item_name}${series.units && ` (${series.units})`}`;
      return own.length > 0 ? own.map((series) => ({ item, title: titleOf(series), series })) : [{ item, title: item }];
    });
  }

  private draw(): void {
    if (this.isClosed) return;
    const contents = this.stripContents().slice(0, 2 * mostItems);
    const names = JSON.stringify(contents.map(({ item, title }) => [item, title]));
    if (names !== this.stripNames) {
      this.stripNames = names;
      for (const strip of this.strips) strip.close();
      this.strips = contents.map(
        ({ item, title }, index) =>
          new Strip(item, title, { index, isLast: index === contents.length - 1 }, this.actions()),
      );
      this.stack.replaceChildren(...this.strips.map((strip) => strip.element));
    }
    const range = rangeOf(this.layout);
    const isLoaded = this.loaded?.layout === this.layout;
    const marks = this.layout.by === "received" ? (this.loaded?.marks ?? []) : undefined;
    this.strips.forEach((strip, index) => strip.draw(contents[index]?.series, range, marks ?? [], isLoaded));
    this.markList.show(marks, this.loaded?.marksLeftOut ?? 0);
    this.toolbar.show(this.layout);
    this.hint.hidden = contents.length > 0;
    this.markList.element.hidden = contents.length === 0;
    this.element.setAttribute("aria-busy", String(!isLoaded && contents.length > 0 && !this.problem));
    const isBeforeJournal = isLoaded && marks && this.loaded?.series.length === 0 && range.to < this.journalSince;
    const reach = isBeforeJournal && `The journal goes back only to ${dateAndTime(this.journalSince)}.`;
    show(this.caution, this.problem || this.remark || this.loaded?.cautions[0] || reach || "");
  }

  private actions(): StripActions {
    return {
      select: (range) => this.change(showing(this.layout, range)),
      // The wheel makes too many changes for Back to undo each.
      zoom: (factor, around) => this.change(zoomed(this.layout, factor, around), factor > 2),
      pan: (spans) => this.change(panned(this.layout, spans), false),
      goTo: (time) => this.goTo(time),
      remove: (item) => this.change({ ...this.layout, items: this.layout.items.filter((other) => other !== item) }),
    };
  }
}

export function plots(catalog: Catalog): View {
  return new Plots(catalog);
}
