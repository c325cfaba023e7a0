import type { MessageInfo } from "../kit/queues/schemas";

export interface Message extends MessageInfo {
  /** Its text parsed as JSON, also through base64. Undefined if it is not JSON, or is truncated. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as JSON.parse gives it
  readonly json: any;
}

/** Parsed on demand, and not enumerable, so that the message still equals and prints as the API gave it. */
export function withJson(message: MessageInfo): Message {
  const get = (): unknown => (message.truncated ? undefined : jsonIn(message.text));
  return Object.defineProperty(message, "json", { get, configurable: true }) as Message;
}

function jsonIn(text: string): unknown {
  const plain = parse(text);
  if (plain !== undefined) return plain;
  const bytes = Buffer.from(text, "base64");
  return bytes.toString("base64") === text ? parse(bytes.toString()) : undefined;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
