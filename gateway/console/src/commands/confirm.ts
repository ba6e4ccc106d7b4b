import { button, h } from "../dom";
import { fullName } from "../format";
import type { Form, Preview } from "../gateway/types";
import { readBackValues } from "./read-back";

/** Only the button says yes. Cancel has the focus, so a second Enter sends nothing. */
export function confirmHazard(place: HTMLElement, form: Form, preview: Preview): Promise<boolean> {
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
      button("Send hazardous command", () => dialog.close("send"), { class: "danger" }),
    ),
  );
  place.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "send");
    });
  });
}
