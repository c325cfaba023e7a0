// The control API: the table of operations behind the library's handle and HTTP. routes.ts says where each is served.
import { StoreFailedError } from "../engine/engine";
import { allFields, MAIN } from "../protocols/parts";
import { ControlError } from "../util/control-error";
import { checkSchemaInSlices, checkSchema } from "../util/schema/mismatch";
import { faultFields, faultInfo } from "../kit/faults/schemas";
import {
  requestInfo,
  transactions,
  eventCounts,
  finding,
  requestFilter,
  timelineEntry,
  traces,
} from "../kit/history/schemas";
import * as s from "../util/schema/schema";
import { inSlices } from "../util/slices";
import type { OperationName } from "./routes";
import { applySeed } from "../kit/seeds/apply";
import { exportMessages, exportSeed } from "../kit/seeds/export";
import type { ExportRecord } from "../kit/seeds/export-records";
import * as seeds from "../kit/seeds/schemas";
import * as queues from "../kit/queues/schemas";
import {
  clockInfo,
  clockMove,
  expiries,
  moveClockFields,
  nextEvent,
  workerActivity,
} from "../kit/clock/schemas";
import * as explorations from "./explorations";
import { explorationOptions, runOutcome } from "../kit/explore/schemas";
import { nextRun, sandboxInfo, serverInfo, workerInfo } from "./schemas";
import { addFault, getFaultChoices, listErrors } from "../kit/faults/operations";
import * as clock from "../kit/clock/operations";
import { getExpiries } from "../kit/clock/expiries";
import { findings } from "../kit/history/findings";
import { getMessage, getQueue, getQueueSettings, listMessages, listQueues } from "../kit/queues/inspect";
import * as change from "../kit/queues/change";
import { holdRequests, runClock } from "../kit/clock/run";
import { removeTimer, setTimer, waitForTimer } from "../kit/clock/timers";
import { type Scope, whenStored } from "../kit/scope";
import {
  createSandbox,
  deleteSandbox,
  describeWorker,
  getInfo,
  getQueueUrl,
  getSandboxNames,
} from "./server-info";
import { getPostmortem } from "../kit/history/postmortem";
import { trace } from "../kit/history/trace";
import { waitForMessage, waitUntilDrained } from "../kit/queues/wait";
import { beginStep, poolOf, reportWorker, settle, waitForOrder } from "../kit/workers/operations";
import { sleepWorker } from "../kit/workers/sleep";
import * as workers from "../kit/workers/schemas";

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
const location = queues.locationFields;
const aQueue = s.object(queue, location);
const aMessage = s.object({ ...queue, id: s.string }, location);
const someMessages = s.object({ ...queue, ids: strings }, location);
const waitFields = { ...location, timeout: s.duration };
const faultChoices = s.listOf(s.object({ protocol: s.string, operations: strings, errorCodes: strings }));
const records = s.refined(s.boolean, {
  description: "Gives JSON Lines instead: an outline, and then pages of messages",
});

