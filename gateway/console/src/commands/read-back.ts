import { h } from "../dom";
import { counted } from "../format";
import type { Form, Preview, ReadBack } from "../gateway/types";
import { bytesOf, hexDump } from "../widgets/hex";

function row(form: Form, { name, text, raw, length, notice, set_by }: ReadBack): HTMLElement {
  const units = form.fields.find((field) => field.name === name)?.units;
  const asides = [
    length !== null && counted(length, "value"),
    raw && `raw ${raw}`,
    set_by === "link" && "set by the link",
  ];
  const aside = asides.filter(Boolean).join(", ");
  return h(
    "div",
    { "data-name": name, class: set_by === "form" ? "" : "muted" },
    h("dt", {}, name),
    h(
      "dd",
      {},
      h("span", { class: "sent" }, text),
      units && !text.startsWith("'") && ` ${units}`,
      aside && h("span", { class: "muted" }, ` (${aside})`),
      notice && h("p", { class: "warn" }, notice),
    ),
  );
}

/** The values that the finished bytes hold: those of the form's fields, and then the rest. */
export function readBackValues(form: Form, { values }: Preview): HTMLElement {
  const inOrder = [...values].sort((a, b) => Number(b.set_by === "form") - Number(a.set_by === "form"));
  return h("dl", { class: "read-back", tabindex: "0" }, ...inOrder.map((value) => row(form, value)));
}

export function frameBytes({ frame_hex, frame_size, frame_known, cop1, masked }: Preview): HTMLElement[] {
  const shown = bytesOf(frame_hex).length;
  const place = cop1
    ? "on the wire, if it goes in sequence as frame 0"
    : frame_known
      ? "on the wire"
      : "for the link's own code to frame";
  const extent = `${counted(frame_size, "byte")} ${place}${shown < frame_size ? `, of which the first ${shown} are shown` : ""}`;
  return [
    h("h3", {}, extent, masked && h("span", { class: "warn" }, " · secret values are masked here, not on the wire")),
    h("pre", { class: "hex", tabindex: "0" }, hexDump(frame_hex)),
  ];
}
