import { h } from "../dom";
import type { Catalog } from "../gateway/types";
import { linkTo } from "../route";
import type { View } from "../view";
import { Detail } from "../widgets/detail";
import { Picker } from "../widgets/picker";
import { CommandForm } from "./form";
import { CommandHistory } from "./history";

export function commands(catalog: Catalog): View {
  const picker = new Picker(catalog, "commands");
  const history = new CommandHistory();
  const refresh = () => void history.refresh();
  const detail = new Detail("command", "Choose a command.", (definition) => new CommandForm(definition, refresh));
  return {
    element: h(
      "div",
      { class: "split" },
      picker.element,
      h("div", { class: "stack" }, detail.element, history.element),
    ),
    navigate(route) {
      picker.select(linkTo("commands", route.target, route.packet));
      detail.navigate(route);
    },
    update(status) {
      detail.update(status);
      if (status) refresh();
    },
    close: () => detail.close(),
  };
}
