import { h, panel } from "../dom";
import { count, dateAndTime, duration, rate } from "../format";
import type { ItemName, Link, PacketName, Status } from "../gateway/types";
import { linkTo } from "../route";
import type { View } from "../view";
import { limitMark, limitTone, mark, stateMark, type Mark } from "../widgets/marks";
import { Table, type Cell, type Row } from "../widgets/table";
import { limitsHealth } from "./health";
import { losses } from "./losses";
import { SpaceLinks } from "./space-links";
import { makeTiles } from "./tiles";

/** CONNECTED is green only if something is heard. A router's tools need not say anything. */
function activityMark(link: Link, isRouter: boolean): Mark {
  if (link.activity === "down") return mark("bad", link.state);
  if (link.activity === "listening") return mark("stale", "LISTENING");
  if (link.activity === "write_only") return mark("info", "WRITE ONLY");
  if (link.activity === "receiving" || isRouter) return mark("good", link.state);
  return mark(
    "warn",
    `${link.state}, ${link.quiet_s === null ? "nothing heard" : `silent for ${duration(link.quiet_s)}`}`,
  );
}

function linkRow(link: Link, isRouter: boolean): Row {
  const activity = activityMark(link, isRouter);
  const remarks = [link.inhibited && "INHIBITED", link.stored && "STORED", link.paused && "PAUSED"].filter(Boolean);
  const text = [activity.text, ...remarks].join(", ");
  const name = isRouter ? `${link.name} (router)` : link.name;
  const isHindered = link.activity !== "down" && (link.inhibited || link.paused);
  const cells = [
    name,
    isHindered ? mark("warn", text) : { ...activity, text },
    rate(link.packets_per_s),
    rate(link.bytes_per_s / 1000),
    count(link.packets_in),
    count(link.commands_out),
    count(link.commands_queued),
    link.address,
  ];
  return { key: name, cells };
}

function rowAbout({ target_name, packet_name, item_name }: PacketName & Partial<ItemName>, ...cells: Cell[]): Row {
  const names = [target_name, packet_name, ...(item_name ? [item_name] : [])];
  return { key: names.join(" "), cells: [{ text: names.join(" "), href: linkTo("packets", ...names) }, ...cells] };
}

function limitRows({ out_of_limits: items }: Status): Row[] {
  const rank = (item: (typeof items)[0]) =>
    (item.quality === "stale" ? 2 : 0) + (limitTone(item.state) === "bad" ? 0 : 1);
  return [...items]
    .sort((a, b) => rank(a) - rank(b))
    .map((item) =>
      item.quality === "unreadable"
        ? rowAbout(item, "—", mark("warn", `UNREADABLE, was ${limitMark(item.state).text}`))
        : rowAbout(
            item,
            { text: item.shown, className: item.quality === "stale" ? "value stale" : "" },
            stateMark(item.quality, item.state),
          ),
    );
}

function qualityRows({ quality }: Status): Row[] {
  const stale = quality.packets.filter(({ packet }) => packet === "stale");
  return [
    ...quality.unreadable.map((item) =>
      rowAbout(item, stateMark("unreadable", undefined), "Its last packet lacks it, or failed its CRC"),
    ),
    ...stale.map((own) => rowAbout(own, stateMark("stale", undefined), `${duration(own.age_s ?? 0)} old: ${own.why}`)),
  ];
}

function qualitySummary({ quality: { packet_counts: packets } }: Status): string {
  if (packets.live === 0) return "No packet has been received.";
  const never =
    packets.never_received > 0 ? ` Of the packets defined, ${count(packets.never_received)} have not come.` : "";
  return `All that has been received is live.${never}`;
}

function limitsSummary(status: Status): string {
  const { text, className } = limitsHealth(status);
  return className.includes("good") ? "Nothing is out of limits." : `${text}.`;
}

function lossRows(status: Status): Row[] {
  return losses(status).map((loss, index) => ({
    key: String(index),
    cells: [loss.source, loss.count === undefined ? mark("bad", "NOW") : count(loss.count), loss.what],
  }));
}

export function overview(): View {
  const tiles = makeTiles();
  const links = new Table([
    ["Link", "mono"],
    ["State"],
    ["Packets/s", "number"],
    ["kB/s", "number optional"],
    ["Packets", "number"],
    ["Commands", "number"],
    ["Queued", "number optional"],
    ["Address", "mono muted apart optional"],
  ]);
  const spaceLinks = new SpaceLinks();
  const limits = new Table([["Item", "mono wide"], ["Value", "number"], ["State"]], true);
  const quality = new Table([["Packet or item", "mono minor"], ["Quality"], ["Why", "major"]], true);
  const lost = new Table([
    ["Source", "mono"],
    ["Count", "number"],
    ["Reason", "wide"],
  ]);
  const settings = new Table([
    ["Set at (UTC)", "mono muted"],
    ["By", "muted"],
    ["Setting", "wide"],
  ]);
  // By the names that the banner's links give them.
  const panels = {
    LINKS: panel("Links", links.element),
    LIMITS: panel("Out of limits", limits.element),
    QUALITY: panel("Stale or unreadable", quality.element),
    LOSSES: panel("Losses", lost.element),
  };
  return {
    element: h(
      "div",
      { class: "overview" },
      h("div", { class: "tiles" }, ...tiles.map((tile) => tile.element)),
      h("div", { class: "links" }, panels.LINKS, ...spaceLinks.elements),
      h("div", { class: "pair" }, panels.LIMITS, panels.QUALITY),
      h("div", { class: "pair" }, panels.LOSSES, panel("Settings", settings.element)),
    ),
    navigate({ target }) {
      const wanted = new Map(Object.entries(panels)).get(target);
      wanted?.setAttribute("tabindex", "-1");
      wanted?.focus();
    },
    update(status) {
      if (!status) return;
      for (const tile of tiles) tile.update(status);
      links.show(
        [...status.links.map((link) => linkRow(link, false)), ...status.routers.map((router) => linkRow(router, true))],
        "The plugin has no links.",
      );
      spaceLinks.update(status);
      limits.show(limitRows(status), limitsSummary(status));
      quality.show(qualityRows(status), qualitySummary(status));
      lost.show(lossRows(status), "No losses.");
      settings.show(
        status.settings.map(({ kind, name, time, user, text }) => ({
          key: `${kind} ${name}`,
          cells: [dateAndTime(time), user, text],
        })),
        "All is as in the plugin's files.",
      );
    },
  };
}
