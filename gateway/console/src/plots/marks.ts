import { button, h, show } from "../dom";
import { counted, exactTime, fullName } from "../format";
import type { Marks } from "../gateway/types";
import { severityTone, type Tone } from "../widgets/marks";

export interface TimeMark {
  time: number;
  kind: "Command" | "Alarm";
  tone: Tone;
  text: string;
}

export function timeMarks({ commands, alarms }: Marks): TimeMark[] {
  return [
    ...commands.map(({ time, text, user, outcome }): TimeMark => {
      return { time, kind: "Command", tone: "info", text: `${text}, by ${user}: ${outcome.replace("_", " ")}` };
    }),
    ...alarms.map((alarm): TimeMark => {
      const text = `${fullName(alarm)} ${alarm.item_name} ${alarm.state}`;
      return { time: alarm.time, kind: "Alarm", tone: severityTone(alarm.severity), text };
    }),
  ].sort((one, other) => other.time - one.time);
}

/** Says what the lines across the charts are. */
export class MarkList {
  private readonly summary = h("summary");
  private readonly rows = h("tbody");
  private listed = "";
  readonly element = h("details", { class: "marks" }, this.summary, h("div", {}, h("table", {}, this.rows)));

  constructor(private readonly goTo: (time: number) => void) {}

  /** With no marks at all, they do not apply. */
  show(marks: TimeMark[] | undefined, leftOut: number): void {
    const of = (kind: string) => counted(marks?.filter((mark) => mark.kind === kind).length ?? 0, kind.toLowerCase());
    const more = leftOut > 0 ? `, and ${leftOut} that are not shown; zoom in for those` : "";
    show(
      this.summary,
      marks ? `${of("Command")}, ${of("Alarm")}${more}` : "Commands and alarms are marked only by time of receipt",
    );
    if (JSON.stringify(marks ?? []) === this.listed) return;
    this.listed = JSON.stringify(marks ?? []);
    this.rows.replaceChildren(
      ...(marks ?? []).map(({ time, kind, tone, text }) =>
        h(
          "tr",
          {},
          h(
            "td",
            {},
            button(exactTime(time), () => this.goTo(time), { class: "link mono" }),
          ),
          h("td", {}, h("span", { class: `mark ${tone}` }, kind)),
          h("td", { class: "wide mono" }, text),
        ),
      ),
    );
  }
}
