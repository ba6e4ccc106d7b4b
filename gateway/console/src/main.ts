import "uplot/dist/uPlot.min.css";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/views.css";
import "./styles/commands.css";
import "./styles/operations.css";
import "./styles/plots.css";

import { beepIf, wakeSound } from "./alarms/sound";
import { alarms } from "./alarms/view";
import { Banner } from "./banner";
import { commands } from "./commands/view";
import { h } from "./dom";
import { hasLoggedOut } from "./gateway/api";
import { monitor } from "./gateway/monitor";
import type { Catalog, Status } from "./gateway/types";
import { askForPassword } from "./login";
import { overview } from "./overview/view";
import { packets } from "./packets/view";
import { plots } from "./plots/view";
import { queues } from "./queues";
import { currentRoute, handleLinkClick, sections, type Section } from "./route";
import { handleShortcut } from "./shortcuts";
import { unknown } from "./unknown";
import type { View } from "./view";

const views: Record<Section, (catalog: Catalog) => View> = {
  overview,
  packets,
  commands,
  unknown,
  alarms,
  queues,
  plots,
};
const banner = new Banner();
const main = h("main");

let catalog: Catalog | undefined;
let status: Status | undefined;
let open: { section: Section; view: View } | undefined;

function closeView(): void {
  open?.view.close?.();
  open = undefined;
}

function followRoute(): void {
  const route = currentRoute();
  const names = route.packet && [route.target, route.packet, route.item].join(" ").trim();
  document.title = `${names || (new Map(sections).get(route.section) ?? "")} · groundgate`;
  banner.select(route.section);
  if (!catalog) return;
  if (open?.section !== route.section) {
    closeView();
    open = { section: route.section, view: views[route.section](catalog) };
    main.replaceChildren(open.view.element);
  }
  open.view.update(status);
  open.view.navigate?.(route);
}

document.body.append(banner.element, main);
addEventListener("hashchange", followRoute);
addEventListener("click", handleLinkClick);
addEventListener("keydown", handleShortcut);
addEventListener("click", wakeSound);
addEventListener("keydown", wakeSound);
followRoute();

void monitor({
  heard(newStatus, newCatalog) {
    status = newStatus;
    banner.heard(status);
    beepIf(status.alarms.unacknowledged > 0);
    main.classList.remove("lost");
    if (newCatalog !== catalog) open?.view.reload?.(newCatalog);
    catalog = newCatalog;
    if (open) open.view.update(status);
    else followRoute();
  },
  lost(refusal) {
    status = undefined;
    banner.lost(refusal);
    beepIf(true);
    main.classList.add("lost");
    open?.view.update(undefined);
  },
  async logIn() {
    // A restart of the gateway ends every log-in, and whoever was watching must not be left with a silent page.
    const wasWatching = catalog !== undefined && !hasLoggedOut();
    const beeper = setInterval(() => beepIf(wasWatching), 1000);
    status = catalog = undefined;
    closeView();
    banner.loggedOut();
    main.classList.remove("lost");
    await askForPassword(main);
    clearInterval(beeper);
  },
});
