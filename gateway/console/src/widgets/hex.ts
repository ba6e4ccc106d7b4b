const bytesPerLine = 16;

export function bytesOf(hex: string): string[] {
  return hex.toUpperCase().match(/[0-9A-F]{2}/g) ?? [];
}

function character(byte: string): string {
  const code = parseInt(byte, 16);
  return code >= 0x20 && code < 0x7f ? String.fromCharCode(code) : ".";
}

/** Lines of offset, bytes and ASCII. */
export function hexDump(hex: string): string {
  const bytes = bytesOf(hex);
  const lines = [];
  for (let offset = 0; offset < bytes.length; offset += bytesPerLine) {
    const line = bytes.slice(offset, offset + bytesPerLine);
    const halves = `${line.slice(0, 8).join(" ")}  ${line.slice(8).join(" ")}`;
    const address = offset.toString(16).toUpperCase().padStart(4, "0");
    lines.push(`${address}   ${halves.padEnd(bytesPerLine * 3)}   ${line.map(character).join("")}`);
  }
  return lines.join("\n");
}
