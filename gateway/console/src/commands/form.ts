import { button, h, note, show } from "../dom";
import { reasonOf, timeOfDay } from "../format";
import { call, Refusal } from "../gateway/api";
import { now } from "../gateway/clock";
import type { Definition, Preview, Result, Status } from "../gateway/types";
import type { View } from "../view";
import { hexDump } from "../widgets/hex";
import { outcomeMark } from "../widgets/marks";
import { confirmHazard } from "./confirm";
import { isOpen, Parameter } from "./parameter";
import { remark, send, type Draft } from "./send";

const typingPauseMs = 120;

export class CommandForm implements View {
  readonly element: HTMLElement;
  private readonly name: string;
  private readonly parameters: Parameter[];
  private readonly text = h("pre", { class: "command-text" });
  private readonly bytes = h("pre", { class: "hex", "aria-label": "Bytes before framing" });
  private readonly hazard = h("span");
  private readonly hindrance = h("span");
  private readonly outcome = h("p", { class: "outcome", role: "status" });
  private readonly sendButton = button("Send", (event) => void this.submit(event), { class: "primary" });
  private status?: Status;
  /** The gateway's view of what is now in the form: its bytes, or why it has none. */
  private preview?: Preview | Refusal;
  private lastEdit = "";
  private timer = 0;
  private isSending = false;

  constructor(
    private readonly definition: Definition,
    private readonly onSent: () => void,
  ) {
    this.name = `${definition.target_name} ${definition.packet_name}`;
    this.parameters = definition.items.filter(isOpen).map((item) => new Parameter(item));
    const rows = this.parameters.map((parameter) => parameter.element);
    const fields = h("div", { class: "scroll parameters" }, ...rows, rows.length === 0 && note("Nothing to fill in."));
    const description = h("span", { class: "muted grow" }, definition.description ?? "");
    this.element = h(
      "section",
      { class: "panel command", "aria-label": "Command" },
      h("header", {}, h("h2", { class: "mono" }, this.name), description, this.hazard),
      fields,
      h("div", { class: "preview" }, this.text, this.bytes),
      h("footer", {}, this.sendButton, this.hindrance, this.outcome),
    );
    fields.addEventListener("input", () => this.edited());
    fields.addEventListener("change", () => this.edited());
    this.element.addEventListener("keydown", (event) => {
      // Enter in a field only moves to Send, and a key held down does not press it.
      const isInField = event.target instanceof HTMLInputElement;
      if (event.key !== "Enter" || !(isInField || event.repeat)) return;
      event.preventDefault();
      if (isInField) this.sendButton.focus();
    });
  }

  update(status: Status | undefined): void {
    this.status = status;
    this.draw();
    // An obstacle comes and goes with the link.
    if (status) void this.refreshPreview();
  }

  close(): void {
    clearTimeout(this.timer);
    this.element.querySelector("dialog")?.close();
  }

  private draft(): Draft {
    const spell = (hidesSecrets: boolean) => {
      const given = this.parameters.flatMap(({ item, argument, isMissing }) =>
        argument === undefined || isMissing
          ? []
          : `${item.name} ${hidesSecrets && item.obfuscate ? "*****" : argument}`,
      );
      return given.length > 0 ? `${this.name} with ${given.join(", ")}` : this.name;
    };
    return { command: spell(false), shown: spell(true) };
  }

  private missing(): string[] {
    return this.parameters.filter((parameter) => parameter.isMissing).map(({ item }) => item.name);
  }

  private edited(): void {
    // Leaving a field reports its change a second time.
    const edit = [this.draft().command, ...this.missing()].join("\n");
    if (edit === this.lastEdit) return;
    this.lastEdit = edit;
    this.preview = undefined;
    if (!this.isSending) this.outcome.replaceChildren();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.refreshPreview(), typingPauseMs);
    this.draw();
  }

  private async refreshPreview(): Promise<void> {
    if (this.missing().length > 0) return;
    const { command } = this.draft();
    const preview = await call("preview", { command }).catch((error: unknown) =>
      error instanceof Refusal ? error : undefined,
    );
    if (command !== this.draft().command || this.missing().length > 0) return;
    this.preview = preview;
    this.draw();
  }

  private whyNotSend(): string {
    if (!this.status) return "The gateway is not answering.";
    if (this.status.read_only) return "This log-in is read-only.";
    if (this.missing().length > 0) return `Needs ${this.missing().join(", ")}.`;
    return this.preview instanceof Refusal ? this.preview.message : (this.preview?.obstacle ?? "");
  }

  private draw(): void {
    const preview = this.preview instanceof Refusal ? undefined : this.preview;
    const hindrance = this.whyNotSend();
    const isFault = this.preview instanceof Refusal || Boolean(preview?.obstacle);
    const isHazardous = this.definition.hazardous === true || typeof preview?.hazard === "string";
    show(this.text, this.draft().shown);
    show(this.bytes, preview ? hexDump(preview.hex) : "");
    show(this.hazard, isHazardous ? "HAZARDOUS" : "", isHazardous ? "mark warn" : "");
    show(this.hindrance, hindrance, isFault ? "bad" : "muted");
    show(this.sendButton, isHazardous ? "Send…" : "Send");
    this.sendButton.disabled = hindrance !== "";
    this.sendButton.setAttribute("aria-disabled", String(this.isSending || hindrance !== ""));
  }

  private async submit(click: MouseEvent): Promise<void> {
    // A double click is one command.
    if (this.isSending || click.detail > 1) return;
    this.isSending = true;
    this.outcome.replaceChildren();
    this.draw();
    const result = await this.checkAndSend(this.draft());
    this.isSending = false;
    this.draw();
    if (!result) {
      this.outcome.replaceChildren("Cancelled. Nothing was sent.");
      return;
    }
    const { text, className } = outcomeMark(result.outcome);
    this.outcome.replaceChildren(h("span", { class: className }, text), ` at ${timeOfDay(now())}. ${remark(result)}`);
    this.onSent();
  }

  /** Asks about the hazard afresh, since the preview on show may be of an earlier draft. */
  private async checkAndSend(draft: Draft): Promise<Result | undefined> {
    let hazard: string | null;
    try {
      ({ hazard } = await call("preview", { command: draft.command }));
    } catch (error) {
      return { outcome: "refused", result: `Not sent: ${reasonOf(error)}` };
    }
    if (hazard !== null && !(this.element.isConnected && (await confirmHazard(this.element, draft.shown, hazard)))) {
      return undefined;
    }
    this.outcome.replaceChildren("Sending…");
    return send(draft, hazard !== null);
  }
}
