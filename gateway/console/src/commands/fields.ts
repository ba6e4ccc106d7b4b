import { h, note } from "../dom";
import { fullName } from "../format";
import { Verbatim } from "../gateway/json";
import type { FilledForm, Form, Preview } from "../gateway/types";
import { loadDraft, saveDraft } from "./drafts";
import { Parameter } from "./parameter";

/** What the fields hold at one moment. */
export interface Contents {
  filled: FilledForm;
  /** By field. These are left out of `filled`. */
  mistakes: Record<string, string>;
  /** The same only for the same contents. */
  key: string;
}

/** The fields of a command's form. They keep what is typed in them, from one visit to the next. */
export class Fields {
  readonly element: HTMLElement;
  /** Whether what they start with was typed for another definition. */
  readonly hasOutdatedDraft: boolean;
  /** The fields that were typed in, and that the definition no longer has. */
  readonly gone: string[];
  private readonly parameters: Parameter[];
  private readonly name: string;

  constructor(
    private readonly form: Form,
    private readonly onEdit: () => void,
  ) {
    this.name = fullName(form);
    this.parameters = form.fields.map((field) => new Parameter(field));
    const draft = loadDraft(this.name);
    const typed = new Map(draft?.entries);
    this.hasOutdatedDraft = typed.size > 0 && draft?.formId !== form.form_id;
    for (const parameter of this.parameters) {
      const entry = typed.get(parameter.field.name);
      if (entry !== undefined) Object.assign(parameter, { entry, isTouched: true });
      typed.delete(parameter.field.name);
    }
    this.gone = [...typed.keys()];
    const rows = this.parameters.map((parameter) => parameter.element);
    this.element = h("div", { class: "scroll parameters" }, ...rows, rows.length === 0 && note("Nothing to fill in."));
    this.element.addEventListener("input", () => this.edited());
    this.element.addEventListener("change", () => this.edited());
  }

  get isEdited(): boolean {
    return this.parameters.some((parameter) => parameter.isEdited);
  }

  isBlank(name: string): boolean {
    return this.parameters.some(({ field, entry }) => field.name === name && entry?.text === "");
  }

  reset(): void {
    for (const parameter of this.parameters) parameter.reset();
    this.edited();
  }

  read(): Contents {
    const { target_name, packet_name, form_id } = this.form;
    const read = this.parameters.map((parameter) => [parameter.field.name, parameter.read()] as const);
    const values = read.flatMap(([name, json]) =>
      typeof json === "string" ? [[name, new Verbatim(json)] as const] : [],
    );
    const mistakes = read.flatMap(([name, json]) =>
      typeof json === "string" ? [] : [[name, `${name} ${json.message}`] as const],
    );
    return {
      filled: { target_name, packet_name, form_id, values: Object.fromEntries(values) },
      mistakes: Object.fromEntries(mistakes),
      key: JSON.stringify([values, mistakes]),
    };
  }

  mark(faults: Record<string, string>, preview: Preview | undefined): void {
    const notices = new Map(preview?.values.map(({ name, notice }) => [name, notice]));
    for (const parameter of this.parameters)
      parameter.mark(faults[parameter.field.name], notices.get(parameter.field.name));
  }

  private edited(): void {
    const edited = this.parameters.filter((parameter) => parameter.isTouched);
    const entries = new Map(edited.map(({ field, entry }) => [field.name, entry]));
    const secrets = this.form.fields.flatMap(({ name, obfuscate }) => (obfuscate ? name : []));
    saveDraft(this.name, { formId: this.form.form_id, entries }, secrets);
    this.onEdit();
  }
}
