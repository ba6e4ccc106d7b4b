import { h, heading, show } from "../dom";
import { duration, fullName } from "../format";
import { Feed } from "../gateway/feed";
import type { Definition, PacketQuality, Status, Values } from "../gateway/types";
import type { Route } from "../route";
import type { View } from "../view";
import { mark, type Mark } from "../widgets/marks";
import { ItemTable } from "./item-table";
import { Plot } from "./plot";
import type { Reading } from "./reading";

function describe({ packet, why, age_s }: PacketQuality): Mark {
  if (age_s === null) return mark("stale", "Not received yet");
  const ago = `${duration(age_s)} ago`;
  return packet === "stale" ? mark("warn", `Stale: received ${ago}; ${why}`) : mark("good", `Live: received ${ago}`);
}

/** One packet's live values, and the plot of one of its items. */
export class PacketView implements View {
  readonly element: HTMLElement;
  private readonly name: string;
  private readonly freshness = h("span");
  private readonly missing = h("p", { class: "caution", role: "alert" });
  private readonly table: ItemTable;
  private readonly feed = new Feed((quality, values) => this.receive(quality, values));
  private plot?: Plot;
  /** Nothing until the gateway has answered. */
  private reading?: Reading;
  private overrides = new Map<string, Values>();
  private wasInterrupted = false;

  constructor(private readonly definition: Definition) {
    this.name = fullName(definition);
    this.table = new ItemTable(definition, () => this.subscribe());
    const header = h(
      "header",
      {},
      ...heading(this.name, definition.description ?? ""),
      this.freshness,
      this.table.filter,
    );
    const items = h(
      "section",
      { class: "panel fill", "aria-label": "Items" },
      header,
      this.missing,
      this.table.element,
    );
    this.element = h("div", { class: "stack" }, items);
  }

  navigate(route: Route): void {
    const item = this.definition.items.find(({ name, hidden }) => name === route.item && !hidden);
    show(this.missing, route.item && !item ? `${this.name} has no item ${route.item}.` : "");
    if (item !== this.plot?.item) {
      const closesFocus = this.plot?.element.contains(document.activeElement);
      this.plot?.close();
      this.plot = item && new Plot(this.definition, item);
      if (this.plot) this.element.append(this.plot.element);
      if (closesFocus) this.table.filter.focus();
    }
    this.plot?.navigate(route);
    this.table.select(item?.name ?? "", route.options.get("filter") ?? "");
    this.subscribe();
  }

  update(status: Status | undefined): void {
    if (status) {
      const overridden = status.settings.filter(({ kind }) => kind === "overridden");
      this.overrides = new Map(overridden.map(({ name, value }) => [name, value as Values]));
      this.feed.keepOpen();
      this.plot?.refresh();
    } else {
      this.feed.close();
    }
    this.wasInterrupted ||= this.feed.problem !== "";
    this.draw();
  }

  close(): void {
    this.feed.close();
    this.plot?.close();
  }

  private subscribe(): void {
    const names = new Set(this.table.shown);
    if (this.plot) names.add(this.plot.item.name);
    if (names.size === 0) names.add("RECEIVED_COUNT");
    const isWhole = names.size === this.definition.items.length;
    this.feed.subscribe(
      isWhole ? { packets: [this.name] } : { items: [...names].map((name) => `${this.name} ${name}`) },
    );
    this.draw();
  }

  private receive(quality: PacketQuality, values?: Values): void {
    const isFirst = !this.reading;
    const earlier = quality.packet === "never_received" ? undefined : this.reading?.values;
    this.reading = { values: values ?? earlier ?? {}, quality };
    if (this.wasInterrupted) void this.plot?.loadHistory();
    this.wasInterrupted = false;
    this.plot?.add(this.reading);
    this.draw();
    // Rows grow when they get their values.
    if (isFirst) this.table.reveal();
  }

  private draw(): void {
    const { reading, feed } = this;
    const health = feed.problem ? mark("bad", feed.problem) : reading && describe(reading.quality);
    show(this.freshness, health?.text ?? "", health?.className ?? "");
    if (!reading) return;
    // The gateway judges quality, but only this page knows that it is not hearing from the gateway.
    const isCutOff = this.wasInterrupted && reading.quality.packet === "live";
    const shown: Reading = isCutOff
      ? { ...reading, quality: { ...reading.quality, packet: "stale", items: {} } }
      : reading;
    this.table.update(shown, this.overrides);
    this.plot?.show(shown);
  }
}
