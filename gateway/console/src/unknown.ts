import { h, note, show } from "./dom";
import { count, dateAndTime, reasonOf } from "./format";
import { call } from "./gateway/api";
import type { UnknownPacket } from "./gateway/types";
import type { View } from "./view";
import { bytesOf, hexDump } from "./widgets/hex";

function card({ link, time, size, reason, hex }: UnknownPacket): HTMLElement {
  const kept = bytesOf(hex).length;
  const extent = `${count(size)} bytes${kept < size ? `, of which the first ${count(kept)} are shown` : ""}`;
  return h(
    "article",
    {},
    h(
      "div",
      {},
      h("h3", { class: "mono" }, link),
      h("p", { class: "muted" }, `${dateAndTime(time)} UTC · ${extent}`),
      h("p", {}, reason),
    ),
    h("pre", { class: "hex" }, hexDump(hex)),
  );
}

export function unknown(): View {
  const list = h("div", { class: "scroll", tabindex: "0", "aria-label": "Packets" });
  const summary = h("span", { class: "muted grow" });
  const hold = h("input", { type: "checkbox" });
  const header = h("header", {}, h("h2", {}, "Unknown packets"), summary, h("label", {}, hold, "Hold this list"));
  let shown = "";

  async function refresh(): Promise<void> {
    try {
      const { packets } = await call("unknown", {});
      if (hold.checked || JSON.stringify(packets) === shown) return;
      shown = JSON.stringify(packets);
      const cards = packets.sort((a, b) => b.time - a.time).map(card);
      list.replaceChildren(...(cards.length > 0 ? cards : [note("Every packet has matched a definition.")]));
    } catch (error) {
      show(summary, reasonOf(error));
    }
  }

  return {
    element: h("section", { class: "panel fill unknown" }, header, list),
    update(status) {
      if (!status) return;
      const total = status.links.reduce((sum, link) => sum + (link.unknown ?? 0), 0);
      show(summary, total > 0 ? `${count(total)} matched no definition. These are the last few of each link.` : "");
      void refresh();
    },
  };
}
