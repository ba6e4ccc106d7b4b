import type { Entry } from "./typed-value";

/** What has been typed in one command's form. */
export interface Draft {
  formId: string;
  /** Null is a secret that was typed, and has since been forgotten. */
  entries: Map<string, Entry | null>;
}

/** Secrets are kept only here, so they outlast a new log-in but not the page. */
const inMemory = new Map<string, Draft>();

export function loadDraft(command: string): Draft | undefined {
  const stored = sessionStorage.getItem(`draft ${command}`);
  if (inMemory.has(command) || stored === null) return inMemory.get(command);
  const [formId, entries] = JSON.parse(stored) as [string, [string, Entry | null][]];
  return { formId, entries: new Map(entries) };
}

export function saveDraft(command: string, draft: Draft, secrets: string[]): void {
  inMemory.set(command, draft);
  const store = (keeps: (name: string) => boolean) => {
    const entries = [...draft.entries].map(([name, entry]) => [name, keeps(name) ? entry : null]);
    sessionStorage.setItem(`draft ${command}`, JSON.stringify([draft.formId, entries]));
  };
  try {
    store((name) => !secrets.includes(name));
  } catch {
    // It is too long to store, and an earlier draft must not come back in its place.
    store(() => false);
  }
}
