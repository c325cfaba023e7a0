// The test kit: one table of operations, behind the library's handle and the HTTP API.
import { StoreFailedError } from "../engine/engine";
import { allFields, MAIN } from "../protocols/parts";
import { ControlError } from "../util/control-error";
import { checkSchemaInSlices, checkSchema } from "../util/schema/mismatch";
import { faultFields, faultInfo, requestInfo, transactions } from "../kit/faults/schemas";
import * as s from "../util/schema/schema";
import { finding, traces } from "../kit/history/schemas";
import { inSlices } from "../util/slices";
import type { OperationName } from "./routes";
import { applySeed } from "../kit/seeds/apply";
import { exportMessages, exportSeed } from "../kit/seeds/export";
import type { ExportRecord } from "../kit/seeds/export-records";
import * as seeds from "../kit/seeds/schemas";
import * as c from "../kit/queues/schemas";
import { addFault, getFaultChoices } from "../kit/faults/operations";
import * as clock from "../kit/clock/operations";
import { getExpiries } from "../kit/clock/expiries";
import { getQueueSettings, listErrors } from "../kit/queues/settings";
import { findings } from "../kit/history/findings";
import { getMessage, getQueue, listMessages, listQueues, listRequests } from "../kit/queues/inspect";
import * as intervene from "../kit/queues/change";
import { holdRequests, runClock } from "../kit/clock/run";
import { type Scope, whenStored } from "../kit/scope";
import { createSandbox, deleteSandbox, getInfo } from "./server-info";
import { trace } from "../kit/history/trace";
import { waitForMessage, waitUntilDrained } from "../kit/queues/wait";

export interface ControlOperation<Input = never, Output = unknown> {
  input: s.Schema<Input>;
  output: s.Schema<Output>;
  run(scope: Scope, input: Input): unknown;
}

function define<Input, Output>(
  input: s.Schema<Input>,
  output: s.Schema<Output>,
  run: (scope: Scope, input: NoInfer<Input>) => NoInfer<Output> | Promise<NoInfer<Output>>,
): ControlOperation<Input, Output> {
  return { input, output, run };
}

const none = s.object({});
const done = s.standingFor<void>(none);
const id = s.object({ id: s.string });
const strings = s.listOf(s.string);
const counted = s.object({ count: s.count });
const queue = { queue: s.string };
const location = c.locationFields;
const aQueue = s.object(queue, location);
const aMessage = s.object({ ...queue, id: s.string }, location);
const waitFields = { ...location, timeout: s.duration };
const faultChoices = s.listOf(s.object({ protocol: s.string, operations: strings, errorCodes: strings }));
const records = s.refined(s.boolean, {
  description: "Gives JSON Lines instead: an outline, and then pages of messages",
});

