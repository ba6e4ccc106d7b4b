import { h, note, show } from "../dom";
import { fullName } from "../format";
import type { Catalog, Kind, Status } from "../gateway/types";
import { linkTo, type Route } from "../route";
import { mark, noMark } from "./marks";
import { Pager } from "./pager";
import { distanceOf, markCurrent, searchBox, steerWithKeys, wordsIn } from "./search";

interface Entry {
  target: string;
  packet: string;
  item?: string;
  description: string;
  distance: number;
}

/** The searchable list of packets or commands. A search of telemetry also finds items. */
export class Picker {
  readonly element: HTMLElement;
  private readonly box: HTMLInputElement;
  private readonly list = h("div", { class: "scroll" });
  private readonly pager = new Pager<Entry>((entries) => this.draw(entries));
  private arrivals: { packet: string; element: HTMLElement }[] = [];
  private status?: Status;
  private current = "";

  constructor(
    private catalog: Catalog,
    private readonly kind: Kind,
  ) {
    const label = kind === "telemetry" ? "Search packets and items" : "Search commands";
    this.box = searchBox(label, "find", () => this.search());
    const header = h("header", {}, this.box);
    this.element = h("nav", { class: "panel picker", "aria-label": label }, header, this.list, this.pager.element);
    steerWithKeys(this.box, this.list);
  }

  navigate(route: Route): void {
    const wanted = route.options.get("find") ?? "";
    this.current = this.hrefOf({ target: route.target, packet: route.packet });
    if (this.list.hasChildNodes() && wanted === this.box.value) {
      markCurrent(this.list, this.current);
    } else {
      this.box.value = wanted;
      this.search();
    }
    if (!wanted) this.list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  reload(catalog: Catalog): void {
    const { scrollTop } = this.list;
    this.catalog = catalog;
    this.search();
    this.list.scrollTop = scrollTop;
  }

  /** Shows which packets are arriving. */
  update(status: Status | undefined): void {
    this.status = status;
    const qualities = new Map(status?.quality.packets.map((own) => [fullName(own), own.packet]));
    for (const { packet, element } of this.arrivals) {
      const quality = qualities.get(packet);
      const { text, className } = quality ? mark(quality === "live" ? "good" : "stale", quality) : noMark;
      show(element, text, className);
    }
  }

  private hrefOf({ target, packet, item }: Pick<Entry, "target" | "packet" | "item">): string {
    return linkTo(this.kind === "telemetry" ? "packets" : "commands", target, packet, ...(item ? [item] : []));
  }

  private search(): void {
    const words = wordsIn(this.box);
    const entries: Entry[] = [];
    // A word may also name what the entry is in, so long as one word is about the entry itself.
    const add = (entry: Omit<Entry, "distance">, name: string, within: string) => {
      const own = words.map((word) => distanceOf(word, name, entry.description));
      const distance = words.reduce(
        (sum, word, at) => sum + Math.min(own[at] ?? 0, within.includes(word) ? 4 : Infinity),
        0,
      );
      if (distance < Infinity && (!entry.item || own.some(Number.isFinite))) entries.push({ ...entry, distance });
    };
    for (const { name: target, [this.kind]: packets } of this.catalog.targets) {
      for (const { name: packet, description, items, item_descriptions } of packets) {
        add({ target, packet, description }, packet, target);
        if (this.kind !== "telemetry" || words.length === 0) continue;
        items.forEach((item, at) =>
          add({ target, packet, item, description: item_descriptions[at] ?? "" }, item, `${target} ${packet}`),
        );
      }
    }
    entries.sort((a, b) => a.distance - b.distance);
    this.pager.show(entries, (entry) => words.length === 0 && this.hrefOf(entry) === this.current);
  }

  private draw(entries: Entry[]): void {
    const isRanked = wordsIn(this.box).length > 0;
    this.arrivals = [];
    const rows = entries.flatMap((entry, index) => {
      const { target, packet, item, description } = entry;
      const place = item ? `${target} ${packet}` : isRanked && target;
      const detail = [place, description].filter(Boolean).join(" · ");
      const arrival = h("span");
      if (this.kind === "telemetry") this.arrivals.push({ packet: `${target} ${packet}`, element: arrival });
      const name = h("span", { class: "mono" }, item ?? packet);
      const link = h(
        "a",
        { href: this.hrefOf(entry), title: `${item ?? packet}\n${detail}` },
        name,
        arrival,
        h("small", {}, detail),
      );
      return isRanked || target === entries[index - 1]?.target ? [link] : [h("h3", {}, target), link];
    });
    this.list.replaceChildren(...(rows.length > 0 ? rows : [note("Nothing matches.")]));
    this.list.scrollTop = 0;
    markCurrent(this.list, this.current);
    this.update(this.status);
  }
}
