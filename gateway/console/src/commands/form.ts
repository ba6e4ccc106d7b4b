import { button, h, heading, note, show } from "../dom";
import { fullName, reasonOf, timeOfDay } from "../format";
import { call, Refusal } from "../gateway/api";
import { now } from "../gateway/clock";
import type { Consent, Form, Preview, Status } from "../gateway/types";
import type { View } from "../view";
import { outcomeMark } from "../widgets/marks";
import { confirmHazard } from "./confirm";
import { askForTimes, enqueue } from "./enqueue";
import { Fields, type Contents } from "./fields";
import { frameBytes, readBackValues } from "./read-back";
import { lastSending, remark, send, type Sending } from "./send";
import { Waivers } from "./waivers";

const typingPauseMs = 60;
/** A second press within this time is taken for an accident. */
const leastPressGapMs = 600;
const outdatedStatus = 409;

/** The gateway's view of some contents: what they would send, or why they would send nothing. */
interface Verdict {
  key: string;
  /** By field. A fault of the whole command is under the empty name. */
  faults: Record<string, string>;
  preview?: Preview;
}

export interface FormEvents {
  onSent(): void;
  onOutdated(): void;
}

export class CommandForm implements View {
  readonly element: HTMLElement;
  private readonly fields: Fields;
  private readonly values = h("div");
  private readonly bytes = h("div");
  private readonly shownPreview = h("div", { class: "preview" }, this.values, this.bytes);
  private readonly hazard = h("span");
  private readonly hindrance = h("span");
  private readonly outcome = h("p", { class: "outcome", role: "status", tabindex: "-1" });
  private readonly sendButton = button("Send", (event) => void this.submit(event), { class: "primary" });
  private readonly queueButton = button("Queue…", () => void this.submitToQueue(), {
    title: "Make it ready for later",
  });
  private readonly waivers = new Waivers(() => this.draw());
  private readonly bypass = h("input", { type: "checkbox", name: "bypass" });
  private readonly bypassLine = h(
    "p",
    { hidden: "" },
    h("label", {}, this.bypass, "Bypass COP-1: send it once, unacknowledged"),
  );
  private readonly resetButton = button("Reset", () => this.fields.reset(), { title: "Put the defaults back" });
  private status?: Status;
  private contents: Contents;
  private verdict?: Verdict;
  private drawnPreview?: string;
  private timer = 0;
  private isBusy = false;
  /** What came of the last press, if it sent nothing. */
  private whyUnsent = "";
  /** What an earlier press sent. Its outcome must not be shown as that of the latest press. */
  private earlierSending?: Sending;
  private drawnOutcome = "";

  constructor(
    private readonly form: Form,
    replacesOutdated: boolean,
    private readonly events: FormEvents,
  ) {
    this.fields = new Fields(form, () => this.edited());
    this.contents = this.fields.read();
    const gone = this.fields.gone.length > 0 ? ` It no longer has a field for ${this.fields.gone.join(", ")}.` : "";
    const caution = `This command's definition has changed, so check each value again.${gone}`;
    this.element = h(
      "section",
      { class: "panel command", "aria-label": "Command" },
      h("header", {}, ...heading(fullName(form), form.description), this.hazard),
      (replacesOutdated || this.fields.hasOutdatedDraft) && h("p", { class: "caution", role: "alert" }, caution),
      this.fields.element,
      this.shownPreview,
      h(
        "footer",
        {},
        this.sendButton,
        h("div", { class: "grow" }, this.hindrance, this.waivers.element, this.bypassLine, this.outcome),
        this.queueButton,
        this.resetButton,
      ),
    );
    this.bypass.addEventListener("change", () => this.draw());
    this.element.addEventListener("keydown", (event) => {
      // Enter in a field only moves to Send, and a key held down does not press it.
      const isInField = event.target instanceof HTMLInputElement && !event.target.closest("dialog");
      if (event.key !== "Enter" || !(isInField || event.repeat)) return;
      event.preventDefault();
      if (isInField) this.sendButton.focus();
    });
  }

