import type { XMLBuilder } from "xmlbuilder2/lib/interfaces";
import { replaceIllegalCharacters } from "./text";

/** An element whose content is undefined is left out. */
export type XmlNode = [name: string, content: XmlContent | undefined, attributes?: Record<string, string>];
export type XmlContent = string | number | boolean | XmlNode[];

let builder: typeof import("xmlbuilder2") | undefined;

/** One line with no declaration, and `<Name />` for an empty element. */
export function writeXml(root: XmlNode): string {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- it would be a third of start-up time
  builder ??= require("xmlbuilder2") as typeof import("xmlbuilder2");
  const document = builder.create();
  append(document, root);
  return document.end({ headless: true, spaceBeforeSlash: true });
}

function append(parent: XMLBuilder, [name, content, attributes = {}]: XmlNode): void {
  if (content === undefined) return;
  const element = parent.ele(name);
  for (const [key, value] of Object.entries(attributes)) element.att(key, protect(value));
  if (Array.isArray(content)) for (const child of content) append(element, child);
  else if (content !== "") element.txt(protect(String(content)));
}

/** xmlbuilder2 leaves an ampersand alone if it seems to start an entity, which would alter the text. */
function protect(text: string): string {
  return replaceIllegalCharacters(text).replaceAll("&", "&amp;");
}
