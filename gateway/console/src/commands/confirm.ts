import { button, h } from "../dom";

/** Only the button says yes. Cancel has the focus, so a second Enter sends nothing. */
export function confirmHazard(place: HTMLElement, command: string, hazard: string): Promise<boolean> {
  const dialog: HTMLDialogElement = h(
    "dialog",
    { role: "alertdialog", "aria-labelledby": "hazard-title", "aria-describedby": "hazard-reason" },
    h("h2", { id: "hazard-title", class: "mark warn" }, "Hazardous command"),
    h("pre", { class: "command-text" }, command),
    h("p", { id: "hazard-reason" }, hazard || "Its definition marks it as hazardous."),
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
