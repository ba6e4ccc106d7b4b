import { h, note, show } from "./dom";
import { count, counted, dateAndTime, reasonOf } from "./format";
import { call } from "./gateway/api";
import type { DropGroup, Sample, UnknownGroup } from "./gateway/types";
import { setOption } from "./route";
import type { View } from "./view";
import { bytesOf, hexDump } from "./widgets/hex";

function card({ link, time, size, hex }: Sample, title: string, why: string): HTMLElement {
  const kept = bytesOf(hex).length;
  const extent = `${counted(size, "byte")}${kept < size ? `, of which the first ${count(kept)} are shown` : ""}`;
  return h(
    "article",
    {},
    h("h3", {}, h("span", { class: "mono" }, link), ` · ${title}`),
    why && h("p", {}, why),
    h("p", { class: "muted" }, `The last, at ${dateAndTime(time)} UTC: ${extent}`),
    h("pre", { class: "hex" }, hexDump(hex)),
  );
}

function unknownCard(group: UnknownGroup): HTMLElement {
  return card(group, counted(group.count, "packet"), group.reason);
}

function dropCard(group: DropGroup): HTMLElement {
  const times = group.times > 1 ? `, in ${count(group.times)} places` : "";
  return card(group, `${counted(group.bytes, "byte")} ${group.meaning}${times}`, group.detail);
}

/** One card for each link and reason, in an order that stays put while they count up. */
class Groups<Group extends Sample> {
  readonly summary = h("span", { class: "muted grow" });
  readonly header: HTMLElement;
  readonly element: HTMLElement;
  private readonly list = h("div", { class: "scroll", tabindex: "0" });
  private shown = "";

  constructor(
    title: string,
    private readonly draw: (group: Group) => HTMLElement,
  ) {
    this.header = h("header", {}, h("h2", {}, title), this.summary);
    this.element = h("section", { class: "panel", "aria-label": title }, this.header, this.list);
  }

  show(groups: Group[], whenEmpty: string): void {
    groups.sort((a, b) => a.link.localeCompare(b.link) || a.reason.localeCompare(b.reason, "en", { numeric: true }));
    const content = JSON.stringify([groups, whenEmpty], (key, value: unknown) =>
      key === "time" ? Math.floor(Number(value)) : value,
    );
    if (content === this.shown) return;
    this.shown = content;
    this.list.replaceChildren(...(groups.length > 0 ? groups.map(this.draw) : [note(whenEmpty)]));
  }
}

/** What the links brought that could not be used: packets that match no definition, and bytes that make no packet. */
export function unknown(): View {
  const packets = new Groups("Unknown packets", unknownCard);
  const bytes = new Groups("Dropped bytes", dropCard);
  const hold = h("input", { type: "checkbox" });
  hold.addEventListener("change", () => setOption("hold", hold.checked ? "1" : ""));
  packets.header.append(h("label", {}, hold, "Hold both lists"));
  let hasShown = false;

  async function refresh(received: number, total: number): Promise<void> {
    try {
      const { groups, dropped } = await call("unknown", {});
      if (hold.checked && hasShown) return;
      hasShown = true;
      const others = total - groups.reduce((sum, group) => sum + group.count, 0);
      show(packets.summary, others > 0 ? `${count(others)} more are of too many kinds to list.` : "");
      packets.show(groups, received > 0 ? "Every packet has matched a definition." : "No packet has been received.");
      bytes.show(dropped, "No bytes have been dropped.");
    } catch (error) {
      show(packets.summary, reasonOf(error));
    }
  }

  return {
    element: h("div", { class: "pair unknown" }, packets.element, bytes.element),
    navigate({ options }) {
      hold.checked = options.has("hold");
    },
    update(status) {
      const sum = (counter: "packets_in" | "unknown") =>
        status?.links.reduce((all, link) => all + (link[counter] ?? 0), 0) ?? 0;
      if (status) void refresh(sum("packets_in"), sum("unknown"));
    },
  };
}
