// The Query protocol flattens lists and maps into numbered parameters, and names them in the singular.
// In a request, AWS also takes the plural.
import { type Fields, isFields } from "../../../util/json";
import { splitUrl } from "../../../util/urls";
import { writeXml, type XmlContent } from "../../../util/xml/write";
import { invalidAction, SqsError } from "../errors";
import { splitQueueUrl } from "../operations/call";
import { type Codec, replyWith, textOf } from "./codec";

/** Parameters as a tree of their dotted names. */
type ParameterTree = Map<string, ParameterTree | string>;

const NAMESPACE = { xmlns: "http://queue.amazonaws.com/doc/2012-11-05/" };
const MAX_PARAMETERS = 2000;
const MAX_NAME_STEPS = 8;

/** From the name of an item to the name of its list. */
const LISTS = new Map([
  ["AttributeName", "AttributeNames"],
  ["MessageAttributeName", "MessageAttributeNames"],
  ["MessageSystemAttributeName", "MessageSystemAttributeNames"],
  ["TagKey", "TagKeys"],
  ["AWSAccountId", "AWSAccountIds"],
  ["ActionName", "Actions"],
  ["SendMessageBatchRequestEntry", "Entries"],
  ["DeleteMessageBatchRequestEntry", "Entries"],
  ["ChangeMessageVisibilityBatchRequestEntry", "Entries"],
]);
/** By the name of an entry: the name of its key. The map's name is the entry's name with an "s". */
const MAPS = new Map([
  ["Attribute", "Name"],
  ["MessageAttribute", "Name"],
  ["MessageSystemAttribute", "Name"],
  ["Tag", "Key"],
]);
/** From the singular or the plural to the name of the list or map. */
const COLLECTIONS = new Map(
  [
    ...LISTS,
    ...[...MAPS.keys()].map((entry) => [entry, `${entry}s`] as const),
    ["tags", "Tags"] as const,
  ].flatMap(([part, whole]) => [[part, whole] as const, [whole, whole] as const]),
);

export const queryCodec: Codec = {
  decode({ url = "" }, body) {
    const { path, query } = splitUrl(url);
    const fields = toFields(toTree(`${query}&${textOf(body)}`));
    const action = typeof fields.Action === "string" ? fields.Action : undefined;
    const isToQueue = splitQueueUrl(path).accountId !== undefined;
    if (isToQueue && (action === "CreateQueue" || action === "ListQueues")) throw invalidAction(action);
    return { action, fields };
  },

  success(action, output, requestId) {
    const content = {
      [`${action}Result`]: toXml(action, output),
      ResponseMetadata: { RequestId: requestId },
    };
    return replyWith(200, "text/xml", toDocument(`${action}Response`, content), requestId);
  },

  failure(error, requestId) {
    if (error.name === "UnknownOperationException")
      return replyWith(error.status, "text/xml", `<${error.name}/>`, requestId);
    const content = { Error: { ...describeError(error), Detail: "" }, RequestId: requestId };
    return replyWith(error.status, "text/xml", toDocument("ErrorResponse", content), requestId);
  },
};

export function describeError({ name, message, queryCode, fault }: SqsError): Record<string, string> {
  const text =
    name === "QueueDoesNotExist" ? "The specified queue does not exist for this wsdl version." : message;
  return { Type: fault, Code: queryCode, Message: text };
}

/** A map in an answer becomes a list of its entries. Any other value stays as it is. */
export function mapAsList(name: string, value: unknown): unknown {
  const keyName = MAPS.get(name.slice(0, -1));
  if (!keyName || !isFields(value)) return value;
  return Object.entries(value).map(([key, Value]) => ({ [keyName]: key, Value }));
}

function toTree(form: string): ParameterTree {
  const pairs = form.split("&", MAX_PARAMETERS + 1);
  if (pairs.length > MAX_PARAMETERS) throw malformed(`It has more than ${MAX_PARAMETERS} parameters.`);
  const root: ParameterTree = new Map();
  for (const pair of pairs.filter(Boolean)) {
    const equals = pair.includes("=") ? pair.indexOf("=") : pair.length;
    const steps = unescape(pair.slice(0, equals)).split(".", MAX_NAME_STEPS);
    let tree = root;
    for (const step of steps.slice(0, -1)) {
      if (!(tree.get(step) instanceof Map)) tree.set(step, new Map());
      tree = tree.get(step) as ParameterTree;
    }
    tree.set(steps.at(-1)!, unescape(pair.slice(equals + 1)));
  }
  return root;
}

/** URLSearchParams would put U+FFFD in place of a bad escape, and so store a text that was never sent. */
function unescape(text: string): string {
  try {
    return decodeURIComponent(text.replaceAll("+", " "));
  } catch {
    throw malformed("A percent escape is not valid UTF-8.");
  }
}

function toFields(tree: ParameterTree): Fields {
  const entries: [string, unknown][] = [];
  const collections = new Map<string, unknown[]>();
  for (const [name, node] of tree) {
    const whole = COLLECTIONS.get(name);
    if (whole) collections.set(whole, [...(collections.get(whole) ?? []), ...itemsOf(node)]);
    else entries.push([name, toValue(node)]);
  }
  for (const [name, items] of collections) {
    const keyName = MAPS.get(name.slice(0, -1));
    entries.push([name, keyName ? Object.fromEntries(items.map((item) => toEntry(item, keyName))) : items]);
  }
  return Object.fromEntries(entries);
}

function toValue(node: ParameterTree | string): unknown {
  return typeof node === "string" ? node : toFields(node);
}

/** In the order of their numbers. A single item may have none, and an empty list is a name with no value. */
function itemsOf(node: ParameterTree | string): unknown[] {
  if (node === "") return [];
  if (typeof node === "string" || ![...node.keys()].every((key) => /^\d+$/.test(key))) return [toValue(node)];
  return [...node].sort(([a], [b]) => Number(a) - Number(b)).map(([, item]) => toValue(item));
}

function toEntry(item: unknown, keyName: string): [string, unknown] {
  if (!isFields(item) || typeof item[keyName] !== "string")
    throw malformed(`An attribute or tag has no ${keyName}.`);
  return [item[keyName], item.Value];
}

function toXml(action: string, value: unknown): XmlContent {
  if (Array.isArray(value)) return value.map((item) => toXml(action, item));
  if (!isFields(value)) return value as XmlContent;
  const children = Object.entries(value).map(([name, field]): [string, XmlContent] => {
    const content = mapAsList(name, field);
    return [Array.isArray(content) ? itemName(action, name) : name, toXml(action, content)];
  });
  return Object.fromEntries(children);
}

function itemName(action: string, listName: string): string {
  if (listName === "Failed") return "BatchResultErrorEntry";
  if (listName === "Successful" || listName === "Results") return `${action}ResultEntry`;
  return listName === "queueUrls" ? "QueueUrl" : listName.slice(0, -1);
}

function toDocument(name: string, content: XmlContent): string {
  return `<?xml version="1.0"?>${writeXml(name, content, NAMESPACE)}`;
}

function malformed(reason: string): SqsError {
  return new SqsError("MalformedQueryString", `The query string contains a syntax error. ${reason}`);
}
