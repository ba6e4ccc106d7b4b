// Turns what is typed in a field into JSON of the field's own type, and a default into what would be typed.

import { hexDigits, isSpecial, valueText } from "../format";
import { stringifyExactly } from "../gateway/json";
import type { FormField, Value } from "../gateway/types";

/** How the text of a field for bytes is to be read. It is never guessed from the text. */
export type Notation = "hex" | "text";

export interface Entry {
  text: string;
  notation: Notation;
}

/** Its message follows the field's name. */
export class Mistake extends Error {}

/** A text box would drop a line end, and hide any other control code. */
function isTypable(value: Value): boolean {
  return typeof value === "string" && !/\p{Cc}/u.test(value);
}

function hexOf(value: Value): string {
  const bytes = isSpecial(value) && Array.isArray(value.raw) ? value.raw : new TextEncoder().encode(valueText(value));
  return [...bytes].map(hexDigits).join(" ");
}

export function hasNotations({ is_array, states, kind, data_type }: FormField): boolean {
  return !is_array && states.length === 0 && (kind === "bytes" || (kind === "text" && data_type === "STRING"));
}

export function initialEntry(field: FormField): Entry {
  const value = field.default;
  if (hasNotations(field)) {
    const isText = value === null || value === "" ? field.kind === "text" : isTypable(value);
    return { text: value === null ? "" : isText ? valueText(value) : hexOf(value), notation: isText ? "text" : "hex" };
  }
  const isJson = field.kind === "json" && !field.states.some(({ name }) => name === value);
  return { text: value === null ? "" : isJson ? stringifyExactly(value) : valueText(value), notation: "text" };
}

function bytesJson(text: string): string {
  const groups = text.split(/[\s,]+/).filter(Boolean);
  const bytes = groups.flatMap((group) => {
    const digits = /^(?:0x)?((?:[\da-f]{2})+)$/i.exec(group)?.[1];
    if (digits === undefined) throw new Mistake("must be pairs of hexadecimal digits, such as DE AD 01");
    return digits.match(/../g)?.map((pair) => parseInt(pair, 16)) ?? [];
  });
  return JSON.stringify({ json_class: "String", raw: bytes });
}

function numberJson({ kind, data_type }: FormField, text: string): string {
  const whole = /^([+-]?)(\d+|0x[\da-f]+)$/i.exec(text);
  if (whole) {
    const number = BigInt(whole[2] ?? "") * (whole[1] === "-" ? -1n : 1n);
    const bits = data_type === "FLOAT" ? 53n : 64n;
    if (number < 2n ** bits && number >= -(2n ** (bits - 1n))) return String(number);
    text = String(number);
  } else if (/^(NaN|-?Infinity)$/.test(text)) {
    return JSON.stringify({ json_class: "Float", raw: text });
  } else if (!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text)) {
    const hint = text.includes(",") ? ": use a point for a fraction, and no commas" : "";
    throw new Mistake(`is not a number${kind === "integer" && hint ? ": use no commas" : hint}`);
  }
  if (!Number.isFinite(Number(text))) throw new Mistake("is too large a number");
  return Number(text).toExponential();
}

function checkedJson(text: string, expected: string): string {
  try {
    JSON.parse(text);
    return text;
  } catch {
    throw new Mistake(`must be ${expected}`);
  }
}

function elementJson(field: FormField, text: string): string {
  if (field.states.some(({ name }) => name === text)) return JSON.stringify(text);
  if (field.kind === "text") return JSON.stringify(text);
  if (field.kind === "bytes") return bytesJson(text);
  if (field.kind === "integer" || field.kind === "number") return numberJson(field, text.trim());
  return checkedJson(text, field.kind === "boolean" ? "true or false" : "JSON, with any text in double quotes");
}

function listJson(field: FormField, text: string): string {
  const inner = /^\[(.*)\]$/s.exec(text.trim())?.[1] ?? text;
  if (field.kind === "text" || field.kind === "json") return checkedJson(`[${inner}]`, 'a list such as ["a", "b"]');
  if (/\d,\d/.test(inner) && /,\s/.test(inner)) {
    throw new Mistake("could be read in two ways: use a point for a fraction, and a space after every comma");
  }
  const elements = inner.trim() === "" ? [] : inner.split(",").map((element) => element.trim());
  const unquoted = (element: string) => (field.states.length > 0 ? element.replace(/^"(.*)"$/, "$1") : element);
  return `[${elements.map((element) => elementJson(field, unquoted(element))).join(",")}]`;
}

/** Throws Mistake. */
export function jsonOf(field: FormField, { text, notation }: Entry): string {
  const initial = initialEntry(field);
  if (field.default !== null && text === initial.text && notation === initial.notation)
    return stringifyExactly(field.default);
  const mayBeEmpty =
    field.default !== null && !field.is_array && field.takes_other_values && ["text", "bytes"].includes(field.kind);
  if (text.trim() === "" && !mayBeEmpty) throw new Mistake("needs a value");
  if (hasNotations(field)) return notation === "hex" ? bytesJson(text) : JSON.stringify(text);
  return field.is_array ? listJson(field, text) : elementJson(field, text);
}
