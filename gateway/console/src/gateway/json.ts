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
