// What the host tells a function of its trigger, and the `{name}` expressions that are filled from that.
import { isFields } from "../util/json";
import { randomUUID } from "../util/random";
import { utf8Of } from "../util/utf8";
import type { TypedData } from "./core";
import { fieldOf, parsed } from "./json";
import type { QueueMessage } from "./queue-client";

export type TriggerMetadata = Record<string, TypedData>;

export interface TriggerData {
  input: TypedData;
  metadata: TriggerMetadata;
  /** For the step in a story. */
  shown: unknown[];
}

export function queueTriggerData(
  message: QueueMessage,
  body: Buffer,
  isBinary: boolean,
): TriggerData | undefined {
  const text = utf8Of(body);
  if (text === undefined && !isBinary) return undefined;
  const time = (date: string): TypedData => ({
    json: `"${new Date(date).toISOString().slice(0, 19)}+00:00"`,
  });
  const metadata = {
    ...(text !== undefined && { QueueTrigger: { string: text } }),
    DequeueCount: { json: message.DequeueCount },
    ExpirationTime: time(message.ExpirationTime),
    Id: { string: message.MessageId },
    InsertionTime: time(message.InsertionTime),
    NextVisibleTime: time(message.TimeNextVisible),
    PopReceipt: { string: message.PopReceipt },
  };
  return isBinary
    ? { input: { bytes: body }, metadata, shown: [body] }
    : { input: { string: text }, metadata: withProperties(metadata, parsed(text!)), shown: [parsed(text!)] };
}

/** An object's properties replace those of the same name in any case, so a body's `id` hides the message's. */
export function withProperties(metadata: TriggerMetadata, object: unknown): TriggerMetadata {
  const byName = new Map(Object.entries(metadata).map((entry) => [entry[0].toLowerCase(), entry]));
  for (const [name, value] of Object.entries(isFields(object) ? object : {})) {
    if (value === null || Array.isArray(value)) continue;
    const data = isFields(value) ? { json: JSON.stringify(value) } : { string: dotnetText(value) };
    byName.set(name.toLowerCase(), [byName.get(name.toLowerCase())?.[0] ?? name, data]);
  }
  return Object.fromEntries(byName.values());
}

/** For a scalar. */
export function dotnetText(value: unknown): string {
  return typeof value === "boolean" ? (value ? "True" : "False") : `${(value as string | null) ?? ""}`;
}

/** Doubled braces stand for themselves. The error is the host's. */
export function fillExpressions(template: string, functionName: string, metadata: TriggerMetadata): string {
  return template.replace(/\{\{|\}\}|\{([\w.-]+)\}/g, (braces, name: string | undefined) => {
    if (name === undefined) return braces[0]!;
    const now = `${new Date().toISOString().slice(0, 19).replaceAll(":", "-")}Z`;
    const sys = { methodName: functionName, utcNow: now, randGuid: randomUUID() };
    const [first, ...rest] = name.split(".");
    const data = fieldOf(metadata, first!) as TypedData | undefined;
    const root = data
      ? (data.string ?? parsed(data.json!))
      : fieldOf({ sys, datetime: now, "rand-guid": sys.randGuid }, first!);
    const value = rest.reduce<unknown>(fieldOf, root);
    if (value === undefined) throw new Error(`No value for named parameter '${name}'.`);
    return typeof value === "object" && value !== null ? JSON.stringify(value) : dotnetText(value);
  });
}
