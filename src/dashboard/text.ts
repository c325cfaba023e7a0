const MAX_DEPTH = 32;

export function number(value: number): string {
  return value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 1 : 0 });
}

export function dateAndTime(time: number | string): string {
  return `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

/** Undefined unless it is base64 of readable text. A text that was cut short may end inside a character. */
export function fromBase64(text: string, isCutShort = false): string | undefined {
  if (text.length % 4 !== 0 || !/^[A-Za-z0-9+/]+={0,2}$/.test(text)) return undefined;
  try {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    const decoded = new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: isCutShort });
    return /[^\P{Cc}\t\n\r]/u.test(decoded) ? undefined : decoded;
  } catch {
    return undefined;
  }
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
