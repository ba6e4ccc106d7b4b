import type { Quality, Result } from "../gateway/types";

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

export function outcomeMark(outcome: Result["outcome"]): Mark {
  if (outcome === "unanswered") return mark("warn", "written, no reply");
  return mark(outcome === "written" ? "good" : outcome === "refused" ? "bad" : "warn", outcome);
}
