import { h } from "../dom";
import type { Catalog } from "../gateway/types";
import { linkTo } from "../route";
import type { View } from "../view";
import { Detail } from "../widgets/detail";
import { Picker } from "../widgets/picker";
import { PacketView } from "./packet";

export function packets(catalog: Catalog): View {
  const picker = new Picker(catalog, "telemetry");
  const invitation = "Choose a packet to see its values, then an item to plot it.";
  const detail = new Detail("telemetry", invitation, (definition) => new PacketView(definition));
  return {
    element: h("div", { class: "split" }, picker.element, detail.element),
    navigate(route) {
      picker.select(linkTo("packets", route.target, route.packet));
      detail.navigate(route);
    },
    update: (status) => detail.update(status),
    close: () => detail.close(),
  };
}
