import { h, show } from "../dom";
import type { Preview } from "../gateway/types";

interface Line {
  element: HTMLElement;
  words: HTMLElement;
  box: HTMLInputElement;
}

/** The preconditions that do not hold just now, each with a box that waives it for one sending. */
export class Waivers {
  readonly element = h("div", { class: "waivers" });
  private lines = new Map<string, Line>();

  constructor(private readonly onChange: () => void) {}

  get chosen(): string[] {
    return [...this.lines].filter(([, { box }]) => box.checked).map(([text]) => text);
  }

  get areAllChosen(): boolean {
    return this.chosen.length === this.lines.size;
  }

  clear(): void {
    for (const { box } of this.lines.values()) box.checked = false;
  }

  show(unmet: Preview["unmet"]): void {
    const earlier = this.lines;
    this.lines = new Map(unmet.map(({ text }) => [text, earlier.get(text) ?? this.newLine()]));
    for (const [text, { element }] of earlier) if (!this.lines.has(text)) element.remove();
    for (const { text, why, can_be_waived } of unmet) {
      const line = this.lines.get(text);
      if (!line) continue;
      show(line.words, `Only if ${text}, but ${why}.`);
      line.box.disabled = !can_be_waived;
    }
  }

  private newLine(): Line {
    const box = h("input", { type: "checkbox" });
    const words = h("span", { class: "bad" });
    box.addEventListener("change", this.onChange);
    const element = this.element.appendChild(h("p", {}, words, " ", h("label", {}, box, "Waive")));
    return { element, words, box };
  }
}
