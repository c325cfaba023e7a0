import { utf8Of } from "../../util/utf8";
import { readXml, type XmlElement, XmlSyntaxError } from "../../util/xml/read";
import { invalidXml } from "./errors";

/** A request's XML body, whose root must be `rootName`. */
export function readDocument(body: Buffer, rootName: string): XmlElement {
  let root: XmlElement;
  try {
    const text = utf8Of(body);
    if (text === undefined) throw new XmlSyntaxError("it is not UTF-8.", 0, 0);
    root = readXml(text);
  } catch (error) {
    const syntax = error as XmlSyntaxError;
    throw invalidXml(
      "Error parsing Xml content",
      syntax,
      `The body is not acceptable XML: ${syntax.message}`,
    );
  }
  if (root.name !== rootName) throw invalidXml(`The root element must be ${rootName}`, root);
  return root;
}

/** A misspelt or repeated element is refused, because passing over it would lose what the client meant. */
export function fieldsOf<Name extends string>(
  parent: XmlElement,
  names: readonly Name[],
): Partial<Record<Name, XmlElement>> {
  const fields: Partial<Record<Name, XmlElement>> = {};
  for (const child of parent.children) {
    const name = child.name as Name;
    if (!names.includes(name) || fields[name]) throw unexpected(child, parent);
    fields[name] = child;
  }
  return fields;
}

export function itemsOf(parent: XmlElement, name: string): XmlElement[] {
  const other = parent.children.find((child) => child.name !== name);
  if (other) throw unexpected(other, parent);
  return parent.children;
}

export function required(element: XmlElement | undefined, name: string, parent: XmlElement): XmlElement {
  if (!element) throw invalidXml(`${parent.name} must contain ${name}`, parent);
  return element;
}

export function textOf(element: XmlElement): string {
  if (element.children[0]) throw unexpected(element.children[0], element);
  return element.text;
}

function unexpected(child: XmlElement, parent: XmlElement): Error {
  return invalidXml(`Unexpected element ${child.name} in ${parent.name}`, child);
}
