import { breakable, h, show } from "../dom";
import { valueText } from "../format";
import type { FormField, Value } from "../gateway/types";
import { hasNotations, initialEntry, jsonOf, Mistake, type Entry, type Notation } from "./typed-value";

const longestDefault = 40;

function typeOf({ data_type, bit_size, is_array, length }: FormField): string {
  const size =
    bit_size === null ? "" : ["BLOCK", "STRING"].includes(data_type) ? ` of ${bit_size / 8} bytes` : ` ${bit_size}`;
  return `${is_array ? `list of ${length === null ? "" : `${length} × `}` : ""}${data_type}${size}`;
}

/** The largest float, which MIN and MAX stand for, is no bound worth reading. */
function boundOf(bound: Value): Value {
  return typeof bound === "number" && Math.abs(bound) > 1e38 ? null : bound;
}

function rangeOf(field: FormField): string {
  const { takes_other_values, is_array } = field;
  const [minimum, maximum] = [boundOf(field.minimum), boundOf(field.maximum)];
  if (!takes_other_values || is_array || (minimum === null && maximum === null)) return "";
  if (minimum === null) return `${valueText(maximum)} or less`;
  return maximum === null ? `${valueText(minimum)} or more` : `${valueText(minimum)} to ${valueText(maximum)}`;
}

function factsOf(field: FormField, initial: string): string {
  const shown = initial.length > longestDefault ? `${initial.slice(0, longestDefault)}…` : initial;
  const fallback = field.default === null ? "required" : shown && !field.obfuscate && `default ${shown}`;
  return [fallback, rangeOf(field), typeOf(field)].filter(Boolean).join(" · ");
}

function optionsOf({ states, kind }: FormField): HTMLOptionElement[] {
  if (states.length === 0 && kind === "boolean") return ["false", "true"].map((flag) => new Option(flag, flag));
  return states.map(
    ({ name, value, hazardous }) => new Option(`${name} (${valueText(value)})${hazardous ? ", hazardous" : ""}`, name),
  );
}

function controlFor(
  field: FormField,
  initial: string,
  id: string,
): [HTMLInputElement | HTMLSelectElement, HTMLElement?] {
  const options = field.is_array ? [] : optionsOf(field);
  if (options.length > 0 && (!field.takes_other_values || field.kind === "boolean")) {
    if (!options.some(({ value }) => value === initial)) options.unshift(new Option(initial || "Choose…", initial));
    return [h("select", {}, ...options)];
  }
  const input = h("input", { type: field.obfuscate ? "password" : "text", autocomplete: "off", spellcheck: "false" });
  if (options.length === 0) return [input];
  input.setAttribute("list", `${id}-states`);
  return [input, h("datalist", { id: `${id}-states` }, ...options)];
}

/** A row of a command's form. */
export class Parameter {
  readonly element: HTMLElement;
  private readonly control: HTMLInputElement | HTMLSelectElement;
  private readonly notation?: HTMLSelectElement;
  private readonly remark = h("p", { role: "status" });
  private readonly initial: Entry;
  /** A secret was typed, and the page has been loaded again since. Its default must not go in its place. */
  private isForgotten = false;
  /** A value that was typed is kept even if it is the default, which may change. */
  isTouched = false;

  constructor(readonly field: FormField) {
    const id = `parameter-${field.name}`;
    this.initial = initialEntry(field);
    const [control, suggestions] = controlFor(field, this.initial.text, id);
    this.control = Object.assign(control, { id, name: field.name });
    if (hasNotations(field)) {
      const label = `How ${field.name} is written`;
      this.notation = h("select", { "aria-label": label }, new Option("Hex", "hex"), new Option("Text", "text"));
    }
    this.entry = this.initial;
    const description = h("div", { class: "remark", title: field.description }, field.description);
    const hint = h(
      "div",
      { id: `${id}-hint`, class: "hint" },
      this.remark,
      description,
      h("small", {}, factsOf(field, this.initial.text)),
    );
    control.setAttribute("aria-describedby", hint.id);
    control.addEventListener("input", () => (this.isForgotten = false));
    const label = h("label", { for: id, class: "mono" }, ...breakable(field.name));
    const units = field.units && h("span", {}, field.units);
    const entry = h("div", { class: "entry" }, control, suggestions, this.notation, units);
    this.element = h("div", { class: "parameter" }, label, entry, hint);
    for (const event of ["input", "change"]) entry.addEventListener(event, () => (this.isTouched = true));
  }

  get entry(): Entry | null {
    const notation = (this.notation?.value ?? this.initial.notation) as Notation;
    return this.isForgotten ? null : { text: this.control.value, notation };
  }

  set entry(entry: Entry | null) {
    // What was typed as hexadecimal must not become text because the definition has changed.
    this.isForgotten = entry === null || (!this.notation && entry.notation !== this.initial.notation);
    this.control.value = entry && !this.isForgotten ? entry.text : "";
    if (this.notation && entry) this.notation.value = entry.notation;
  }

  get isEdited(): boolean {
    const { entry } = this;
    return entry?.text !== this.initial.text || entry.notation !== this.initial.notation;
  }

  reset(): void {
    this.isTouched = false;
    this.entry = this.initial;
  }

  /** The value as JSON, or why there is none. */
  read(): string | Mistake {
    const { entry } = this;
    try {
      return entry ? jsonOf(this.field, entry) : new Mistake("was not kept: type it again");
    } catch (error) {
      if (error instanceof Mistake) return error;
      throw error;
    }
  }

  /** A required field shows no fault until it has been touched. */
  mark(fault: string | undefined, notice: string | undefined): void {
    const isFaulty = fault !== undefined && (this.isEdited || this.field.default !== null);
    this.control.setAttribute("aria-invalid", String(isFaulty));
    this.element.classList.toggle("edited", this.isEdited);
    show(this.remark, isFaulty ? fault : (notice ?? ""), isFaulty ? "bad" : "warn");
  }
}
