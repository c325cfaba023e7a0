// A response as a flat list, in which two responses are easy to compare and their differences easy to read.
import { SaxesParser } from "saxes";
import type { HttpResponse, RecordedResponse } from "./recordings";

/** Such as "status", "header date" or "/QueueMessagesList/QueueMessage/MessageId". */
export type Field = [name: string, value: string];

/** The recordings have no transport or CORS headers. */
const RECORDED_HEADERS = /^(x-ms-.+|date|content-type|cache-control)$/;

/** Leaves out what `recorded` is no evidence for. Elements stay in their order. */
export function fieldsOf(response: HttpResponse, { statusText, ignore = [] }: RecordedResponse): Field[] {
  const fields: Field[] = [["status", `${response.status} ${statusText ? response.statusText : ""}`]];
  for (const name of Object.keys(response.headers).sort()) {
    if (RECORDED_HEADERS.test(name) && !ignore.includes(name))
      fields.push([`header ${name}`, response.headers[name]]);
  }
  if (response.body === "") return fields;
  if (!ignore.includes("bom")) fields.push(["byte order mark", String(response.body.startsWith("\uFEFF"))]);
  fields.push(["XML declaration", /<\?xml.*?\?>/.exec(response.body)?.[0] ?? ""]);
  return [...fields, ...elementsOf(response.body, ignore)];
}

/** An ignored element must be there, but may hold anything. */
function elementsOf(xml: string, ignore: string[]): Field[] {
  const fields: Field[] = [];
  const open: Field[] = [];
  const isIgnored = (path: string): boolean => path.split("/").some((name) => ignore.includes(name));
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => {
    const parent = open.at(-1)?.[0] ?? "";
    const field: Field = [`${parent}/${name}`, ""];
    open.push(field);
    if (isIgnored(parent)) return;
    fields.push(field);
    for (const [key, value] of Object.entries(attributes)) fields.push([`${field[0]}/@${key}`, value]);
  });
  parser.on("text", (text) => {
    const field = open.at(-1);
    if (field && !isIgnored(field[0])) field[1] += text;
  });
  parser.on("closetag", () => open.pop());
  parser.write(xml).close();
  return fields;
}
