import { reasonOf } from "../format";
import { call, Refusal } from "../gateway/api";
import { now } from "../gateway/clock";
import type { Result, SentCommand } from "../gateway/types";

const patienceSeconds = 60;

export interface Draft {
  command: string;
  /** The same, without its secrets. */
  shown: string;
}

/** The gateway's history may not have these, and they must outlast the form that sent them. */
export const lostReplies: SentCommand[] = [];

/** Sends once. Whether to try again is the operator's decision. */
export async function send({ command, shown }: Draft, confirmed: boolean): Promise<Result> {
  const time = now();
  // A browser repeats a request by itself if a reused connection drops. This tells a repeat from a new command.
  const nonce = crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    return await call("send", { command, confirmed, nonce }, patienceSeconds);
  } catch (error) {
    // Any other failure may have come after the command was queued, or from a proxy.
    if (error instanceof Refusal && [401, 403].includes(error.status))
      return { outcome: "refused", result: error.message };
    const result = `${reasonOf(error)}. The command may have been written: look at the instrument before sending it again.`;
    lostReplies.push({ time, user: "this page", text: shown, outcome: "uncertain", result });
    return { outcome: "uncertain", result };
  }
}

/** What there is to say beyond the outcome. The ack's SUCCESS would claim more than is known. */
export function remark({ outcome, result }: Result): string {
  return outcome === "written" ? "" : result;
}
