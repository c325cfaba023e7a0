import type { XMLBuilder } from "xmlbuilder2/lib/interfaces";
import { replaceIllegalCharacters } from "./text";

/** An object gives child elements in its order. A list repeats its element, and undefined leaves it out. */
export type XmlContent =
  string | number | boolean | undefined | XmlContent[] | { [name: string]: XmlContent };

let builder: typeof import("xmlbuilder2") | undefined;

/** One line with no declaration, and `<Name />` for an empty element. */
export function writeXml(name: string, content: XmlContent, attributes: Record<string, string> = {}): string {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- it would be a third of start-up time
  builder ??= require("xmlbuilder2") as typeof import("xmlbuilder2");
  const document = builder.create();
  const root = document.ele(name);
  for (const [key, value] of Object.entries(attributes)) root.att(key, protect(value));
  fill(root, content);
  return document.end({ headless: true, spaceBeforeSlash: true });
}

function fill(element: XMLBuilder, content: XmlContent): void {
  if (typeof content === "object")
    for (const [name, child] of Object.entries(content)) append(element, name, child);
  else if (content !== "") element.txt(protect(String(content)));
}

function append(parent: XMLBuilder, name: string, content: XmlContent): void {
  if (Array.isArray(content)) for (const item of content) append(parent, name, item);
  else if (content !== undefined) fill(parent.ele(name), content);
}

/** xmlbuilder2 leaves an ampersand alone if it seems to start an entity, which would alter the text. */
function protect(text: string): string {
  return replaceIllegalCharacters(text).replaceAll("&", "&amp;");
}
