import { narrowed, roundedText, valueText } from "../format";
import type { Item, PacketQuality, Quality, Value, Values } from "../gateway/types";

/** A packet's current values, and how far they can be trusted. */
export interface Reading {
  values: Values;
  quality: PacketQuality;
}

export function qualityOf({ name }: Item, { quality }: Reading): Quality {
  return quality.items?.[name] ?? quality.packet;
}

export function limitsStateOf({ name }: Item, { values }: Reading): string | undefined {
  const state = values[`${name}__L`];
  return typeof state === "string" ? state : undefined;
}

export function rawOf({ data_type, bit_size }: Item, value: Value | undefined): Value | undefined {
  return data_type === "FLOAT" && bit_size === 32 ? narrowed(value) : value;
}

/** A conversion without an answer is null, and the raw value must not stand in for that. */
export function convertedOf(item: Item, { values }: Reading): Value | undefined {
  return `${item.name}__C` in values ? values[`${item.name}__C`] : values[item.name];
}

function formattedText(value: Value): string {
  return Array.isArray(value) ? `[${value.map(formattedText).join(", ")}]` : valueText(value);
}

/** The value as an operator reads it: formatted, or else converted, or else raw. */
export function displayed(item: Item, reading: Reading): string {
  const { name, units, states } = item;
  const formatted = reading.values[`${name}__F`] ?? null;
  // Without a format, that is only the value with all its noise, and the units. But they may be an earlier definition's.
  const hasOtherUnits = typeof formatted === "string" && !formatted.endsWith(` ${units ?? ""}`) && !states;
  const isWanted = item.format_string !== undefined || hasOtherUnits || qualityOf(item, reading) === "overridden";
  if (formatted !== null && isWanted) return formattedText(formatted);
  const value = convertedOf(item, reading) ?? null;
  const text = `${name}__C` in reading.values ? roundedText(value) : valueText(rawOf(item, value));
  const isState = typeof value === "string" && states !== undefined && Object.hasOwn(states, value);
  return units && formatted !== null && !isState ? `${text} ${units}` : text;
}
