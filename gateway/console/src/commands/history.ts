import { button, h, show } from "../dom";
import { counted, dateAndTime, reasonOf } from "../format";
import { call } from "../gateway/api";
import type { SentCommand, Status } from "../gateway/types";
import { setOption, type Route } from "../route";
import { outcomeMark } from "../widgets/marks";
import { searchBox } from "../widgets/search";
import { Table } from "../widgets/table";
import { followVerification, remark, stillLost } from "./send";

const pageSize = 100;
const mostRows = 2000;

/** Other forms of the call are kept whole, since they say which checks were skipped. */
function withoutCall(text: string): string {
  return /^cmd\("(.*)"\)$/s.exec(text)?.[1] ?? text;
}

/** A command has a record for each stage, and the newest is shown. A journal of format 1 has no IDs. */
function keyOf({ command_id, position }: SentCommand): string {
  return command_id > 0 ? String(command_id) : position;
}

/** The outcomes that one search of the journal has found so far, newest first. */
class Findings {
  commands: SentCommand[] = [];
  /** Where to go on for older ones. Null if there are none. */
  older: string | null = null;
  wanted = pageSize;
  private newest?: string;

  constructor(readonly question: { search: string; automatic: boolean }) {}

  get hasAnswer(): boolean {
    return this.newest !== undefined;
  }

  get needsOlder(): boolean {
    return this.older !== null && this.commands.length < this.wanted;
  }

  async fetchNewer(): Promise<void> {
    const page = await call("command_history", { ...this.question, after: this.newest });
    // If more are new than one page holds, there would be a gap between them and those that are already here.
    const joins = this.hasAnswer && page.older === null;
    this.newest = page.newest;
    if (!joins) this.older = page.older;
    this.keep([...page.commands, ...(joins ? this.commands : [])]);
  }

  async fetchOlder(): Promise<void> {
    const page = await call("command_history", { ...this.question, until: this.older ?? undefined });
    this.older = page.older;
    this.keep([...this.commands, ...page.commands]);
  }

  private keep(commands: SentCommand[]): void {
    const seen = new Set<string>();
    this.commands = [];
    for (const command of commands) {
      if (!seen.has(keyOf(command))) this.commands.push(command);
      seen.add(keyOf(command));
    }
    this.older = this.commands.splice(Math.min(this.wanted + pageSize, mostRows))[0]?.position ?? this.older;
  }
}

/** Polled, not subscribed to, so that a burst of commands costs the gateway no more than a quiet second. */
export class CommandHistory {
  private readonly table = new Table([
    ["Time (UTC)", "mono muted"],
    ["Outcome"],
    ["Command", "mono wide"],
    ["User", "muted optional"],
  ]);
  private readonly search = searchBox("Search the history", "history", () => this.ask());
  private readonly automatic = h("input", { type: "checkbox" });
  private readonly state = h("span", { class: "muted grow" });
  private readonly waiting = h("span");
  private readonly more = button("Older", () => this.wantMore(), { hidden: "" });
  private readonly choice = h("label", { title: "CONNECT_CMD and PERIODIC_CMD" }, this.automatic, "Automatic");
  readonly element = h(
    "section",
    { class: "panel fill history", "aria-label": "History" },
    h("header", {}, h("h2", {}, "History"), this.state, this.waiting, this.choice, this.search),
    this.table.element,
  );
  private findings = new Findings({ search: "", automatic: false });
  private gateway?: string;
  private isFetching = false;
  private isDue = false;
  private isClosed = false;

  constructor() {
    this.table.element.append(this.more);
    this.automatic.addEventListener("change", () => {
      setOption("automatic", this.automatic.checked ? "1" : "");
      this.ask();
    });
  }

  navigate({ options }: Route): void {
    this.search.value = options.get("history") ?? "";
    this.automatic.checked = options.has("automatic");
    this.ask();
  }

  update(status: Status | undefined): void {
    if (!status) return;
    // Another gateway has another journal.
    if (status.id !== (this.gateway ?? status.id)) this.findings = new Findings(this.findings.question);
    this.gateway = status.id;
    // These have no outcome yet, and so no row.
    const queued = status.links.reduce((sum, link) => sum + link.commands_queued, 0);
    show(this.waiting, queued > 0 ? `${counted(queued, "command")} waiting` : "", queued > 0 ? "mark warn" : "");
    void this.refresh();
  }

  close(): void {
    this.isClosed = true;
  }

  /** One question at a time, so that the answers join up. */
  async refresh(): Promise<void> {
    this.isDue = true;
    if (this.isFetching) return;
    this.isFetching = true;
    try {
      while (!this.isClosed && (this.isDue || this.findings.needsOlder)) {
        const { findings, isDue } = this;
        this.isDue = false;
        if (isDue) await findings.fetchNewer();
        if (findings.needsOlder) await findings.fetchOlder();
        this.draw("");
      }
    } catch (error) {
      this.draw(reasonOf(error));
    }
    this.isFetching = false;
  }

  private ask(): void {
    const question = { search: this.search.value.trim(), automatic: this.automatic.checked };
    if (JSON.stringify(question) === JSON.stringify(this.findings.question)) return;
    this.findings = new Findings(question);
    void this.refresh();
  }

  private wantMore(): void {
    this.findings.wanted = Math.min(this.findings.commands.length + pageSize, mostRows);
    void this.refresh();
  }

  private draw(problem: string): void {
    const { commands, older, needsOlder, hasAnswer, question } = this.findings;
    followVerification(commands);
    const lost = stillLost(commands);
    const isAtLimit = older !== null && commands.length >= mostRows;
    const isSearching = needsOlder || !hasAnswer;
    show(this.state, problem || (isSearching ? "Searching the journal…" : isAtLimit ? "Search for older ones." : ""));
    this.more.hidden = older === null || isSearching || isAtLimit;
    this.table.show(
      [...(question.search ? [] : lost), ...commands].map((sent) => ({
        key: keyOf(sent),
        cells: [
          dateAndTime(sent.time),
          outcomeMark(sent),
          { text: withoutCall(sent.text), remark: remark(sent) },
          sent.user,
        ],
      })),
      isSearching
        ? ""
        : question.search
          ? "Nothing in the journal matches."
          : `The journal holds no commands${question.automatic ? "" : ", other than any automatic ones"}.`,
    );
  }
}
