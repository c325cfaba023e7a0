// These edit the queue's policy document. Nothing enforces it.
import { type Fields, isFields, parseObject } from "../../../util/json";
import { invalidValue, missing, SqsError } from "../errors";
import { arnOf, type SqsQueue } from "../model";
import { type SqsCall, queueOf } from "./call";
import { saveSettings } from "./queues";

const MAX_ACTIONS = 7;
const MAX_STATEMENTS = 20;
const GRANTABLE =
  /^(\*|ChangeMessageVisibility|DeleteMessage|GetQueue(Attributes|Url)|ListDeadLetterSourceQueues|PurgeQueue|(Receive|Send)Message)$/;

export function addPermission(call: SqsCall): void {
  const queue = queueOf(call);
  const label = call.input.required("Label");
  const accounts = requiredList(call, "AWSAccountIds", /^\d{12}$/, "Unable to verify.");
  const actions = requiredList(
    call,
    "Actions",
    GRANTABLE,
    "Please refer to the appropriate WSDL for a list of valid actions.",
  );
  const { document, statements } = policyDocumentOf(queue);
  if (!/^[\w-]{1,80}$/.test(label))
    throw invalidValue(
      "Label",
      label,
      "Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length.",
    );
  if (statements.some(({ Sid }) => Sid === label)) throw invalidValue("Label", label, "Already exists.");
  if (actions.length > MAX_ACTIONS)
    throw new SqsError(
      "OverLimit",
      `${actions.length} Actions were found, maximum allowed is ${MAX_ACTIONS}.`,
    );
  if (statements.length >= MAX_STATEMENTS)
    throw new SqsError("OverLimit", `A policy may have at most ${MAX_STATEMENTS} statements.`);

  const arn = arnOf(call.queues, queue, call.region);
  const added = {
    Sid: label,
    Effect: "Allow",
    Principal: { AWS: oneOrMany(accounts.map((id) => `arn:aws:iam::${id}:root`)) },
    Action: oneOrMany(actions.map((action) => `SQS:${action}`)),
    Resource: arn,
  };
  const policy = {
    Version: "2008-10-17",
    Id: `${arn}/SQSDefaultPolicy`,
    ...document,
    Statement: [...statements, added],
  };
  saveSettings(call, queue, [["Policy", JSON.stringify(policy)]]);
}

export function removePermission(call: SqsCall): void {
  const queue = queueOf(call);
  const label = call.input.required("Label");
  const { document, statements } = policyDocumentOf(queue);
  const kept = statements.filter(({ Sid }) => Sid !== label);
  if (kept.length === statements.length) throw invalidValue("Label", label, "can't find label.");
  saveSettings(call, queue, [
    ["Policy", kept.length > 0 ? JSON.stringify({ ...document, Statement: kept }) : ""],
  ]);
}

function policyDocumentOf(queue: SqsQueue): { document: Fields; statements: Fields[] } {
  const document = parseObject(queue.attributes.settings.Policy ?? "") ?? {};
  return { document, statements: [document.Statement].flat().filter(isFields) };
}

function requiredList({ input }: SqsCall, name: string, pattern: RegExp, reason: string): string[] {
  const items = input.texts(name);
  const wrong = items.find((item) => !pattern.test(item));
  if (items.length === 0) throw missing(name);
  if (wrong !== undefined) throw invalidValue(name, wrong, reason);
  return items;
}

function oneOrMany(items: string[]): string | string[] {
  return items.length === 1 ? items[0]! : items;
}
