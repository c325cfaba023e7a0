// XML for the protocols that speak it: a strict reader, a writer, and which characters it can hold.
import { SaxesParser } from "saxes";
import { escapeText } from "./text";

export interface XmlElement {
  name: string;
  text: string;
  children: XmlElement[];
  /** Where its name starts, counting from 1. */
  line: number;
  column: number;
  /** Where the name of the next tag after its end starts, which is where .NET reports an error in this element. */
  next?: { line: number; column: number };
}

export class XmlSyntaxError extends Error {
  constructor(
    message: string,
    readonly line: number,
    readonly column: number,
  ) {
    super(message);
  }
}

const MAX_XML_DEPTH = 16;
const MAX_XML_ELEMENTS = 1000;

/** Strict XML 1.0 without DOCTYPE. Carriage returns in the root element's text are kept as they came. */
export function readXml(source: string): XmlElement {
  const root = parse(source);
  return source.includes("\r") ? parse(escapeCarriageReturns(source)) : root;
}

function parse(source: string): XmlElement {
  const parser = new SaxesParser({ defaultXMLVersion: "1.0", forceXMLVersion: true });
  const document: XmlElement = { name: "", text: "", children: [], line: 0, column: 0 };
  const open = [document];
  let elements = 0;
  let justClosed: XmlElement | undefined;
  const refuse = (reason: string): never => {
    throw new XmlSyntaxError(reason, parser.line, parser.column);
  };
  const addText = (text: string): void => {
    open.at(-1)!.text += text;
  };

  parser.on("error", (error) => refuse(error.message.replace(/^\d+:\d+: /, "")));
  parser.on("doctype", () => refuse("DOCTYPE is not allowed."));
  parser.on("opentagstart", ({ name }) => {
    if (open.length > MAX_XML_DEPTH) refuse(`elements are nested more than ${MAX_XML_DEPTH} deep.`);
    if (++elements > MAX_XML_ELEMENTS) refuse(`there are more than ${MAX_XML_ELEMENTS} elements.`);
    const element = { name, text: "", children: [], line: parser.line, column: parser.column - name.length };
    if (justClosed) justClosed.next = element;
    justClosed = undefined;
    open.at(-1)!.children.push(element);
    open.push(element);
  });
  parser.on("closetag", ({ name }) => {
    if (justClosed) justClosed.next = { line: parser.line, column: parser.column - name.length };
    justClosed = open.pop();
  });
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.write(source).close();
  return document.children[0]!;
}

const TOKEN = /<!\[CDATA\[.*?\]\]>|<!--.*?-->|<\?.*?\?>|<(?:[^>"']+|"[^"]*"|'[^']*')*>|[^<]+/gs;

/** A parser turns a raw carriage return into a line feed. `source` is known to be well formed. */
function escapeCarriageReturns(source: string): string {
  let depth = 0;
  return source.replace(TOKEN, (token) => {
    if (token.startsWith("<!["))
      return escapeText(token.slice("<![CDATA[".length, -"]]>".length)).replaceAll("\r", "&#13;");
    if (!token.startsWith("<")) return depth > 0 ? token.replaceAll("\r", "&#13;") : token;
    if (token.startsWith("</")) depth--;
    else if (!/^<[!?]/.test(token) && !token.endsWith("/>")) depth++;
    return token;
  });
}
