import { SqsError } from "./errors";

interface Receipt {
  messageId: string;
  token: number;
  receivedAt: number;
}

export function encodeReceipt(queueName: string, { messageId, token, receivedAt }: Receipt): string {
  return Buffer.from(`${queueName} ${messageId} ${token} ${receivedAt}`).toString("base64");
}

export function decodeReceipt(queueName: string, handle: string): Receipt {
  const [, queue, messageId, token, receivedAt] =
    /^(\S+) (\S{36}) (\d+) (\d+)$/.exec(Buffer.from(handle, "base64").toString()) ?? [];
  const receipt = { messageId: messageId!, token: Number(token), receivedAt: Number(receivedAt) };
  // Node passes over characters that are not base64, so only the way back shows that none was added.
  if (queue === queueName && encodeReceipt(queueName, receipt) === handle) return receipt;
  throw new SqsError(
    "ReceiptHandleIsInvalid",
    `The input receipt handle "${handle.slice(0, 1024)}" is not a valid receipt handle.`,
  );
}
