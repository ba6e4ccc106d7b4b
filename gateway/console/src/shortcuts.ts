import { follow, linkTo, sections } from "./route";

/** 1 to 7 choose a view, and / goes to its search. */
export function handleShortcut(event: KeyboardEvent): void {
  const isTyping = event.target instanceof Element && event.target.closest("input, select, dialog, .command");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const section = sections[Number(event.key) - 1]?.[0];
  const search = document.querySelector<HTMLInputElement>("input[type=search]");
  if (section) {
    follow(linkTo(section));
  } else if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
    search.select();
  }
}
