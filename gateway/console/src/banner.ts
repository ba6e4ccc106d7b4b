import { button, h, show } from "./dom";
import { dateAndTime, timeOfDay } from "./format";
import { logOut, token } from "./gateway/api";
import type { Status } from "./gateway/types";
import {
  alarmsHealth,
  cop1Health,
  dataHealth,
  journalHealth,
  limitsHealth,
  linksHealth,
  queuesHealth,
  redisHealth,
  soundHealth,
} from "./overview/health";
import { linkTo, sections, type Section } from "./route";

/** What every view has above it: the tabs, the gateway's health, and the notice that it is lost. */
export class Banner {
  private readonly tabs = sections.map(([section, title], index) =>
    h("a", { href: linkTo(section), "aria-keyshortcuts": String(index + 1) }, title),
  );
  private readonly checks = [
    { read: linksHealth, isAlwaysShown: true, element: h("a", { href: linkTo("overview", "links") }) },
    { read: dataHealth, isAlwaysShown: false, element: h("a", { href: linkTo("overview", "quality") }) },
    { read: limitsHealth, isAlwaysShown: true, element: h("a", { href: linkTo("overview", "limits") }) },
    { read: alarmsHealth, isAlwaysShown: false, element: h("a", { href: linkTo("alarms") }) },
    { read: soundHealth, isAlwaysShown: false, element: h("a", { href: linkTo("alarms") }) },
    { read: queuesHealth, isAlwaysShown: false, element: h("a", { href: linkTo("queues") }) },
    { read: cop1Health, isAlwaysShown: false, element: h("a", { href: linkTo("overview", "links") }) },
    { read: redisHealth, isAlwaysShown: false, element: h("a", { href: linkTo("overview", "losses") }) },
    { read: journalHealth, isAlwaysShown: false, element: h("a", { href: linkTo("overview", "losses") }) },
  ];
  private readonly readOnly = h("span", { class: "tag", hidden: "" }, "Read-only");
  private readonly date = h("span", { class: "date" });
  private readonly time = h("span");
  private readonly clock = h("span", { class: "mono muted clock" }, this.date, this.time);
  private readonly health = h("div", { class: "health" }, ...this.checks.map((check) => check.element));
  private readonly logOut = button("Log out", logOut, { hidden: "" });
  private readonly notice = h("p", { class: "notice", role: "alert" });
  private lastHeard?: number;

  readonly element = h(
    "header",
    {},
    h(
      "div",
      { class: "bar" },
      h("h1", {}, "groundgate"),
      h("nav", { "aria-label": "Views" }, ...this.tabs),
      this.health,
      this.clock,
      this.readOnly,
      this.logOut,
    ),
    this.notice,
  );

  select(section: Section): void {
    this.tabs.forEach((tab, index) => tab.setAttribute("aria-current", String(sections[index]?.[0] === section)));
  }

  heard(status: Status): void {
    this.lastHeard = status.time;
    for (const { read, isAlwaysShown, element } of this.checks) {
      const { text, className } = read(status);
      show(element, text, className);
      element.hidden = !isAlwaysShown && element.classList.contains("good");
    }
    show(this.date, dateAndTime(status.time).slice(0, 11));
    show(this.time, `${timeOfDay(status.time)} UTC`);
    show(this.notice, "");
    this.health.hidden = this.clock.hidden = false;
    this.readOnly.hidden = !status.read_only;
    this.logOut.hidden = token() === undefined;
    show(this.logOut, status.user === null ? "Log out" : `Log out ${status.user}`);
  }

  lost(refusal: string | undefined): void {
    const state =
      this.lastHeard === undefined
        ? "Cannot reach the gateway."
        : `Lost the gateway. Nothing here is newer than ${timeOfDay(this.lastHeard)} UTC.`;
    show(this.notice, `${state} ${refusal ? `${refusal}. ` : ""}Trying again every second.`);
    this.health.hidden = this.clock.hidden = true;
  }

  loggedOut(): void {
    show(this.notice, "");
    this.health.hidden = this.clock.hidden = this.readOnly.hidden = this.logOut.hidden = true;
  }
}
