import { measureJson, parseObject } from "../../../util/json";
import { SqsError } from "../errors";
import { type Codec, replyWith, textOf } from "./codec";

const CONTENT_TYPE = "application/x-amz-json-1.0";
const MAX_DEPTH = 16;
const MAX_CONTAINERS = 2000;

/** AWS JSON 1.0. */
export const jsonCodec: Codec = {
  decode({ headers }, body) {
    const { depth, containers } = measureJson(body);
    if (depth > MAX_DEPTH || containers > MAX_CONTAINERS) {
      throw new SqsError(
        "SerializationException",
        `The JSON has more than ${MAX_DEPTH} levels or ${MAX_CONTAINERS} objects and lists.`,
      );
    }
    const fields = body.length === 0 ? {} : parseObject(textOf(body));
    if (!fields) throw new SqsError("SerializationException", "The request body is not a JSON object.");
    return { action: (headers["x-amz-target"] as string).replace(/^AmazonSQS\./, ""), fields };
  },

  success: (_, output, requestId) => replyWith(200, CONTENT_TYPE, JSON.stringify(output ?? {}), requestId),

  failure({ name, message, status, queryCode, fault }, requestId) {
    const text = JSON.stringify({ __type: `com.amazonaws.sqs#${name}`, message });
    const reply = replyWith(status, CONTENT_TYPE, text, requestId);
    reply.headers.push("x-amzn-query-error", `${queryCode};${fault}`);
    return reply;
  },
};
