import { button, h } from "../dom";
import { fullName } from "../format";
import type { Form, Preview } from "../gateway/types";
import { decide } from "../widgets/dialog";
import { readBackValues } from "./read-back";

/** Only the button says yes. Cancel has the focus, so a second Enter sends nothing. */
export function confirmHazard(place: HTMLElement, form: Form, preview: Preview, verb = "Send"): Promise<boolean> {
  const dialog: HTMLDialogElement = h(
    "dialog",
    { role: "alertdialog", "aria-labelledby": "hazard-title", "aria-describedby": "hazard-reason" },
    h("h2", { id: "hazard-title", class: "mark warn" }, "Hazardous command"),
    h("p", { id: "hazard-reason" }, preview.hazard ?? ""),
    h("h3", { class: "mono" }, fullName(form)),
    readBackValues(form, preview),
    h(
      "footer",
      {},
      button("Cancel", () => dialog.close(), { autofocus: "" }),
      button(`${verb} hazardous command`, () => dialog.close("yes"), { class: "danger" }),
    ),
  );
  return decide(place, dialog);
}