export const OPERATIONS = {
  getInfo: define(none, c.serverInfo, (scope) => getInfo(scope, false)),
  reset: define(none, done, ({ sandbox }) => sandbox.reset()),

  getClock: define(none, c.clockInfo, clock.getClock),
  advanceClock: define(
    s.object({ duration: s.duration }, c.moveClockFields),
    c.clockMove,
    clock.advanceClock,
  ),
  runClock: define(
    s.object({ duration: s.duration }, { ...c.moveClockFields, patience: s.duration }),
    c.eventCounts,
    runClock,
  ),
  holdRequests: define(none, c.pulse, holdRequests),
  getNextEvent: define(none, s.partial({ next: c.nextEvent }), clock.getNextEvent),
  getExpiries: define(s.partial({ duration: s.duration }), c.expiries, getExpiries),
  advanceToNextEvent: define(s.partial(c.moveClockFields), c.clockMove, clock.advanceToNextEvent),
  freezeClock: define(none, c.clockInfo, (scope) => clock.changeClock(scope, (it) => it.freeze())),
  resumeClock: define(none, c.clockInfo, (scope) => clock.changeClock(scope, (it) => it.resume())),
  returnToRealTime: define(none, c.clockInfo, (scope) => clock.changeClock(scope, (it) => it.toRealTime())),

  listFaults: define(none, s.listOf(faultInfo), ({ kit }) => kit.faults.list()),
  addFault: define(
    s.partial({ ...faultFields, protocol: s.standingFor<string>(location.protocol) }),
    faultInfo,
    addFault,
  ),
  clearFaults: define(none, done, ({ kit }) => kit.faults.clear()),
  removeFault: define(id, done, ({ kit }, input) => kit.faults.remove(input.id)),
  getFaultChoices: define(none, faultChoices, getFaultChoices),
  listErrors: define(
    none,
    s.listOf(s.object({ protocol: s.string, code: s.string, status: s.count })),
    listErrors,
  ),

  listQueues: define(none, s.listOf(c.queueInfo), (scope) => inSlices(listQueues(scope))),
  getQueue: define(aQueue, c.queueInfo, getQueue),
  getQueueSettings: define(aQueue, c.queueSettings, getQueueSettings),
  createQueue: define(
    s.object(queue, { ...location, ...allFields("queueFields") }),
    c.queueInfo,
    intervene.createQueue,
  ),
  deleteQueue: define(aQueue, done, intervene.deleteQueue),
  listMessages: define(
    s.object(queue, { ...location, ...c.pageFields }),
    c.pageOf(c.messageInfo),
    listMessages,
  ),
  sendMessages: define(
    s.object({ ...queue, messages: s.listOf(seeds.newMessage) }, location),
    counted,
    intervene.sendMessages,
  ),
  clearQueue: define(aQueue, done, intervene.clearQueue),
  getMessage: define(aMessage, c.messageInfo, getMessage),
  deleteMessage: define(aMessage, done, intervene.deleteMessage),
  endLease: define(aMessage, done, intervene.endLease),
  kickMessages: define(s.object(queue, { ...location, ids: strings }), counted, intervene.kickMessages),
  moveMessages: define(
    s.object({ ...queue, to: s.string }, { ...location, ...c.moveFields }),
    counted,
    intervene.moveMessages,
  ),
  waitForMessage: define(
    s.object(queue, { ...waitFields, ...c.filterFields }),
    c.messageInfo,
    waitForMessage,
  ),
  waitUntilDrained: define(s.object(queue, waitFields), done, waitUntilDrained),
  exportMessages: define(
    s.object(queue, { ...location, cursor: s.string }),
    c.pageOf(seeds.messageDescription),
    exportMessages,
  ),

  listRequests: define(c.requestFilter, s.listOf(requestInfo), listRequests),
  trace: define(s.partial({ search: s.string, id: s.string, limit: s.integer(1, 10_000) }), traces, trace),
  getFindings: define(none, s.listOf(finding), findings),
  getTransactions: define(none, transactions, ({ kit }) => kit.recorder.requestLog.transactions(MAIN.name)),

  applySeed: define(
    s.partial({ ...seeds.seedFields, ...seeds.seedOptionFields, import: seeds.importStep }),
    seeds.seedResult,
    applySeed,
  ),
  exportSeed: { input: s.partial({ messages: s.boolean, records }), output: seeds.seed, run: exportSeed },

  listSandboxes: define(none, strings, ({ sandboxes }) => [...sandboxes.byId.keys()]),
  createSandbox: define(none, c.sandboxInfo, createSandbox),
  deleteSandbox: define(id, done, deleteSandbox),
} satisfies Record<OperationName, object>;

export type InputOf<Name extends OperationName> = s.Infer<(typeof OPERATIONS)[Name]["input"]>;
export type OutputOf<Name extends OperationName> = s.Infer<(typeof OPERATIONS)[Name]["output"]>;

/** Checks the input, runs the operation, and answers in JSON once what it did is stored. */
export async function perform(scope: Scope, name: OperationName, input: unknown): Promise<string> {
  const operation = OPERATIONS[name] as ControlOperation;
  await inSlices(checkSchemaInSlices(input, operation.input));
  scope.context.target.operation = name;
  scope.context.target.queue = (input as { queue?: string }).queue ?? "";
  const answer = await whenStored(scope, async () =>
    JSON.stringify((await operation.run(scope, input as never)) ?? {}),
  ).catch((error: unknown) => {
    if (!(scope.isRecorded && error instanceof StoreFailedError) || scope.sandbox.engine.store.inMemory)
      throw error;
    const advice = "Do not repeat this: it is recorded, and is finished when the store can be written again.";
    throw new ControlError("Unavailable", `${error.message.replace(/\.$/, "")}. ${advice}`);
  });
  scope.sandbox.changed.raise();
  return answer;
}

/** The same for the one operation whose answer comes in pieces. */
export async function beginExport(scope: Scope, input: object): Promise<AsyncGenerator<ExportRecord>> {
  checkSchema(input, OPERATIONS.exportSeed.input);
  return whenStored(scope, () => exportSeed(scope, input));
}
