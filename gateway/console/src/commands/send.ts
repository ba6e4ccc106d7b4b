import { reasonOf } from "../format";
import { call, Refusal } from "../gateway/api";
import type { FilledForm, Result, SentCommand } from "../gateway/types";

const patienceSeconds = 60;

export interface Order {
  filled: FilledForm;
  /** The command in words, without its secrets. */
  text: string;
  confirmed: boolean;
  pressedAt: number;
}

/** The sends whose reply was lost, until the journal turns out to have them. They outlast the form that sent them. */
const lost = new Map<string, { command: SentCommand; onOutcome: (result: Result) => void }>();

/** Sends once. Whether to try again is the operator's decision. An uncertain outcome may be followed by the real one. */
export async function send(
  { filled, text, confirmed, pressedAt }: Order,
  onOutcome: (result: Result) => void,
): Promise<void> {
  // A browser repeats a request by itself if a reused connection drops. This tells a repeat from a new command.
  const nonce = crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    onOutcome(await call("send", { ...filled, confirmed, nonce, pressed_at: pressedAt }, patienceSeconds));
  } catch (error) {
    // Any other failure may have come after the command was queued, or from a proxy.
    if (error instanceof Refusal && [401, 403].includes(error.status)) {
      onOutcome({ outcome: "refused", result: error.message });
      return;
    }
    const result = `${reasonOf(error)}. The command may have been written: look at the instrument before sending it again.`;
    const command = { command_id: 0, position: nonce, nonce, time: pressedAt, user: "this page", text };
    lost.set(nonce, { command: { ...command, outcome: "uncertain", result }, onOutcome });
    onOutcome({ outcome: "uncertain", result });
  }
}

/** Settles the lost replies that are among these, and gives the rest. */
export function stillLost(journaled: SentCommand[]): SentCommand[] {
  for (const command of journaled) {
    lost.get(command.nonce)?.onOutcome(command);
    lost.delete(command.nonce);
  }
  return [...lost.values()].map(({ command }) => command).reverse();
}

/** What there is to say beyond the outcome. The ack's SUCCESS would claim more than is known. */
export function remark({ outcome, result }: Result): string {
  return outcome === "written" ? "" : result;
}
