import { fullName, reasonOf } from "../format";
import { call, newNonce, Refusal } from "../gateway/api";
import { now } from "../gateway/clock";
import type { Consent, FilledForm, PacketName, Result, SentCommand } from "../gateway/types";

const patienceSeconds = 60;

export interface Order {
  filled: FilledForm;
  /** The command in words, without its secrets. */
  text: string;
  consent: Consent;
  bypass: boolean;
  pressedAt: number;
}

export interface Sending {
  text: string;
  /** Nothing while it waits. */
  result?: Result;
  time: number;
  nonce: string;
}

// Both outlast the form that sent them, so that leaving it and coming back invites no second send.
const lastByCommand = new Map<string, Sending>();
/** Those whose reply was lost, by nonce, until the journal turns out to have them. */
const lost = new Map<string, Sending & { result: Result }>();

export function lastSending(command: PacketName): Sending | undefined {
  return lastByCommand.get(fullName(command));
}

/** Sends once. Whether to try again is the operator's decision. */
export async function send({ filled, text, consent, bypass, pressedAt }: Order): Promise<void> {
  const nonce = newNonce();
  const sending: Sending = { text, time: pressedAt, nonce };
  lastByCommand.set(fullName(filled), sending);
  try {
    sending.result = await call(
      "send",
      { ...filled, ...consent, bypass, nonce, pressed_at: pressedAt },
      patienceSeconds,
    );
    sending.time = now();
  } catch (error) {
    // Any other failure may have come after the command was queued, or from a proxy.
    if (error instanceof Refusal && [401, 403].includes(error.status)) {
      sending.result = { outcome: "refused", result: error.message };
      return;
    }
    const result = `${reasonOf(error)}. The command may have been written: look at the instrument before sending it again.`;
    lost.set(nonce, Object.assign(sending, { result: { outcome: "uncertain", result } as const }));
  }
}

/** Takes up the later stages of what this page has sent. */
export function followVerification(journaled: SentCommand[]): void {
  for (const sending of lastByCommand.values()) {
    const latest = sending.result?.verifying ? journaled.find(({ nonce }) => nonce === sending.nonce) : undefined;
    if (latest) Object.assign(sending, { result: latest, time: latest.time });
  }
}

/** Settles the lost replies that are among these, and gives the rest as rows of the history. */
export function stillLost(journaled: SentCommand[]): SentCommand[] {
  for (const command of journaled) {
    Object.assign(lost.get(command.nonce) ?? {}, { result: command, time: command.time });
    lost.delete(command.nonce);
  }
  const row = { command_id: 0, user: "this page" };
  return [...lost]
    .map(([nonce, { text, time, result }]) => ({ ...row, ...result, position: nonce, nonce, text, time }))
    .reverse();
}

/** What there is to say beyond the outcome. The ack's SUCCESS would claim more than is known. */
export function remark({ outcome, result, waived, bypass }: Result): string {
  return [outcome === "written" ? "" : result, bypass && "It bypassed COP-1", waived && `Waived: ${waived}`]
    .filter(Boolean)
    .join(". ");
}
