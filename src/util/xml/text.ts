// eslint-disable-next-line no-control-regex -- these are the characters that XML 1.0 cannot hold
const ILLEGAL = /[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]/gu;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

export function escapeText(text: string): string {
  // Three searches for one character are many times quicker than one for any of the three.
  if (!text.includes("&") && !text.includes("<") && !text.includes(">")) return text;
  return text.replace(/[&<>]/g, (character) => ENTITIES[character]!);
}

/** Whether an element's content stands for itself, as base64 does. */
export function isPlainText(content: string): boolean {
  return !["<", "&", "\r", "]]>"].some((mark) => content.includes(mark)) && !firstIllegalCharacter(content);
}

/** `content` is XML already. An empty element is written as .NET does. */
export function element(name: string, content: string): string {
  return content === "" ? `<${name} />` : `<${name}>${content}</${name}>`;
}

/** The first character that XML cannot hold, in the form U+0001. */
export function firstIllegalCharacter(text: string): string | undefined {
  const index = text.search(ILLEGAL);
  return index < 0 ? undefined : `U+${text.charCodeAt(index).toString(16).toUpperCase().padStart(4, "0")}`;
}

export function replaceIllegalCharacters(text: string): string {
  return text.replace(ILLEGAL, "\ufffd");
}
