import type { IncomingMessage } from "node:http";
import type { Reply } from "../../http/reply";
import { SqsError } from "../errors";
import type { Fields } from "../input";
import type { Output } from "../operations/call";

/** One of SQS's two wire protocols. */
export interface Codec {
  decode(incoming: IncomingMessage, body: Buffer): { action: string | undefined; fields: Fields };
  success(action: string, output: Output | undefined, requestId: string): Reply;
  failure(error: SqsError, requestId: string): Reply;
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

export function textOf(body: Buffer): string {
  try {
    return utf8.decode(body);
  } catch {
    throw new SqsError("SerializationException", "The request body is not UTF-8.");
  }
}

export function replyWith(
  status: number,
  contentType: string,
  text: string,
  requestId: string,
  more: string[] = [],
): Reply {
  const body = Buffer.from(text);
  return {
    status,
    headers: [
      "x-amzn-RequestId",
      requestId,
      "Content-Type",
      contentType,
      "Content-Length",
      String(body.length),
      ...more,
    ],
    body,
  };
}
