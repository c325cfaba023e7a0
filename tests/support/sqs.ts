import { SQS } from "@aws-sdk/client-sqs";
import type { EmulatorOptions } from "../../src";
import { afterThisTest, start } from "./emulator";

export const arn = (name: string) => `arn:aws:sqs:us-east-1:000000000000:${name}`;
export const redriveTo = (name: string, maxReceiveCount = 1) =>
  JSON.stringify({ deadLetterTargetArn: arn(name), maxReceiveCount });
export const bodies = (messages) => messages.map((message) => message.Body);

/** An SDK client, with short forms of the commonest calls. They take a queue's name. */
export function sqsClient(config) {
  const sqs = new SQS(config);
  afterThisTest(() => sqs.destroy());
  const url = (name: string) =>
    `${config.endpoint}/${/\d{12}$/.exec(config.credentials.accessKeyId) ?? "000000000000"}/${name}`;
  return {
    sqs,
    url,
    create: (QueueName: string, attributes = {}) =>
      sqs.createQueue({
        QueueName,
        Attributes: {
          ...(QueueName.endsWith(".fifo") && { FifoQueue: "true", ContentBasedDeduplication: "true" }),
          ...attributes,
        },
      }),
    send: (name: string, MessageBody: string, more = {}) =>
      sqs.sendMessage({ QueueUrl: url(name), MessageBody, ...more }),
    receive: async (name: string, more = {}, options = {}) =>
      (await sqs.receiveMessage({ QueueUrl: url(name), MaxNumberOfMessages: 10, ...more }, options))
        .Messages ?? [],
    remove: (name: string, { ReceiptHandle }) => sqs.deleteMessage({ QueueUrl: url(name), ReceiptHandle }),
    attributes: async (name: string) =>
      (await sqs.getQueueAttributes({ QueueUrl: url(name), AttributeNames: ["All"] })).Attributes,
  };
}

export async function startSqs(options: EmulatorOptions = {}) {
  const started = await start({ sqs: true, ...options });
  return { ...started, ...sqsClient(started.emulator.sqs.clientConfig) };
}

/** A request in the Query protocol, unsigned. */
export async function query(url: string, parameters: Record<string, string> | string, init = {}) {
  const response = await fetch(url, {
    method: "POST",
    body: typeof parameters === "string" ? parameters : new URLSearchParams(parameters),
    ...init,
  });
  const body = await response.text();
  const all = (name: string) =>
    [...body.matchAll(new RegExp(`<${name}>([^<]*)</${name}>`, "g"))].map(([, text]) => text);
  return { status: response.status, body, all };
}
