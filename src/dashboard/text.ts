const MAX_DEPTH = 32;
/** A longer id is random, so its start tells it from others. */
const MAX_WHOLE_ID_LENGTH = 20;
const BYTES_PER_LINE = 16;

export function number(value: number): string {
  return value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 1 : 0 });
}

export function dateAndTime(time: number | string): string {
  return `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

export function shortId(id: string): string {
  return id.length > MAX_WHOLE_ID_LENGTH ? id.slice(0, 8) : id;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function hexOf(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
}

/** Each line has the bytes in hexadecimal, and then those that are printable. */
export function hexDump(bytes: Uint8Array): string {
  return Array.from({ length: Math.ceil(bytes.length / BYTES_PER_LINE) }, (_, index) => {
    const line = bytes.subarray(index * BYTES_PER_LINE, (index + 1) * BYTES_PER_LINE);
    return `${hexOf(line).padEnd(BYTES_PER_LINE * 3)} ${String.fromCharCode(...line).replace(/[^ -~]/g, ".")}`;
  }).join("\n");
}

/** Only white space is changed. Parsing and writing it again would round long numbers. */
export function prettyJson(text: string): string | undefined {
  try {
    if (typeof JSON.parse(text) !== "object") return undefined;
  } catch {
    return undefined;
  }
  let depth = 0;
  let deepest = 0;
  const newLine = (): string => `\n${"  ".repeat(deepest > MAX_DEPTH ? 0 : depth)}`;
  const indented = text.replace(/"(?:[^"\\]+|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return ((deepest = Math.max(deepest, ++depth)), token + newLine());
    if (token === "}" || token === "]") return (depth--, newLine() + token);
    return token === "," ? token + newLine() : token === ":" ? ": " : token.trim();
  });
  // Indentation would make it many times longer, and no easier to read.
  return deepest > MAX_DEPTH ? undefined : indented;
}
