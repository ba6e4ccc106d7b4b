import { panel } from "../dom";
import { dateAndTime } from "../format";
import { call } from "../gateway/api";
import type { SentCommand } from "../gateway/types";
import { outcomeMark } from "../widgets/marks";
import { Table } from "../widgets/table";
import { lostReplies, remark } from "./send";

/** Other forms of the call are kept whole, since they say which checks were skipped. */
function withoutCall(text: string): string {
  return /^cmd\("(.*)"\)$/s.exec(text)?.[1] ?? text;
}

/** Polled, not subscribed to, so that a burst of commands costs the gateway no more than a quiet second. */
export class CommandHistory {
  private readonly table = new Table(
    [["Time (UTC)", "mono muted"], ["Outcome"], ["Command", "mono major"], ["User", "muted"], ["Remark", "minor"]],
    "No commands since the gateway started.",
  );
  readonly element = panel("History", this.table.element);
  private commands: SentCommand[] = [];

  constructor() {
    this.element.classList.add("fill", "history");
  }

  async refresh(): Promise<void> {
    this.commands = (await call("commands", {}).catch(() => undefined))?.commands ?? this.commands;
    const newestFirst = [...this.commands, ...lostReplies].sort((a, b) => b.time - a.time);
    this.table.show(
      newestFirst.map((sent) => [
        dateAndTime(sent.time),
        outcomeMark(sent.outcome),
        withoutCall(sent.text),
        sent.user,
        remark(sent),
      ]),
    );
  }
}
