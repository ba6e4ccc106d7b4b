import { h } from "../dom";
import { call } from "../gateway/api";
import { stringifyExactly } from "../gateway/json";
import type { Catalog } from "../gateway/types";
import type { View } from "../view";
import { Detail } from "../widgets/detail";
import { Picker } from "../widgets/picker";
import { PacketView } from "./packet";

export function packets(catalog: Catalog): View {
  const picker = new Picker(catalog, "telemetry");
  const detail = new Detail("Choose a packet to see its values, then an item to plot it.", async (name) => {
    const definition = await call("definition", name);
    return { version: stringifyExactly(definition), make: () => new PacketView(definition) };
  });
  return {
    element: h("div", { class: "split" }, picker.element, detail.element),
    navigate(route) {
      picker.navigate(route);
      detail.navigate(route);
    },
    update(status) {
      picker.update(status);
      detail.update(status);
    },
    reload(reloaded) {
      picker.reload(reloaded);
      detail.reload();
    },
    close: () => detail.close(),
  };
}
