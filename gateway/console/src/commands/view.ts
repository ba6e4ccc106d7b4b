import { h } from "../dom";
import { call } from "../gateway/api";
import type { Catalog } from "../gateway/types";
import type { View } from "../view";
import { Detail } from "../widgets/detail";
import { Picker } from "../widgets/picker";
import { CommandForm } from "./form";
import { CommandHistory } from "./history";

export function commands(catalog: Catalog): View {
  const picker = new Picker(catalog, "commands");
  const history = new CommandHistory();
  const detail: Detail = new Detail("Choose a command.", async (name) => {
    const form = await call("form", name);
    const events = { onSent: () => void history.refresh(), onOutdated: () => detail.reload() };
    return { version: form.form_id, make: (replacesOutdated) => new CommandForm(form, replacesOutdated, events) };
  });
  return {
    element: h(
      "div",
      { class: "split" },
      picker.element,
      h("div", { class: "stack" }, detail.element, history.element),
    ),
    navigate(route) {
      picker.navigate(route);
      detail.navigate(route);
      history.navigate(route);
    },
    update(status) {
      detail.update(status);
      history.update(status);
    },
    reload(reloaded) {
      picker.reload(reloaded);
      detail.reload();
    },
    close() {
      detail.close();
      history.close();
    },
  };
}
