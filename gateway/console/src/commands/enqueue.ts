import { h } from "../dom";
import { reasonOf } from "../format";
import { call, newNonce, Refusal } from "../gateway/api";
import type { Consent, FilledForm, QueueTimes } from "../gateway/types";
import { ask, labelled } from "../widgets/dialog";

/** Like every time on the page, it is in UTC, whatever the browser's zone. */
function secondsIn(field: HTMLInputElement): number | undefined {
  return field.value ? field.valueAsNumber / 1000 : undefined;
}

/** Nothing if it is cancelled. */
export async function askForTimes(place: HTMLElement, text: string): Promise<QueueTimes | undefined> {
  const notBefore = h("input", { type: "datetime-local", step: "1", name: "not_before" });
  const expires = h("input", { type: "datetime-local", step: "1", name: "expires" });
  const isWanted = await ask(
    place,
    "Add to the queue",
    "Add",
    h("p", { class: "mono" }, text),
    labelled("Not before (UTC, optional)", notBefore),
    labelled("Expires (UTC, optional)", expires),
  );
  return isWanted ? { not_before: secondsIn(notBefore), expires: secondsIn(expires) } : undefined;
}

/** Gives what to tell the operator. */
export async function enqueue(filled: FilledForm, consent: Consent, times: QueueTimes): Promise<string> {
  try {
    const { id, released } = await call("queue", { ...filled, ...consent, ...times, nonce: newNonce() });
    return `Queued as entry ${id}. The queue is ${released ? "released, so it will be sent" : "held"}.`;
  } catch (error) {
    return error instanceof Refusal ? error.message : `${reasonOf(error)}. Look at the queue before adding it again.`;
  }
}
