import type { JSX } from "preact";
import { connectionString } from "../../azure/accounts";
import type { ServerInfo } from "../../control/types";
import { withPort } from "../../support/urls";
import { Copyable } from "./copyable";

export function Connecting({ info: { accounts, sqs } }: { info: ServerInfo }): JSX.Element {
  const strings = accounts.map(({ name, key = "<key>" }) => connectionString({ name, key }, location.origin));
  const azure = `import { QueueClient } from "@azure/storage-queue";

const connectionString = "${strings[0]}";
const queue = new QueueClient(connectionString, "orders");
await queue.createIfNotExists();
await queue.sendMessage("hello");`;
  const { accessKeyId = "<id>", secretAccessKey = "<secret>" } = sqs?.credentials ?? {};
  const aws = `import { SQS } from "@aws-sdk/client-sqs";

const credentials = { accessKeyId: "${accessKeyId}", secretAccessKey: "${secretAccessKey}" };
const sqs = new SQS({ endpoint: "${withPort(location.origin, sqs?.port ?? 0)}", region: "us-east-1", credentials });
const { QueueUrl } = await sqs.createQueue({ QueueName: "orders" });
await sqs.sendMessage({ QueueUrl, MessageBody: "hello" });`;
  return (
    <>
      <Copyable label="Connection string" text={strings.join("\n")} />
      <Copyable label="Azure snippet" text={azure} />
      {sqs && <Copyable label="SQS snippet" text={aws} />}
    </>
  );
}
