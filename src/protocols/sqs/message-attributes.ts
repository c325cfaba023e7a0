import { createHash } from "node:crypto";
import { firstIllegalCharacter } from "../../util/xml/text";
import { invalid } from "./errors";
import type { SqsParameters } from "./input";
import type { AttributeValue, MessageAttributes, MessageProperties } from "./model";
import { problemWithNumber, trimNumber } from "./numbers";

const MAX_ATTRIBUTES = 10;
const MAX_NAME_LENGTH = 256;
const TEXT_MARK = 1;
const BINARY_MARK = 2;

export function readMessageAttributes(input: SqsParameters): MessageAttributes {
  const entries = input.structureMap("MessageAttributes");
  if (entries.length > MAX_ATTRIBUTES) {
    throw invalid(
      `Number of message attributes [${entries.length}] exceeds the allowed maximum [${MAX_ATTRIBUTES}].`,
    );
  }
  return entries.map(([name, value]) => [
    checkName(name),
    readValue(`Message (user) attribute '${name}'`, value),
  ]);
}

/** The trace header is the only one that a sender may set. */
export function readSystemAttributes(input: SqsParameters): MessageAttributes {
  return input.structureMap("MessageSystemAttributes").map(([name, value]) => {
    if (name !== "AWSTraceHeader") throw invalid(`Message system attribute name '${name}' is invalid.`);
    if (value.text("DataType") !== "String")
      throw invalid(`Message system attribute '${name}' must be of type 'String'.`);
    return [name, readValue(`Message system attribute '${name}'`, value)];
  });
}

/** What is stored beside the text. Most messages have nothing. */
export function propertiesOf(
  attributes: MessageAttributes,
  traceHeader?: string,
  deduplicationId?: string,
): MessageProperties | undefined {
  const stored: MessageAttributes = attributes.map(([name, value]) => [name, asStored(value)]);
  if (stored.length > 0) return { attributes: stored, traceHeader, deduplicationId };
  return (traceHeader ?? deduplicationId) === undefined ? undefined : { traceHeader, deduplicationId };
}

export function sizeOfMessage(text: string, attributes: MessageAttributes): number {
  return attributes.reduce(
    (total, [name, value]) => total + Buffer.byteLength(name + value.DataType) + bytesOf(value).length,
    Buffer.byteLength(text),
  );
}

export function md5OfAttributes(attributes: MessageAttributes): string | undefined {
  if (attributes.length === 0) return undefined;
  const hash = createHash("md5");
  const addWithLength = (bytes: Buffer): void => {
    const length = Buffer.alloc(4);
    length.writeUInt32BE(bytes.length);
    hash.update(length).update(bytes);
  };
  for (const [name, value] of attributes.toSorted(([a], [b]) => (a < b ? -1 : 1))) {
    addWithLength(Buffer.from(name));
    addWithLength(Buffer.from(value.DataType));
    hash.update(Uint8Array.of(value.BinaryValue === undefined ? TEXT_MARK : BINARY_MARK));
    addWithLength(bytesOf(value));
  }
  return hash.digest("hex");
}

/** A pattern is a name, a prefix followed by ".*", or one of the words for all. */
export function selectAttributes(attributes: MessageAttributes, patterns: string[]): MessageAttributes {
  const fits = (name: string, pattern: string): boolean =>
    pattern === "All" ||
    pattern === "*" ||
    (pattern.endsWith(".*") ? name.startsWith(pattern.slice(0, -2)) : name === pattern);
  return attributes.filter(([name]) => patterns.some((pattern) => fits(name, pattern)));
}

function asStored(value: AttributeValue): AttributeValue {
  return value.DataType.startsWith("Number")
    ? { ...value, StringValue: trimNumber(value.StringValue!) }
    : value;
}

function bytesOf({ StringValue, BinaryValue }: AttributeValue): Buffer {
  return BinaryValue === undefined ? Buffer.from(StringValue!) : Buffer.from(BinaryValue, "base64");
}

function checkName(name: string): string {
  if (name.length > MAX_NAME_LENGTH)
    throw invalid(`Message (user) attribute name must be less than ${MAX_NAME_LENGTH} Bytes.`);
  if (/^(aws|amazon)\./i.test(name)) {
    throw invalid(
      "You can't use message attribute names beginning with 'AWS.' or 'Amazon.'. These strings are reserved for internal use.",
    );
  }
  // AWS takes letters of any script, though its guide lists only A to Z.
  if (name.split(".").every((part) => /^[\p{L}\p{Nd}_-]+$/u.test(part))) return name;
  throw invalid(
    `Message (user) attribute name '${name}' is invalid. It can contain only alphanumeric characters, hyphens, ` +
      "underscores and single periods, and can't start or end with a period.",
  );
}

function readValue(target: string, input: SqsParameters): AttributeValue {
  const DataType = input.text("DataType") ?? "";
  const [, type] = /^(String|Number|Binary)(\..+)?$/.exec(DataType) ?? [];
  if (!DataType) throw invalid(`${target} must contain a non-empty attribute type.`);
  if (!type || DataType.length > MAX_NAME_LENGTH || firstIllegalCharacter(DataType)) {
    throw invalid(
      `${target} has an invalid type. You must use only the following supported type prefixes: Binary, Number, String.`,
    );
  }
  const value = input.text(type === "Binary" ? "BinaryValue" : "StringValue");
  if (!value) throw invalid(`${target} must contain a non-empty value of type '${type}'.`);
  if (type === "Binary") {
    if (value.length % 4 !== 0 || !/^[A-Za-z0-9+/]+={0,2}$/.test(value))
      throw invalid(`${target} is not valid base64.`);
    return { DataType, BinaryValue: value };
  }
  const fault = type === "Number" && problemWithNumber(value);
  if (fault) throw invalid(`${target} has a value that ${fault}.`);
  const illegal = firstIllegalCharacter(value);
  if (illegal) throw invalid(`${target} contains the invalid character ${illegal}.`);
  return { DataType, StringValue: value };
}
