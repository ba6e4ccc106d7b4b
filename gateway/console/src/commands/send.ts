import { fullName, reasonOf } from "../format";
import { call, Refusal } from "../gateway/api";
import { now } from "../gateway/clock";
import type { FilledForm, PacketName, Result, SentCommand } from "../gateway/types";

const patienceSeconds = 60;

export interface Order {
  filled: FilledForm;
  /** The command in words, without its secrets. */
  text: string;
  confirmed: boolean;
  pressedAt: number;
}

export interface Sending {
  text: string;
  /** Nothing while it waits. */
  result?: Result;
  time: number;
}

// Both outlast the form that sent them, so that leaving it and coming back invites no second send.
const lastByCommand = new Map<string, Sending>();
/** Those whose reply was lost, by nonce, until the journal turns out to have them. */
const lost = new Map<string, Sending & { result: Result }>();

export function lastSending(command: PacketName): Sending | undefined {
  return lastByCommand.get(fullName(command));
}

/** Sends once. Whether to try again is the operator's decision. */
export async function send({ filled, text, confirmed, pressedAt }: Order): Promise<void> {
  const sending: Sending = { text, time: pressedAt };
  lastByCommand.set(fullName(filled), sending);
  // A browser repeats a request by itself if a reused connection drops. This tells a repeat from a new command.
  const nonce = crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    sending.result = await call("send", { ...filled, confirmed, nonce, pressed_at: pressedAt }, patienceSeconds);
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
export function remark({ outcome, result }: Result): string {
  return outcome === "written" ? "" : result;
}
