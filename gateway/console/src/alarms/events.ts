import { h, show } from "../dom";
import { dateAndTime } from "../format";
import { call } from "../gateway/api";
import type { Status, VehicleEvent } from "../gateway/types";
import { mark, type Tone } from "../widgets/marks";
import { Poller } from "../widgets/poller";
import { Table } from "../widgets/table";

const mostEvents = 1000;
const eventTones: Record<VehicleEvent["level"], Tone> = { INFO: "info", WARN: "warn", ERROR: "bad" };

export class EventList {
  private readonly table = new Table([
    ["Time (UTC)", "mono muted"],
    ["Severity"],
    ["Source", "mono muted optional"],
    ["Message", "wide"],
  ]);
  private readonly state = h("span", { class: "muted grow" });
  readonly element = h(
    "section",
    { class: "panel events", "aria-label": "Events" },
    h("header", {}, h("h2", {}, "Events"), this.state),
    this.table.element,
  );
  /** Newest first. */
  private events: VehicleEvent[] = [];
  private uptime = Infinity;
  private readonly poller = new Poller(
    () => this.fetch(),
    (problem) => show(this.state, problem),
  );

  update(status: Status | undefined): void {
    // Each run of the gateway numbers its events afresh.
    const isNewRun = !status || status.uptime_s < this.uptime;
    this.uptime = status?.uptime_s ?? Infinity;
    if (isNewRun) this.events = [];
    if (status && (isNewRun || status.events !== (this.events[0]?.number ?? 0))) void this.poller.refresh();
  }

  private async fetch(): Promise<void> {
    const { events } = await call("events", { after: this.events[0]?.number ?? 0 });
    this.events = [...events.reverse(), ...this.events].slice(0, mostEvents);
    this.table.show(
      this.events.map(({ number, time, level, severity, target_name, source, message, remark }) => ({
        key: String(number),
        cells: [
          dateAndTime(time),
          mark(eventTones[level], severity || level),
          `${target_name} ${source}`,
          { text: message, remark },
        ],
      })),
      "No event has come since the gateway started.",
    );
  }
}
