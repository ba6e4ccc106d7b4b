import { button, h, type Child } from "../dom";

/** Shows a dialog until it is closed. True if that was with the value `yes`. */
export function decide(place: HTMLElement, dialog: HTMLDialogElement): Promise<boolean> {
  place.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/** The first field has the focus, and Enter there says yes. With no field, Cancel has it. */
export function ask(place: HTMLElement, title: string, action: string, ...content: Child[]): Promise<boolean> {
  const cancel = button("Cancel", () => dialog.close());
  const agree = h("button", { class: "primary", value: "yes" }, action);
  const form = h("form", { method: "dialog" }, h("h2", {}, title), ...content, h("footer", {}, cancel, agree));
  const dialog: HTMLDialogElement = h("dialog", { "aria-label": title, class: "question" }, form);
  return decide(place, dialog);
}

export function labelled(text: string, field: HTMLElement): HTMLElement {
  return h("label", {}, h("span", { class: "muted" }, text), field);
}
