import { h } from "../dom";
import type { View } from "../view";
import { EventList } from "./events";
import { AlarmList } from "./list";

export function alarms(): View {
  const parts = [new AlarmList(), new EventList()];
  const element = h("div", { class: "watch" }, ...parts.map((part) => part.element));
  return {
    element,
    update(status) {
      for (const part of parts) part.update(status);
    },
    close: () => element.querySelector("dialog")?.close(),
  };
}
