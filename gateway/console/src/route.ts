export type Section = "overview" | "packets" | "commands" | "unknown";

export const sections: [Section, string][] = [
  ["overview", "Overview"],
  ["packets", "Packets"],
  ["commands", "Commands"],
  ["unknown", "Unknown packets"],
];

export interface Route {
  section: Section;
  target: string;
  packet: string;
  item: string;
}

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

export function currentRoute(): Route {
  const [, first, target = "", packet = "", item = ""] = location.hash.split("/").map(decode);
  return { section: sections.find(([section]) => section === first)?.[0] ?? "overview", target, packet, item };
}
