export type Section = "overview" | "packets" | "commands" | "unknown" | "alarms" | "queues" | "plots";

export const sections: [Section, string][] = [
  ["overview", "Overview"],
  ["packets", "Packets"],
  ["commands", "Commands"],
  ["unknown", "Unknown packets"],
  ["alarms", "Alarms"],
  ["queues", "Queues"],
  ["plots", "Plots"],
];

/** The address holds the whole view: `#/SECTION/TARGET/PACKET/ITEM?OPTIONS`. */
export interface Route {
  section: Section;
  target: string;
  packet: string;
  item: string;
  options: URLSearchParams;
}

/** Where each view was left. */
const remembered = new Map<Section, Route>();

export function linkTo(section: Section, ...names: string[]): string {
  return `#/${[section, ...names].map(encodeURIComponent).join("/")}`;
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** Changes only ASCII letters, as the gateway does. */
function upper(name: string): string {
  return name.replace(/[a-z]/g, (letter) => letter.toUpperCase());
}

function parse(hash: string): Route {
  const [path = "", ...query] = hash.split("?");
  const [, first, target = "", packet = "", item = ""] = path.split("/").map(decode).map(upper);
  const section = sections.find(([section]) => upper(section) === first)?.[0] ?? "overview";
  return { section, target, packet, item, options: new URLSearchParams(query.join("?")) };
}

function addressOf({ section, target, packet, item, options }: Route): string {
  const query = options.toString();
  return linkTo(section, ...[target, packet, item].filter(Boolean)) + (query && `?${query}`);
}

export function currentRoute(): Route {
  const route = parse(location.hash);
  if (route.section !== "overview") remembered.set(route.section, route);
  return route;
}

/** Changes the address without adding to the browser's history. An empty value is the default. */
export function setOption(name: string, value: string): void {
  const route = currentRoute();
  if (value) route.options.set(name, value);
  else route.options.delete(name);
  history.replaceState(null, "", addressOf(route));
}

/** Changes the whole address, and tells no view. If it `isStep`, Back undoes it. */
export function setAddress(address: string, isStep: boolean): void {
  if (isStep && address !== location.hash) history.pushState(null, "", address);
  else history.replaceState(null, "", address);
  currentRoute();
}

/** Follows a link of the page. It keeps the options of its view, and a link to a bare view goes to where that was left. */
export function follow(href: string): void {
  const wanted = parse(href);
  const last = remembered.get(wanted.section);
  if (last && wanted.target) {
    wanted.options = new URLSearchParams(last.options);
    if (wanted.target !== last.target || wanted.packet !== last.packet) wanted.options.delete("filter");
    if (wanted.section !== currentRoute().section) wanted.options.delete("find");
  }
  const address = addressOf(last && !wanted.target ? last : wanted);
  if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}

export function handleLinkClick(event: MouseEvent): void {
  const href = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  if (!href || !href.startsWith("#/") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(href);
}
