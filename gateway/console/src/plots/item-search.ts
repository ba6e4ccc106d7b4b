import { h } from "../dom";
import type { Catalog } from "../gateway/types";
import { linkTo } from "../route";
import { distanceOf, steerWithKeys, wordsIn } from "../widgets/search";

const mostMatches = 30;

/** Finds an item of any packet. Each match is a link that adds it to the plots. */
export class ItemSearch {
  readonly box = h("input", {
    type: "search",
    placeholder: "Add an item",
    "aria-label": "Add an item",
    spellcheck: "false",
  });
  private readonly matches = h("div", { class: "matches mono" });
  readonly element = h("div", { class: "item-search" }, this.box, this.matches);

  constructor(public catalog: Catalog) {
    this.box.addEventListener("input", () => this.list());
    this.element.addEventListener("keydown", (event) => {
      if (event.key !== "Escape") return;
      this.clear();
      this.box.blur();
    });
    steerWithKeys(this.box, this.matches);
  }

  clear(): void {
    this.box.value = "";
    this.list();
  }

  private list(): void {
    // `TEMPS[2]` finds the array, and adds that element.
    const element = /\[\d+\]$/.exec(this.box.value.trim())?.[0] ?? "";
    const words = wordsIn(this.box).map((word) => (element ? word.replace(element, "") : word));
    const found: { names: [string, string, string]; distance: number }[] = [];
    for (const target of words.length > 0 ? this.catalog.targets : []) {
      for (const { name, items, item_descriptions } of target.telemetry) {
        const inPacket = words.map((word) => distanceOf(word, `${target.name} ${name}`, "") + 0.5);
        items.forEach((item, index) => {
          const distances = words.map((word, at) =>
            Math.min(distanceOf(word, item, item_descriptions[index] ?? ""), inPacket[at] ?? Infinity),
          );
          const distance = distances.reduce((sum, next) => sum + next);
          const chosen = item.endsWith(element) ? item : item + element;
          if (distance < Infinity) found.push({ names: [target.name, name, chosen], distance });
        });
      }
    }
    const best = found.sort((one, other) => one.distance - other.distance).slice(0, mostMatches);
    this.matches.replaceChildren(
      ...best.map(({ names }) => h("a", { href: linkTo("plots", ...names) }, names.join(" "))),
      ...(words.length > 0 && best.length === 0 ? [h("span", { class: "muted" }, "No item matches")] : []),
    );
  }
}