  update(status: Status | undefined): void {
    this.status = status;
    this.draw();
    // Check again with each status, since what stops a command, such as a lost link, can change by itself.
    if (status) void this.check(this.contents).catch(() => undefined);
  }

  close(): void {
    clearTimeout(this.timer);
    this.element.querySelector("dialog")?.close();
  }

  private edited(): void {
    const earlier = this.contents;
    this.contents = this.fields.read();
    // Leaving a field reports its change a second time.
    if (this.contents.key !== earlier.key) {
      this.waivers.clear();
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.update(this.status), typingPauseMs);
    }
    this.draw();
  }

  /** Throws if the gateway does not answer. */
  private async check({ filled, mistakes, key }: Contents): Promise<Verdict> {
    const answer = await call("preview", filled).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      if (error.status === outdatedStatus) this.events.onOutdated();
      return { faults: { "": error.message } };
    });
    const verdict = {
      key,
      faults: { ...answer.faults, ...mistakes },
      preview: "values" in answer ? answer : undefined,
    };
    if (key === this.contents.key) {
      this.verdict = verdict;
      this.draw();
    }
    return verdict;
  }

  /** A queue takes a command whatever the state of its link and of the telemetry. */
  private whyNotQueue({ faults }: Verdict): string {
    if (!this.status) return "The gateway is not answering.";
    if (this.status.read_only) return "This log-in is read-only.";
    const names = this.form.fields.map(({ name }) => name).filter((name) => name in faults);
    const verb = names.every((name) => this.fields.isBlank(name)) ? "Needs" : "Look at";
    return faults[""] ?? (names.length > 0 ? `${verb} ${names.join(", ")}.` : "");
  }

  private whyNotSend(verdict: Verdict): string {
    return this.whyNotQueue(verdict) || (verdict.preview?.obstacle ?? "");
  }

  private draw(): void {
    const { key, mistakes } = this.contents;
    const isChecked = this.verdict?.key === key;
    const verdict = this.verdict && isChecked ? this.verdict : { key, faults: mistakes };
    const hindrance = this.whyNotSend(verdict);
    const isHazardous = this.form.hazardous || typeof this.verdict?.preview?.hazard === "string";
    this.fields.mark(verdict.faults, verdict.preview);
    // What is on show stays in place while newer contents are checked, but dimmed.
    this.shownPreview.setAttribute("aria-busy", String(!isChecked));
    this.drawPreview(this.verdict?.preview);
    show(this.hazard, isHazardous ? "HAZARDOUS" : "", isHazardous ? "mark warn" : "");
    show(this.hindrance, hindrance, "bad");
    show(this.sendButton, isHazardous ? "Send…" : "Send");
    this.waivers.show(this.verdict?.preview?.unmet ?? []);
    this.bypassLine.hidden = !this.bypass.checked && this.verdict?.preview?.cop1 !== true;
    this.sendButton.disabled = hindrance !== "" || !this.waivers.areAllChosen;
    this.sendButton.setAttribute("aria-disabled", String(this.isHeld || this.sendButton.disabled));
    this.queueButton.disabled = this.isBusy || this.bypass.checked || this.whyNotQueue(verdict) !== "";
    this.resetButton.disabled = !this.fields.isEdited;
    this.drawOutcome();
  }

  private drawPreview(preview: Preview | undefined): void {
    const content = JSON.stringify(preview ?? null);
    if (content === this.drawnPreview) return;
    this.drawnPreview = content;
    const values = preview ? readBackValues(this.form, preview) : note("Nothing can be sent as the form stands.");
    this.values.replaceChildren(h("h3", {}, "Read back from the bytes"), values);
    this.bytes.replaceChildren(...(preview ? frameBytes(preview) : []));
  }

  private async submit(click: MouseEvent): Promise<void> {
    // A double click is one command, and a second Enter finds the focus gone.
    if (this.isHeld || click.detail > 1) return;
    this.isBusy = true;
    this.whyUnsent = "";
    this.earlierSending = lastSending(this.form);
    this.outcome.focus();
    this.draw();
    const gap = new Promise((resolve) => setTimeout(resolve, leastPressGapMs));
    const reason = await this.checkAndSend(this.contents).catch(reasonOf);
    this.whyUnsent = reason && `Nothing was sent. ${reason}`;
    this.draw();
    if (!this.whyUnsent) await gap;
    this.isBusy = false;
    this.draw();
  }

  /** Gives the reason if it sends nothing. The preview on show may be of earlier contents, so it asks afresh. */
  private async checkAndSend(contents: Contents): Promise<string> {
    const wasOnShow = this.verdict?.key === contents.key;
    let pressedAt = now();
    const verdict = await this.check(contents);
    const { preview } = verdict;
    if (!preview || Object.keys(verdict.faults).length > 0) return this.whyNotSend(verdict);
    if (preview.hazard !== null) {
      if (!this.element.isConnected || !(await confirmHazard(this.element, this.form, preview)))
        return "It was cancelled.";
      pressedAt = now();
    } else if (!wasOnShow && preview.values.some(({ notice }) => notice)) {
      return "Read the notice first.";
    }
    const { checked: bypass } = this.bypass;
    // Bypass applies to one press only, as a waiver does.
    this.bypass.checked = false;
    const sent = send({
      filled: contents.filled,
      text: preview.text,
      consent: this.takeConsent(preview),
      bypass,
      pressedAt,
    });
    this.draw();
    await sent;
    this.events.onSent();
    return "";
  }

  private async submitToQueue(): Promise<void> {
    const { contents } = this;
    this.isBusy = true;
    this.draw();
    this.whyUnsent = await this.checkAndQueue(contents).catch(reasonOf);
    this.isBusy = false;
    this.draw();
  }

  private async checkAndQueue(contents: Contents): Promise<string> {
    const verdict = await this.check(contents);
    const { preview } = verdict;
    if (!preview || Object.keys(verdict.faults).length > 0) return this.whyNotQueue(verdict);
    const times = await askForTimes(this.element, preview.text);
    const isWanted =
      times && (preview.hazard === null || (await confirmHazard(this.element, this.form, preview, "Queue")));
    return isWanted ? enqueue(contents.filled, this.takeConsent(preview), times) : "Nothing was queued.";
  }

  /** A hazard has been confirmed by now. A waiver is good for one press. */
  private takeConsent({ hazard }: Preview): Consent {
    const waive = this.waivers.chosen;
    this.waivers.clear();
    return { confirmed: hazard !== null, waive };
  }

  private get isHeld(): boolean {
    const last = lastSending(this.form);
    return this.isBusy || (last !== undefined && last.result === undefined);
  }

  /** The fields may have been changed meanwhile, so the outcome names its own values. */
  private drawOutcome(): void {
    const last = lastSending(this.form);
    const sending = last === this.earlierSending ? undefined : last;
    const content = JSON.stringify([this.whyUnsent, sending]);
    if (content === this.drawnOutcome) return;
    this.drawnOutcome = content;
    const command = h("span", { class: "mono" }, sending?.text ?? "");
    if (this.whyUnsent || !sending) {
      this.outcome.replaceChildren(this.whyUnsent);
    } else if (sending.result) {
      const { text, className } = outcomeMark(sending.result);
      const time = ` at ${timeOfDay(sending.time)}: `;
      this.outcome.replaceChildren(
        h("span", { class: className }, text),
        time,
        command,
        h("div", {}, remark(sending.result)),
      );
    } else {
      this.outcome.replaceChildren("Sending ", command);
    }
  }
}
