import type { SqsResult } from "../operations/call";
import { type Codec, replyWith } from "./codec";
import { describeError, mapAsList, queryCodec } from "./query";

const CONTENT_TYPE = "application/json";
/** These start in lower case here, and are null when they are empty. */
const LISTS_BY_ACTION = new Map<string, [usualName: string, name: string]>([
  ["ReceiveMessage", ["Messages", "messages"]],
  ["ListQueues", ["QueueUrls", "queueUrls"]],
]);

/** The Query protocol for a caller that accepts JSON. Its answers keep the outline of the XML. */
export const queryJsonCodec: Codec = {
  ...queryCodec,

  success(action, output, requestId) {
    const response = {
      [`${action}Result`]: output && withListRenamed(action, output),
      ResponseMetadata: { RequestId: requestId },
    };
    const text = JSON.stringify({ [`${action}Response`]: response }, mapAsList);
    return replyWith(200, CONTENT_TYPE, text, requestId);
  },

  failure(error, requestId) {
    if (error.name === "UnknownOperationException") return queryCodec.failure(error, requestId);
    const text = JSON.stringify({ Error: describeError(error), RequestId: requestId });
    return replyWith(error.status, CONTENT_TYPE, text, requestId);
  },
};

function withListRenamed(action: string, output: SqsResult): SqsResult {
  const names = LISTS_BY_ACTION.get(action);
  if (!names) return output;
  const [usualName, name] = names;
  const { [usualName]: list = null, ...others } = output;
  return { [name]: list, ...others };
}
