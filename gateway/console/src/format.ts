import type { PacketName, Special, Value } from "./gateway/types";

export function isSpecial(value: Value | undefined): value is Special {
  return typeof value === "object" && value !== null && "json_class" in value && "raw" in value;
}

export function fullName({ target_name, packet_name }: PacketName): string {
  return `${target_name} ${packet_name}`;
}

export function hexDigits(byte: number): string {
  return byte.toString(16).padStart(2, "0").toUpperCase();
}

export function valueText(value: Value | undefined): string {
  if (value === undefined || value === null) return "—";
  if (typeof value !== "object") return String(value);
  if (Array.isArray(value)) return `[${value.map(elementText).join(", ")}]`;
  if (isSpecial(value)) {
    if (typeof value.raw === "string") return value.raw;
    return `0x${value.raw.map(hexDigits).join("")}`;
  }
  const members = Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}: ${elementText(member)}`);
  return `{${members.join(", ")}}`;
}

function elementText(value: Value): string {
  return typeof value === "string" || value === null ? JSON.stringify(value) : valueText(value);
}

/** Drops the noise in a conversion's last digits, as in 19.930000000000007. Integers stay exact. */
export function roundedText(value: Value | undefined): string {
  if (Array.isArray(value)) return `[${value.map(roundedText).join(", ")}]`;
  return valueText(typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(15)) : value);
}

/** Drops the digits that widening adds to a 32-bit float, as in 810.2903442382812. */
export function narrowed(value: Value | undefined): Value | undefined {
  if (Array.isArray(value)) return value.map((element) => narrowed(element) ?? null);
  for (let digits = 1; typeof value === "number" && digits <= 9; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === value) return shorter;
  }
  return value;
}

export function counted(number: number, one: string, many = `${one}s`): string {
  return `${count(number)} ${number === 1 ? one : many}`;
}

export function count(number: number | bigint): string {
  return number.toLocaleString("en-US");
}

export function rate(number: number): string {
  if (number > 0 && number < 0.095) return number.toPrecision(1);
  return number < 1000 ? number.toFixed(1) : count(Math.round(number));
}

export function size(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e3).toFixed(1)} kB`;
}

export function duration(seconds: number): string {
  const whole = Math.max(0, Math.floor(seconds));
  if (whole < 120) return `${whole} s`;
  if (whole < 7200) return `${Math.floor(whole / 60)} min`;
  return whole < 172800 ? `${Math.floor(whole / 3600)} h` : `${Math.floor(whole / 86400)} days`;
}

export function dateAndTime(seconds: number): string {
  return new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
}

export function exactTime(seconds: number): string {
  return new Date(Math.round(seconds * 1000)).toISOString().slice(0, 23).replace("T", " ");
}

export function timeOfDay(seconds: number): string {
  return dateAndTime(seconds).slice(11);
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