export const OPERATIONS = {
  getInfo: define(none, serverInfo, (scope) => getInfo(scope, false)),
  reset: define(none, done, ({ sandbox }) => sandbox.reset()),

  getClock: define(none, clockInfo, clock.getClock),
  advanceClock: define(s.object({ duration: s.duration }, moveClockFields), clockMove, clock.advanceClock),
  runClock: define(
    s.object({ duration: s.duration }, { ...moveClockFields, patience: s.duration }),
    eventCounts,
    runClock,
  ),
  holdRequests: define(none, workerActivity, holdRequests),
  getNextEvent: define(none, s.partial({ next: nextEvent }), clock.getNextEvent),
  getExpiries: define(s.partial({ duration: s.duration }), expiries, getExpiries),
  advanceToNextEvent: define(s.partial(moveClockFields), clockMove, clock.advanceToNextEvent),
  freezeClock: define(none, clockInfo, (scope) => clock.changeClock(scope, (it) => it.freeze())),
  resumeClock: define(none, clockInfo, (scope) => clock.changeClock(scope, (it) => it.resume())),
  returnToRealTime: define(none, clockInfo, (scope) => clock.changeClock(scope, (it) => it.toRealTime())),

  setTimer: define(
    s.object({ delay: s.duration }, { worker: s.string, background: s.boolean }),
    id,
    setTimer,
  ),
  waitForTimer: define(id, done, waitForTimer),
  removeTimer: define(id, done, removeTimer),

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

  listQueues: define(none, s.listOf(queues.queueInfo), (scope) => inSlices(listQueues(scope))),
  getQueue: define(aQueue, queues.queueInfo, getQueue),
  getQueueSettings: define(aQueue, queues.queueSettings, getQueueSettings),
  getQueueUrl: define(aQueue, s.object({ url: s.string }), getQueueUrl),
  createQueue: define(
    s.object(queue, { ...location, ...allFields("queueFields") }),
    queues.queueInfo,
    change.createQueue,
  ),
  createQueues: define(
    s.object({ names: strings }, { skipExisting: s.boolean, ...location, ...allFields("queueFields") }),
    s.listOf(queues.createdQueue),
    change.createQueues,
  ),
  deleteQueue: define(aQueue, done, change.deleteQueue),
  listMessages: define(
    s.object(queue, { ...location, ...queues.pageFields }),
    queues.pageOf(queues.messageInfo),
    listMessages,
  ),
  sendMessages: define(
    s.object({ ...queue, messages: s.listOf(seeds.newMessage) }, location),
    counted,
    change.sendMessages,
  ),
  clearQueue: define(aQueue, done, change.clearQueue),
  getMessage: define(aMessage, queues.messageInfo, getMessage),
  deleteMessage: define(aMessage, done, change.deleteMessage),
  endLease: define(aMessage, done, change.endLease),
  deleteMessages: define(someMessages, counted, change.deleteMessages),
  endLeases: define(someMessages, s.listOf(queues.endedLease), change.endLeases),
  kickMessages: define(s.object(queue, { ...location, ids: strings }), counted, change.kickMessages),
  moveMessages: define(
    s.object({ ...queue, to: s.string }, { ...location, ...queues.moveFields }),
    s.object({ count: s.count, leased: s.count }),
    change.moveMessages,
  ),
  waitForMessage: define(
    s.object(queue, { ...waitFields, ...queues.filterFields }),
    queues.messageInfo,
    waitForMessage,
  ),
  waitUntilDrained: define(s.object(queue, waitFields), done, waitUntilDrained),
  exportMessages: define(
    s.object(queue, { ...location, cursor: s.string }),
    queues.pageOf(seeds.messageDescription),
    exportMessages,
  ),

  listRequests: define(requestFilter, s.listOf(requestInfo), ({ kit }, filter) =>
    kit.recorder.requestLog.list(filter),
  ),
  trace: define(s.partial({ search: s.string, id: s.string, limit: s.integer(1, 10_000) }), traces, trace),
  getFindings: define(none, s.listOf(finding), findings),
  getPostmortem: define(none, s.partial({ text: s.string }), getPostmortem),
  getTransactions: define(none, transactions, ({ kit }) => kit.recorder.requestLog.transactions(MAIN.name)),

  applySeed: define(
    s.partial({ ...seeds.seedFields, ...seeds.seedOptionFields, import: seeds.importStep }),
    seeds.seedResult,
    applySeed,
  ),
  exportSeed: { input: s.partial({ messages: s.boolean, records }), output: seeds.seed, run: exportSeed },

  addWorkers: define(
    s.partial(workers.newWorkersFields),
    s.listOf(workerInfo),
    async (scope, { name = "worker", count = 1 }) =>
      (await poolOf(scope.kit).add(name, count)).map((started) => describeWorker(scope, started)),
  ),
  waitForOrder: define(
    s.object({ id: s.string }, { after: s.oneOf(["shutdown"]) }),
    workers.workerOrder,
    waitForOrder,
  ),
  reportWorker: define(workers.workerReport, s.partial({ next: workerInfo }), async (scope, report) => {
    const next = await reportWorker(scope, report);
    return { next: next && describeWorker(scope, next) };
  }),
  sleepWorker: define(workers.sleepRequest, done, sleepWorker),
  beginStep: define(workers.newStep, workers.stepPermit, beginStep),
  endStep: define(workers.stepOutcome, done, ({ kit }, { step, ...outcome }) =>
    poolOf(kit).steps.end(step, outcome),
  ),
  settle: define(s.partial({ timeout: s.duration }), done, settle),

  getTimeline: define(none, s.listOf(timelineEntry), ({ kit }) => kit.recorder.timeline?.entries ?? []),

  listExplorations: define(none, strings, explorations.listExplorations),
  startExploration: define(explorationOptions, id, explorations.startExploration),
  nextRun: define(runOutcome, nextRun, explorations.nextRun),
  watchExploration: define(
    s.object({ id: s.string }, { after: s.count }),
    s.partial({ run: s.count }),
    explorations.watchExploration,
  ),
  deleteExploration: define(id, done, explorations.deleteExploration),

  listSandboxes: define(none, strings, ({ sandboxes }) => [...sandboxes.byId.keys()]),
  getSandboxNames: define(none, s.mapOf(s.string), getSandboxNames),
  createSandbox: define(s.partial({ name: s.string }), sandboxInfo, createSandbox),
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

/** The same for the one operation whose answer is streamed. */
export async function beginExport(scope: Scope, input: object): Promise<AsyncGenerator<ExportRecord>> {
  checkSchema(input, OPERATIONS.exportSeed.input);
  return whenStored(scope, () => exportSeed(scope, input));
}
