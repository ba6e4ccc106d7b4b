import { button, h, note, show } from "./dom";
import { counted, dateAndTime, reasonOf } from "./format";
import { call, newNonce } from "./gateway/api";
import { now } from "./gateway/clock";
import type { Calls, Queue, QueueEntry } from "./gateway/types";
import type { View } from "./view";
import { CommandHistory } from "./commands/history";
import { ask } from "./widgets/dialog";
import { mark, type Mark } from "./widgets/marks";
import { Poller } from "./widgets/poller";
import { Table } from "./widgets/table";

function entryMark({ state, has_expired, not_before }: QueueEntry): Mark {
  if (state === "in_doubt") return mark("bad", "may have been sent");
  if (has_expired) return mark("bad", "expired");
  return state === "sending" ? mark("info", state) : mark("stale", (not_before ?? 0) > now() ? "not yet due" : state);
}

function remarkOn({ hazardous, waivers }: QueueEntry): string {
  return [hazardous && "Hazardous, and confirmed", ...waivers.map((text) => `Waives ${text}`)]
    .filter(Boolean)
    .join(". ");
}

/** One target's queue. */
class QueuePanel {
  readonly element: HTMLElement;
  private readonly table = new Table([
    ["Entry", "number"],
    ["State"],
    ["Command", "mono wide"],
    ["Not before (UTC)", "mono muted"],
    ["Expires", "mono muted"],
    ["Added by", "muted optional"],
    ["", "actions"],
  ]);
  private readonly state = h("span");
  private readonly why = h("span", { class: "grow" });
  private readonly problem = h("span", { class: "bad", role: "alert" });
  private readonly release = button("Release…", () => void this.confirmRelease(), { class: "primary" });
  private readonly hold = button("Hold", () => void this.change("hold"));

  constructor(
    private queue: Queue,
    private readonly onChange: () => void,
  ) {
    this.element = h(
      "section",
      { class: "panel queue", "aria-label": `Queue of ${queue.target_name}` },
      h(
        "header",
        {},
        h("h2", { class: "mono" }, queue.target_name),
        this.state,
        this.why,
        this.problem,
        this.release,
        this.hold,
      ),
      this.table.element,
    );
  }

  draw(queue: Queue, canChange: boolean): void {
    this.queue = queue;
    const { text, className } = queue.released
      ? mark("info", "RELEASED")
      : mark(queue.has_failed ? "bad" : "stale", "HELD");
    show(this.state, text, className);
    show(this.why, [queue.why_held, queue.under_way && `Under way: ${queue.under_way}`].filter(Boolean).join(". "));
    this.release.disabled = !canChange || queue.released || queue.commands === 0;
    this.hold.disabled = !canChange || !queue.released;
    this.table.show(
      queue.entries.map((entry) => ({
        key: String(entry.id),
        cells: [
          String(entry.id),
          entryMark(entry),
          { text: entry.text, remark: remarkOn(entry) },
          entry.not_before === null ? "" : dateAndTime(entry.not_before),
          entry.expires === null ? "" : dateAndTime(entry.expires),
          entry.user,
          canChange ? [["Remove", () => void this.change("remove", entry.id)]] : [],
        ],
      })),
      "It is empty.",
    );
  }

  private async confirmRelease(): Promise<void> {
    const { target_name, entries } = this.queue;
    const hazards = entries.filter(({ hazardous }) => hazardous).length;
    const words = `${counted(entries.length, "command")} will be sent to ${target_name}, starting with:`;
    const content = [
      h("p", {}, words),
      h("p", { class: "mono" }, entries[0]?.text ?? ""),
      hazards > 0 && h("p", { class: "mark warn" }, `${counted(hazards, "is", "are")} hazardous`),
    ];
    if (await ask(this.element, "Release the queue", "Release", ...content)) await this.change("release");
  }

  private async change(action: Calls["change_queue"][0]["action"], id?: number): Promise<void> {
    const request = { action, id, target_name: this.queue.target_name, nonce: newNonce(), pressed_at: now() };
    show(this.problem, await call("change_queue", request).then(() => "", reasonOf));
    this.onChange();
  }
}

export function queues(): View {
  const panels = new Map<string, QueuePanel>();
  const advice = "No command is queued. To add one, choose it under Commands, and press Queue.";
  const empty = note(advice);
  const list = h("div", { class: "queues" }, empty);
  const history = new CommandHistory();
  let canChange = false;
  const poller: Poller = new Poller(
    async () => {
      for (const queue of (await call("queues", {})).queues) {
        const panel = panels.get(queue.target_name) ?? new QueuePanel(queue, () => void poller.refresh());
        panels.set(queue.target_name, panel);
        if (!panel.element.parentElement) list.append(panel.element);
        panel.draw(queue, canChange);
      }
    },
    (problem) => {
      show(empty, problem || advice);
      empty.hidden = !problem && panels.size > 0;
    },
  );
  return {
    element: h("div", { class: "watch" }, list, history.element),
    navigate: (route) => history.navigate(route),
    update(status) {
      canChange = status?.read_only === false;
      history.update(status);
      if (status) void poller.refresh();
    },
    close() {
      list.querySelector("dialog")?.close();
      history.close();
    },
  };
}
