import type { Quality, Result, Severity } from "../gateway/types";

/** Each tone has its own shape and each mark its own words, so none relies on colour. */
export type Tone = "good" | "info" | "warn" | "bad" | "stale";

export interface Mark {
  text: string;
  className: string;
}

export function mark(tone: Tone, text: string): Mark {
  return { text, className: `mark ${tone}` };
}

export const noMark: Mark = { text: "", className: "" };

const limitTones: Record<string, Tone> = { GREEN: "good", BLUE: "info", YELLOW: "warn", RED: "bad" };

export function limitTone(state: string): Tone {
  return limitTones[state.split("_")[0] ?? ""] ?? "stale";
}

export function limitMark(state: string): Mark {
  return mark(limitTone(state), state.replace("_", " "));
}

/** A limits state has its colour only while its value is the present one. */
export function stateMark(quality: Quality, state: string | undefined): Mark {
  if (quality === "never_received") return mark("stale", "NO DATA");
  if (quality === "unreadable") return mark("warn", "UNREADABLE");
  if (quality === "stale") return mark("stale", state ? `STALE, was ${limitMark(state).text}` : "STALE");
  return state ? limitMark(state) : noMark;
}

const outcomeTones: Record<Result["outcome"], Tone> = {
  written: "good",
  refused: "bad",
  uncertain: "warn",
  unanswered: "warn",
  acknowledged: "good",
  accepted: "good",
  completed: "good",
  failed: "bad",
  timed_out: "bad",
  no_failure: "info",
  unknown: "warn",
};

const outcomeWords: Partial<Record<Result["outcome"], string>> = {
  unanswered: "written, no reply",
  acknowledged: "acknowledged on board",
};

/** Nothing is green while its verifiers have more to say. */
export function outcomeMark({ outcome, verifying }: Result): Mark {
  const text = outcomeWords[outcome] ?? outcome.replace("_", " ");
  const tone = outcomeTones[outcome];
  return verifying ? mark(tone === "good" ? "info" : tone, `${text}, verifying`) : mark(tone, text);
}

export function severityTone(severity: Severity): Tone {
  return severity === "" ? "good" : severity === "CRITICAL" || severity === "SEVERE" ? "bad" : "warn";
}
