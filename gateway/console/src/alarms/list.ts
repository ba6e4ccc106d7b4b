import { h, show } from "../dom";
import { counted, dateAndTime, reasonOf, valueText } from "../format";
import { call, newNonce } from "../gateway/api";
import type { Alarm, AlarmChange, Status } from "../gateway/types";
import { linkTo } from "../route";
import { ask, labelled } from "../widgets/dialog";
import { mark, severityTone, type Mark } from "../widgets/marks";
import { Poller } from "../widgets/poller";
import { Table, type Action, type Row } from "../widgets/table";
import { soundSwitch } from "./sound";

const mostRows = 500;
const shelfChoices: [seconds: number, words: string][] = [
  [900, "15 minutes"],
  [3600, "1 hour"],
  [8 * 3600, "8 hours"],
  [24 * 3600, "1 day"],
];

function nameOf({ target_name, packet_name, item_name }: Alarm): string {
  return `${target_name} ${packet_name} ${item_name}`;
}

function worstValue({ worst_value: value, units }: Alarm): string {
  if (typeof value !== "number") return valueText(value);
  return `${Number.isInteger(value) ? value : Number(value.toPrecision(7))} ${units}`.trim();
}

function presentMark({ present_state, present_severity, is_stale, kind }: Alarm): Mark | string {
  const words = present_state.replace("_", " ");
  if (kind === "interlock" || kind === "overflow" || kind === "cop1") return "—";
  return is_stale ? mark("stale", `STALE, was ${words}`) : mark(severityTone(present_severity), words);
}

export class AlarmList {
  private readonly table = new Table(
    [["Item", "mono"], ["Worst"], ["Worst value", "wide"], ["Now"], ["Acknowledged"], ["", "actions"]],
    true,
  );
  private readonly state = h("span", { class: "muted grow" });
  private readonly problem = h("span", { class: "bad", role: "alert" });
  readonly element = h(
    "section",
    { class: "panel alarms", "aria-label": "Alarms" },
    h("header", {}, h("h2", {}, "Alarms"), this.state, this.problem, soundSwitch()),
    this.table.element,
  );
  private canChange = false;
  private count = 0;
  private readonly poller = new Poller(
    async () => this.draw((await call("alarms", {})).alarms),
    (problem) => show(this.state, problem || (this.count > mostRows ? `The first ${mostRows} of ${this.count}` : "")),
  );

  update(status: Status | undefined): void {
    this.canChange = status?.read_only === false;
    if (status) void this.poller.refresh();
  }

  private draw(alarms: Alarm[]): void {
    this.count = alarms.length;
    this.table.show(
      alarms.slice(0, mostRows).map((alarm) => this.rowOf(alarm)),
      "No alarm is open.",
    );
  }

  private rowOf(alarm: Alarm): Row {
    const { target_name, packet_name, item_name, acknowledged_by, shelved_until, times } = alarm;
    const since = `Since ${dateAndTime(alarm.first_time)} UTC${times > 1 ? `, ${counted(times, "time")}` : ""}`;
    const shelf = shelved_until && `Shelved by ${alarm.shelved_by} until ${dateAndTime(shelved_until)} UTC`;
    const actions: Action[] = [
      ...(acknowledged_by === null ? [["Acknowledge…", () => void this.acknowledge(alarm)] satisfies Action] : []),
      shelf
        ? ["Unshelve", () => void this.change(alarm, { action: "unshelve" })]
        : ["Shelve…", () => void this.shelve(alarm)],
    ];
    const href =
      alarm.kind === "cop1" ? linkTo("overview", "links") : linkTo("packets", target_name, packet_name, item_name);
    return {
      key: `${nameOf(alarm)} ${alarm.kind}`,
      cells: [
        { text: nameOf(alarm), href, remark: since },
        mark(severityTone(alarm.worst_severity), alarm.worst_state.replace("_", " ")),
        worstValue(alarm),
        presentMark(alarm),
        { text: acknowledged_by ?? "No", remark: [alarm.note, shelf].filter(Boolean).join(". ") },
        this.canChange ? actions : [],
      ],
    };
  }

  private async acknowledge(alarm: Alarm): Promise<void> {
    const note = h("input", { name: "note", maxlength: "250", autocomplete: "off" });
    const subject = h("p", { class: "mono" }, `${nameOf(alarm)} was ${alarm.worst_state}: ${worstValue(alarm)}`);
    if (await ask(this.element, "Acknowledge the alarm", "Acknowledge", subject, labelled("Note (optional)", note))) {
      await this.change(alarm, { action: "ack", note: note.value });
    }
  }

  private async shelve(alarm: Alarm): Promise<void> {
    const time = h(
      "select",
      {},
      ...shelfChoices.map(([seconds, words]) => h("option", { value: `${seconds}` }, words)),
    );
    const subject = h("p", { class: "mono" }, nameOf(alarm));
    if (await ask(this.element, "Shelve the alarm", "Shelve", subject, labelled("For", time))) {
      await this.change(alarm, { action: "shelve", seconds: Number(time.value) });
    }
  }

  private async change({ target_name, packet_name, item_name, kind, worst_state }: Alarm, change: AlarmChange) {
    const request = { target_name, packet_name, item_name, kind, worst_state, ...change, nonce: newNonce() };
    show(this.problem, await call("change_alarms", request).then(() => "", reasonOf));
    await this.poller.refresh();
  }
}
