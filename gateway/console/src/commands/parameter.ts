import { h } from "../dom";
import { isSpecial, valueText } from "../format";
import type { Item } from "../gateway/types";

/** Whether the operator has anything to decide. */
export function isOpen(item: Item): boolean {
  if (item.required) return true;
  if (item.hidden || item.fixed || item.id_value !== undefined) return false;
  if (item.data_type === "DERIVED") return item.write_conversion !== undefined;
  const hasOneValue = [item.minimum, item.maximum].every((bound) => bound === item.default);
  return !hasOneValue || item.default === undefined;
}

function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, "\\$&")}'`;
}

function typeOf({ data_type, bit_size, array_size }: Item): string {
  return `${data_type}${bit_size > 0 ? ` ${bit_size}` : ""}${array_size === undefined ? "" : " array"}`;
}

function rangeOf({ minimum, maximum, states }: Item): string {
  if (states || (minimum ?? null) === null || (maximum ?? null) === null) return "";
  return `${valueText(minimum)} to ${valueText(maximum)}`;
}

function defaultOf(item: Item): string {
  if (item.default === undefined) return "";
  const text = valueText(item.default);
  return Object.entries(item.states ?? {}).find(([, { value }]) => valueText(value) === text)?.[0] ?? text;
}

function stateChoice({ states = {}, required }: Item, initial: string): HTMLSelectElement {
  const options = Object.entries(states).map(
    ([name, { value, hazardous }]) =>
      new Option(`${name} (${valueText(value)})${hazardous === undefined ? "" : ", hazardous"}`, name),
  );
  if (!Object.hasOwn(states, initial)) options.unshift(new Option(required ? "Choose…" : initial, initial));
  return h("select", {}, ...options);
}

/** A row of a command's form. */
export class Parameter {
  readonly element: HTMLElement;
  private readonly control: HTMLInputElement | HTMLSelectElement;
  /** A required value starts empty, so that it is always the operator's choice. */
  private readonly initial: string;

  constructor(readonly item: Item) {
    const id = `parameter-${item.name}`;
    this.initial = item.required ? "" : defaultOf(item);
    this.control =
      item.states && item.array_size === undefined
        ? stateChoice(item, this.initial)
        : h("input", { type: item.obfuscate ? "password" : "text", autocomplete: "off", spellcheck: "false" });
    Object.assign(this.control, { id, name: item.name, value: this.initial, required: item.required });
    const fallback = this.initial && !item.obfuscate && `default ${this.initial}`;
    const facts = [item.required ? "required" : fallback, rangeOf(item), typeOf(item)].filter(Boolean).join(" · ");
    const hint = h("div", { id: `${id}-hint` }, item.description ?? "", h("small", {}, facts));
    this.control.setAttribute("aria-describedby", hint.id);
    const label = h("label", { for: id, class: "mono" }, item.name);
    this.element = h("div", { class: "parameter" }, label, this.control, h("span", {}, item.units), hint);
  }

  get isMissing(): boolean {
    return this.entered === "" && (this.item.required === true || (this.initial !== "" && !this.isText));
  }

  /** The value as a command spells it, or nothing if it is left to its default. */
  get argument(): string | undefined {
    const text = this.entered;
    if (text === this.initial) return undefined;
    if (this.control instanceof HTMLSelectElement || this.isText) return quoted(text);
    if (/^\[.*\]$|^\{.*\}$/.test(text) && (this.item.data_type !== "BLOCK" || this.item.array_size !== undefined)) {
      return text;
    }
    if (/^0x[\da-f\s]+$/i.test(text) && this.item.data_type === "BLOCK") return text.replace(/\s/g, "");
    // Quoted, a stray comma cannot start another parameter.
    return /^[\w.+-]+$/.test(text) ? text : quoted(text);
  }

  private get isText(): boolean {
    const { data_type, array_size } = this.item;
    return data_type === "STRING" && array_size === undefined && !isSpecial(this.item.default);
  }

  private get entered(): string {
    return this.isText || this.control instanceof HTMLSelectElement ? this.control.value : this.control.value.trim();
  }
}
