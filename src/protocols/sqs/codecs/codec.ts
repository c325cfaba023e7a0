import type { IncomingMessage } from "node:http";
import { bodyOf, type Reply } from "../../../net/reply";
import type { Fields } from "../../../util/json";
import { utf8Of } from "../../../util/utf8";
import { SqsError } from "../errors";
import type { SqsResult } from "../operations/call";

/** One of SQS's two encodings. */
export interface Codec {
  decode(incoming: IncomingMessage, body: Buffer): { action: string | undefined; fields: Fields };
  success(action: string, output: SqsResult | undefined, requestId: string): Reply;
  failure(error: SqsError, requestId: string): Reply;
}

export function textOf(body: Buffer): string {
  const text = utf8Of(body);
  if (text === undefined) throw new SqsError("SerializationException", "The request body is not UTF-8.");
  return text;
}

export function replyWith(status: number, type: string, text: string, requestId: string): Reply {
  const body = bodyOf(text);
  const headers = [
    "x-amzn-RequestId",
    requestId,
    "Content-Type",
    type,
    "Content-Length",
    String(body.length),
  ];
  return { status, headers, body };
}
