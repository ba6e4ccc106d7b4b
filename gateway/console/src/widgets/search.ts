import { h } from "../dom";
import { setOption } from "../route";

/** What is typed goes into the address, as `option`. */
export function searchBox(label: string, option: string, onChange: () => void): HTMLInputElement {
  const box = h("input", { type: "search", placeholder: label, "aria-label": label, spellcheck: "false" });
  box.addEventListener("input", () => {
    setOption(option, box.value);
    onChange();
  });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    box.blur();
  });
  return box;
}

export function wordsIn(box: HTMLInputElement): string[] {
  return box.value.toUpperCase().split(/\s+/).filter(Boolean);
}

export function hasAll(text: string, words: string[]): boolean {
  const upper = text.toUpperCase();
  return words.every((word) => upper.includes(word));
}

/** How far a word is from naming something: 0 for its very name, and Infinity if it is nowhere. */
export function distanceOf(word: string, name: string, description: string): number {
  if (!name.includes(word)) return description.toUpperCase().includes(word) ? 5 : Infinity;
  const parts = name.split(/[^A-Z0-9]+/);
  return name === word ? 0 : parts.includes(word) ? 1 : parts.some((part) => part.startsWith(word)) ? 2 : 3;
}

/** Marks the link to `href`, and makes it the list's only stop for Tab. */
export function markCurrent(list: HTMLElement, href: string): void {
  const links = [...list.querySelectorAll("a")];
  const current = links.find((link) => link.getAttribute("href") === href);
  for (const link of links) {
    link.setAttribute("aria-current", String(link === current));
    link.tabIndex = link === (current ?? links[0]) ? 0 : -1;
  }
}

/** The arrow keys go from the box through the list's links, and Enter in the box follows the first. */
export function steerWithKeys(box: HTMLInputElement, list: HTMLElement): void {
  box.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    const first = list.querySelector("a");
    first?.focus();
    if (event.key === "Enter") first?.click();
  });
  list.addEventListener("keydown", (event) => {
    const links = [...list.querySelectorAll("a")];
    const at = links.findIndex((link) => link === event.target);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: links.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    (to < 0 ? box : links[to])?.focus();
  });
}
