import { h } from "../dom";
import type { Series } from "../gateway/types";

/** RFC 4180. Text that a spreadsheet would run as a formula gets an apostrophe before it. */
function cell(value: string | number | undefined): string {
  if (typeof value !== "string") return value === undefined ? "" : String(value);
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[,;"\r\n\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function isoTime(seconds: number): string {
  const microseconds = Math.round(seconds * 1e6);
  const whole = new Date(Math.floor(microseconds / 1e6) * 1000).toISOString().slice(0, 19);
  return `${whole}.${String(microseconds % 1e6).padStart(6, "0")}Z`;
}

/** The columns are those of `export --buckets`, but a row's time is that of its first sample. */
export function saveCsv(all: Series[], from: number): void {
  const heading = "time,target_name,packet_name,item_name,count,minimum,mean,maximum,units,unreadable";
  const rows = all.flatMap(({ target_name, packet_name, item_name, units, buckets }) =>
    buckets.map(({ first, count, minimum, mean, maximum, unreadable }) =>
      [isoTime(first), target_name, packet_name, item_name, count, minimum, mean, maximum, units, unreadable]
        .map(cell)
        .join(","),
    ),
  );
  const href = URL.createObjectURL(new Blob([[heading, ...rows, ""].join("\r\n")], { type: "text/csv" }));
  h("a", { href, download: `plot-${isoTime(from).slice(0, 19).replaceAll(":", "")}Z.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
