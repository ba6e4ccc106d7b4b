const mayHoldLongInteger = /[:,[\s]-?\d{16,}[,\]}\s]/;
const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const hasSource = JSON.parse("0", (_key, _value, context?: object) => context !== undefined) as boolean;

function isInexact(source: string): boolean {
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(Number(source));
}

function parseWithSource(text: string): unknown {
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
    context?.source !== undefined && isInexact(context.source) ? BigInt(context.source) : value,
  );
}

/** For browsers whose reviver cannot see the source: long integers cross the parser as text. */
function parseWithWrappers(text: string): unknown {
  const wrapped = text.replace(stringOrNumber, (token) => (isInexact(token) ? `{"__integer":"${token}"}` : token));
  return JSON.parse(wrapped, (_key, value: { __integer?: string } | null) =>
    value?.__integer === undefined ? value : BigInt(value.__integer),
  );
}

/** As JSON.parse, but an integer beyond 2^53 becomes a bigint. */
export function parseExactly(text: string): unknown {
  if (!mayHoldLongInteger.test(text)) return JSON.parse(text);
  return hasSource ? parseWithSource(text) : parseWithWrappers(text);
}

/** JSON as it was typed, which no JavaScript number has rounded. */
export class Verbatim {
  constructor(readonly json: string) {}
}

/** As JSON.stringify, but also for a bigint and a Verbatim. */
export function stringifyExactly(value: unknown): string {
  if (value instanceof Verbatim) return value.json;
  if (typeof value === "bigint") return String(value);
  // Written out in full, it would pass for an integer, and a different one.
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toExponential();
  if (Array.isArray(value)) return `[${value.map(stringifyExactly).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${stringifyExactly(member)}`).join(",")}}`;
}
