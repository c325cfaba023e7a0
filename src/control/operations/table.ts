import type { Schema } from "@cfworker/json-schema";
import { checkShape } from "../input";
import type { OperationName } from "../routes";
import * as s from "../schemas";
import { applySeed } from "../seeds/apply";
import { exportMessages, exportSeed } from "../seeds/export";
import type { ExportRecord } from "../seeds/export-records";
import { addFault, getFaultChoices } from "./add-fault";
import {
  advanceClock,
  advanceToNextEvent,
  freezeClock,
  getClock,
  resumeClock,
  returnToRealTime,
} from "./clock";
import { getMessage, getQueue, listMessages, listQueues, listRequests } from "./inspect";
import {
  clearQueue,
  createQueue,
  deleteMessage,
  deleteQueue,
  endLease,
  moveMessages,
  sendMessages,
} from "./intervene";
import type { Scope } from "./scope";
import { createSandbox, deleteSandbox, getInfo } from "./server";
import { waitForMessage, waitUntilDrained } from "./wait";
import { whenStored } from "./when-stored";

export interface ControlOperation<Input = never, Output = unknown> {
  run(scope: Scope, input: Input): Output;
  input: Schema;
  output: Schema;
}

function define<Input = object, Output = unknown>(
  run: (scope: Scope, input: Input) => Output,
  fields: s.Fields,
  output: Schema,
): ControlOperation<NoInfer<Input>, NoInfer<Output>> {
  return { run, input: s.object(fields), output };
}

const queue = s.queueFields;
const message = { ...queue, id: s.string };
const wait = { ...queue, "timeout?": s.duration };
const strings = s.listOf(s.string);

/** The one implementation behind the library, the HTTP API, the subcommands and the dashboard. */
export const OPERATIONS = {
  getInfo: define(getInfo, {}, s.serverInfo),
  reset: define(({ realm }) => realm.reset(), {}, s.nothing),

  getClock: define(getClock, {}, s.clockInfo),
  advanceClock: define(advanceClock, { duration: s.duration }, s.clockInfo),
  advanceToNextEvent: define(advanceToNextEvent, {}, s.clockInfo),
  freezeClock: define(freezeClock, {}, s.clockInfo),
  resumeClock: define(resumeClock, {}, s.clockInfo),
  returnToRealTime: define(returnToRealTime, {}, s.clockInfo),

  listFaults: define(({ realm }) => realm.faults.list(), {}, s.listOf(s.faultInfo)),
  addFault: define(addFault, s.faultFields, s.faultInfo),
  clearFaults: define(({ realm }) => realm.faults.clear(), {}, s.nothing),
  removeFault: define(
    ({ realm }, { id }: { id: string }) => realm.faults.remove(id),
    { id: s.string },
    s.nothing,
  ),
  getFaultChoices: define(
    getFaultChoices,
    {},
    s.listOf(s.object({ protocol: s.string, operations: strings, errorCodes: strings })),
  ),

  listQueues: define(listQueues, {}, s.listOf(s.queueInfo)),
  getQueue: define(getQueue, queue, s.queueInfo),
  createQueue: define(createQueue, { ...queue, ...s.queueDescriptionFields }, s.queueInfo),
  deleteQueue: define(deleteQueue, queue, s.nothing),
  listMessages: define(
    listMessages,
    {
      ...queue,
      ...s.filterFields,
      "cursor?": s.string,
      "limit?": s.integer(1, 1000),
      "maxTextLength?": s.integer(0),
    },
    s.pageOf(s.messageInfo),
  ),
  sendMessages: define(sendMessages, { ...queue, messages: s.listOf(s.newMessage) }, s.counted),
  clearQueue: define(clearQueue, queue, s.nothing),
  getMessage: define(getMessage, message, s.messageInfo),
  deleteMessage: define(deleteMessage, message, s.nothing),
  endLease: define(endLease, message, s.nothing),
  moveMessages: define(
    moveMessages,
    { ...queue, to: s.string, "ids?": strings, "keepDequeueCount?": s.boolean },
    s.counted,
  ),
  waitForMessage: define(waitForMessage, { ...wait, ...s.filterFields }, s.messageInfo),
  waitUntilDrained: define(waitUntilDrained, wait, s.nothing),
  exportMessages: define(exportMessages, { ...queue, "cursor?": s.string }, s.pageOf(s.newMessage)),

  listRequests: define(
    listRequests,
    { "queue?": s.string, "operation?": s.string, "refused?": s.boolean },
    s.listOf(s.requestInfo),
  ),
  getTransactions: define(({ realm }) => realm.journal.transactions(), {}, s.transactions),

  applySeed: define(
    applySeed,
    { ...s.seedFields, "skipExisting?": s.boolean, "dryRun?": s.boolean, "import?": s.importStep },
    s.seedResult,
  ),
  exportSeed: define(
    exportSeed,
    { "messages?": s.boolean, "records?": s.exportAsRecords },
    s.object(s.seedFields),
  ),

  listSandboxes: define(({ realms }) => [...realms.sandboxes.keys()], {}, strings),
  createSandbox: define(createSandbox, {}, s.sandboxInfo),
  deleteSandbox: define(deleteSandbox, { id: s.string }, s.nothing),
} satisfies Record<OperationName, ControlOperation>;

export type InputOf<Name extends OperationName> = Parameters<(typeof OPERATIONS)[Name]["run"]>[1];
export type OutputOf<Name extends OperationName> = Awaited<ReturnType<(typeof OPERATIONS)[Name]["run"]>>;

/** Checks the input, runs the operation, and answers in JSON once what it did is stored. */
export async function perform(scope: Scope, name: OperationName, input: unknown): Promise<string> {
  const operation: ControlOperation = OPERATIONS[name];
  checkShape(input, operation.input);
  return whenStored(scope, async () => JSON.stringify((await operation.run(scope, input as never)) ?? {}));
}

/** The same for the one operation whose answer comes in pieces. */
export async function beginExport(scope: Scope, input: object): Promise<AsyncGenerator<ExportRecord>> {
  checkShape(input, OPERATIONS.exportSeed.input);
  return whenStored(scope, () => OPERATIONS.exportSeed.run(scope, input));
}
