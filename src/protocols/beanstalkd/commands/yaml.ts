import { line, type CommandResult } from "./call";

/** What YAML 1.1 or 1.2 would take for a boolean, a null, a number or a date. */
const NOT_TEXT = [
  /^(true|false|yes|no|on|off|null)$/i,
  /^[-+]?(\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(e[-+]?\d+)?$/i,
  /^[-+]?(0x[\da-f_]+|0o[0-7_]+|0b[01_]+|\.inf|\.nan)$/i,
  /^\d{4}-\d\d?-\d\d?$/,
];

/** Some clients keep the quotes as part of a name, so only what needs them gets them. */
export function scalar(text: string): string {
  const isPlain = /^[\w+/;.$()][\w+/;.$()-]*$/.test(text) && !NOT_TEXT.some((pattern) => pattern.test(text));
  return isPlain ? text : JSON.stringify(text);
}

/** Bare, as the real server has them: some clients pass a listed name back as it stands. */
export function yamlList(items: { name: string }[]): CommandResult {
  return document(items.map(({ name }) => `- ${name}\n`));
}

/** Text must have been through `scalar`. */
export function yamlMap(fields: Record<string, string | number | boolean>): CommandResult {
  return document(Object.entries(fields).map(([key, value]) => `${key}: ${value}\n`));
}

function document(lines: string[]): CommandResult {
  const text = `---\n${lines.join("")}`;
  return line(`OK ${Buffer.byteLength(text)}\r\n${text}`);
}
