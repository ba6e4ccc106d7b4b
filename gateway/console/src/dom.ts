export type Child = Node | string | false | undefined;

/** Makes an element. Strings become text, never markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/** Touches only what differs, so that a selection survives and screen readers do not repeat themselves. */
export function show(element: HTMLElement, text: string, className = element.className): void {
  if (element.textContent !== text) element.textContent = text;
  if (element.className !== className) element.className = className;
}

/** A name that is too long for its column then breaks between its words. */
export function breakable(name: string): Child[] {
  return name.split(/(?<=[_.])/).flatMap((word) => [word, h("wbr")]);
}

export function button(label: string, action: (event: MouseEvent) => void, attributes: Record<string, string> = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/** A title and its description. A long description is cut to a line until it is clicked, so it never fills the panel. */
export function heading(title: string, description: string): HTMLElement[] {
  const text = h("span", { class: "description", title: description }, description);
  text.addEventListener("click", () => text.classList.toggle("whole"));
  return [h("h2", { class: "mono" }, title), text];
}

export function panel(title: string, ...children: Child[]): HTMLElement {
  return h("section", { class: "panel", "aria-label": title }, h("header", {}, h("h2", {}, title)), ...children);
}

export function note(text: string): HTMLElement {
  return h("p", { class: "note" }, text);
}
