import { h, panel, show } from "../dom";
import { count, counted, duration, reasonOf } from "../format";
import { call, newNonce } from "../gateway/api";
import { now } from "../gateway/clock";
import type { Cop1, Frames, Status } from "../gateway/types";
import { ask, labelled } from "../widgets/dialog";
import { mark, type Mark } from "../widgets/marks";
import { Table, type Action, type Row } from "../widgets/table";

/** Each has its words, and those for its value if it takes one. */
const directives: [name: string, words: string, value?: string][] = [
  ["initiate", "Initiate, with a check of the CLCW"],
  ["unlock", "Initiate with Unlock"],
  ["set-vr", "Initiate with Set V(R)", "V(R), 0 to 255"],
  ["initiate-unchecked", "Initiate, without a check of the CLCW"],
  ["set-vs", "Set V(S)", "V(S), 0 to 255"],
  ["terminate", "Terminate"],
  ["resume", "Resume"],
  ["window", "Set the window", "Frames, or default"],
  ["t1", "Set T1", "Seconds, or default"],
  ["limit", "Set the limit of transmissions", "Transmissions, or default"],
  ["timeout", "Set what happens at that limit", "alert, suspend or default"],
];

function lockMark({ locked, inverted }: Frames): Mark | string {
  if (locked === null) return "—";
  return locked ? mark("good", inverted ? "LOCKED, inverted" : "LOCKED") : mark("warn", "NO LOCK");
}

function downlinkRow(name: string, frames: Frames): Row {
  const faults = Object.entries(frames.bad_frames).flatMap(([fault, number]) =>
    number > 0 ? [`${count(number)} ${fault.replace("_", " ")}`] : [],
  );
  return {
    key: name,
    cells: [
      name,
      lockMark(frames),
      count(frames.lock_losses),
      count(frames.corrected_symbols),
      faults.join(", ") || "0",
    ],
  };
}

function channelRows(name: string, { channels }: Frames): Row[] {
  return channels.map(({ vc, frames, idle_frames, packets, gaps, missing }) => ({
    key: `${name} ${vc}`,
    cells: [name, ...[vc, frames, idle_frames, packets, gaps, missing].map((number) => count(number))],
  }));
}

function cop1Mark({ state, why_stopped, settling_s }: Cop1): Mark & { remark: string } {
  const words = state === "initial" ? "STOPPED" : state.replaceAll("_", " ").toUpperCase();
  const tone = why_stopped ? "bad" : state === "active" && settling_s === 0 ? "good" : "warn";
  const settling = settling_s > 0 ? `Earlier frames have ${duration(settling_s)} more to settle` : "";
  return { ...mark(tone, words), remark: why_stopped ? `It waits for an operator: ${why_stopped}` : settling };
}

function clcwCell({ clcw }: Cop1): { text: string; className?: string; remark: string } {
  if (!clcw) return { text: "None yet", remark: "" };
  const flags = (["lockout", "wait", "retransmit", "no_rf", "no_bit_lock"] as const).filter((flag) => clcw[flag]);
  const text = [`N(R) ${clcw.nr}`, ...flags.map((flag) => flag.replaceAll("_", " ").toUpperCase())].join(", ");
  return { text, className: flags.length > 0 ? "warn" : "", remark: `${duration(clcw.age_s)} ago` };
}

/** The lock and the virtual channels of each link that reads frames, and each COP-1 with its directives. */
export class SpaceLinks {
  private readonly downlinks = new Table([
    ["Downlink", "mono"],
    ["Lock"],
    ["Losses of lock", "number optional"],
    ["Symbols corrected", "number"],
    ["Bad frames", "wide apart"],
  ]);
  private readonly channels = new Table([
    ["Downlink", "mono"],
    ["Channel", "number"],
    ["Frames", "number"],
    ["Idle", "number optional"],
    ["Packets", "number"],
    ["Gaps", "number"],
    ["Missing", "number"],
  ]);
  private readonly uplinks = new Table([
    ["Uplink", "mono"],
    ["COP-1", "wide"],
    ["V(S)", "number"],
    ["Outstanding", "number"],
    ["Sent again", "number optional"],
    ["CLCW", "apart"],
    ["", "actions"],
  ]);
  private readonly problem = h("p", { class: "note bad", role: "alert", hidden: "" });
  private readonly framePanels = h(
    "div",
    { class: "pair" },
    panel("Frames", this.downlinks.element),
    panel("Virtual channels", this.channels.element),
  );
  private readonly cop1Panel = panel("COP-1", this.uplinks.element, this.problem);
  readonly elements = [this.cop1Panel, this.framePanels];

  constructor() {
    for (const element of this.elements) element.hidden = true;
  }

  update({ links, read_only }: Status): void {
    const downlinks = links.flatMap(({ name, frames }) => (frames ? [{ name, frames }] : []));
    const uplinks = links.flatMap(({ name, cop1 }) => (cop1 ? [this.uplinkRow(name, cop1, !read_only)] : []));
    this.framePanels.hidden = downlinks.length === 0;
    this.cop1Panel.hidden = uplinks.length === 0;
    this.downlinks.show(
      downlinks.map(({ name, frames }) => downlinkRow(name, frames)),
      "",
    );
    this.channels.show(
      downlinks.flatMap(({ name, frames }) => channelRows(name, frames)),
      "No good frame has come.",
    );
    this.uplinks.show(uplinks, "");
  }

  private uplinkRow(name: string, cop1: Cop1, canChange: boolean): Row {
    const actions: Action[] = canChange ? [["Directive…", () => void this.direct(name, cop1)]] : [];
    const { vs, outstanding, retransmissions } = cop1;
    return {
      key: name,
      cells: [
        name,
        cop1Mark(cop1),
        `${vs ?? "unknown"}`,
        count(outstanding),
        count(retransmissions),
        clcwCell(cop1),
        actions,
      ],
    };
  }

  private async direct(name: string, cop1: Cop1): Promise<void> {
    const choice = h(
      "select",
      { name: "directive", required: "" },
      h("option", { value: "" }, "Choose…"),
      ...directives.map(([directive, words]) => h("option", { value: directive }, words)),
    );
    const value = h("input", { name: "value", autocomplete: "off", disabled: "", required: "" });
    choice.addEventListener("change", () => {
      const words = directives.find(([directive]) => directive === choice.value)?.[2];
      Object.assign(value, { disabled: !words, placeholder: words ?? "", value: "" });
    });
    const parameters = `Window ${cop1.window}, T1 ${cop1.t1} s, at most ${counted(cop1.limit, "transmission")}, then ${cop1.timeout}.`;
    const fields = [h("p", { class: "muted" }, parameters), labelled("Directive", choice), labelled("Value", value)];
    if (!(await ask(this.cop1Panel, `COP-1 of ${name}`, "Give the directive", ...fields))) return;
    const request = { name, directive: choice.value, value: value.value.trim(), nonce: newNonce(), pressed_at: now() };
    show(this.problem, await call("direct_cop1", request).then(() => "", reasonOf));
    this.problem.hidden = this.problem.textContent === "";
  }
}
