import { ControlError } from "../util/control-error";

/** Where each control operation is under /_api, and what it does. Servers and clients both read this. */
export const ROUTES = {
  getInfo: ["GET", "/info", "The version and the accounts"],
  reset: ["POST", "/reset", "Remove all queues, faults and logs, and set the clock right"],

  getClock: ["GET", "/clock", "Message time"],
  advanceClock: ["POST", "/clock/advance", "Move message time forward"],
  runClock: ["POST", "/clock/run", "Move it from event to event, letting the workers react at each"],
  holdRequests: ["POST", "/clock/hold", "Hold requests back until it next moves, or for a second"],
  getNextEvent: ["GET", "/clock/next", "What will happen next, without moving it"],
  getExpiries: ["GET", "/clock/expiries", "How many messages a step would expire, by default the next one"],
  advanceToNextEvent: ["POST", "/clock/next", "Move it to when a message next appears or expires"],
  freezeClock: ["POST", "/clock/freeze", "Stop message time"],
  resumeClock: ["POST", "/clock/resume", "Let it run on from where it is"],
  returnToRealTime: [
    "POST",
    "/clock/real",
    "Go back to real time. Messages keep what is left of their times",
  ],

  setTimer: ["POST", "/clock/timers", "Set a timer on message time"],
  waitForTimer: ["GET", "/clock/timers/:id", "Wait until a timer is due. Hanging up removes it"],
  removeTimer: ["DELETE", "/clock/timers/:id", "Cancel a timer, or say that its callback has run"],

  listFaults: ["GET", "/faults", "The fault rules, with their hits"],
  addFault: ["POST", "/faults", "Add a fault rule"],
  clearFaults: ["DELETE", "/faults", "Remove all fault rules"],
  removeFault: ["DELETE", "/faults/:id", "Remove a fault rule"],
  getFaultChoices: ["GET", "/fault-choices", "The operations and errors that a rule may name"],
  listErrors: ["GET", "/errors", "Those errors, each with its status"],

  listQueues: ["GET", "/queues", "All queues, with their counts"],
  getQueue: ["GET", "/queues/:queue", "One queue's counts"],
  getQueueSettings: ["GET", "/queues/:queue/settings", "Its settings, and its links to dead-letter queues"],
  getQueueUrl: ["GET", "/queues/:queue/url", "The URL that its service's SDK has for it. It need not exist"],
  createQueue: ["PUT", "/queues/:queue", "Create a queue"],
  createQueues: [
    "POST",
    "/queues",
    "Create queues in order, up to some hundreds or until one would be refused. Call again with the rest",
  ],
  deleteQueue: ["DELETE", "/queues/:queue", "Delete a queue"],
  listMessages: ["GET", "/queues/:queue/messages", "A page of messages in order of arrival, hidden ones too"],
  sendMessages: ["POST", "/queues/:queue/messages", "Send messages, all or none"],
  clearQueue: ["DELETE", "/queues/:queue/messages", "Delete all messages"],
  getMessage: ["GET", "/queues/:queue/messages/:id", "One message"],
  deleteMessage: ["DELETE", "/queues/:queue/messages/:id", "Delete a message, without a receipt"],
  endLease: ["POST", "/queues/:queue/messages/:id/end-lease", "End a message's lease or delay now"],
  deleteMessages: ["POST", "/queues/:queue/delete-messages", "Delete the messages with these ids"],
  endLeases: ["POST", "/queues/:queue/end-leases", "End the leases or delays of the messages with these ids"],
  kickMessages: ["POST", "/queues/:queue/kick", "Make buried messages ready"],
  moveMessages: ["POST", "/queues/:queue/move", "Move messages to another queue of the account"],
  waitForMessage: ["GET", "/queues/:queue/wait", "Wait in real time for a message that fits"],
  waitUntilDrained: ["GET", "/queues/:queue/drained", "Wait in real time until the queue holds nothing"],
  exportMessages: ["GET", "/queues/:queue/export", "A page of messages in the seed format"],

  listRequests: ["GET", "/requests", "The last 1,000 requests, or the last 1,000 refusals, oldest first"],
  trace: ["GET", "/trace", "The history of each message with this id or text, even if it is gone"],
  getFindings: ["GET", "/findings", "What the history shows to be wrong with the consumers"],
  getPostmortem: [
    "GET",
    "/postmortem",
    "The findings and the stories of messages, as text for a failed test",
  ],
  getTransactions: ["GET", "/transactions", "What the real service would bill, by operation"],

  applySeed: ["POST", "/seed", "Apply a seed, all or nothing"],
  exportSeed: ["GET", "/export", "Everything, in the seed format"],

  addWorkers: ["POST", "/workers", "Give new workers their names and their own client settings"],
  waitForOrder: [
    "GET",
    "/workers/:id/order",
    "Wait until a worker is to shut down or die. Hanging up ends the worker",
  ],
  reportWorker: [
    "POST",
    "/workers/:id/events",
    "Say what has become of a worker, and get its next start if it has one",
  ],
  sleepWorker: [
    "POST",
    "/workers/:id/sleep",
    "Wait for message time to pass, or for a queue to have a message",
  ],
  beginStep: ["POST", "/workers/:id/steps", "Wait for a step's turn, and learn what to do with it"],
  endStep: ["POST", "/steps/:step", "Say how a step has ended"],
  settle: [
    "GET",
    "/settled",
    "Wait until the queues that are read are empty, and the workers are between messages",
  ],

  getTimeline: ["GET", "/timeline", "All that has happened in an explored run, in order and across workers"],

  listExplorations: ["GET", "/explorations", "The ids of the searches that are under way"],
  startExploration: ["POST", "/explorations", "Begin a search for the faults that break a scenario"],
  nextRun: [
    "POST",
    "/explorations/:id/next",
    "Say how the last run ended, and get the next one or the result",
  ],
  watchExploration: [
    "GET",
    "/explorations/:id/watch",
    "Wait until a run is cut short. Hanging up deletes the exploration",
  ],
  deleteExploration: ["DELETE", "/explorations/:id", "Give a search up"],

  listSandboxes: ["GET", "/sandboxes", "The ids of the sandboxes"],
  getSandboxNames: ["GET", "/sandbox-names", "The names of those that have one, by their ids"],
  createSandbox: ["POST", "/sandboxes", "Create a sandbox"],
  deleteSandbox: ["DELETE", "/sandboxes/:id", "Remove a sandbox and all that it holds"],
} as const;

export type OperationName = keyof typeof ROUTES;

export function hasBody(method: string): boolean {
  return method === "POST" || method === "PUT";
}

/** A URL loses the segments "." and "..", even if they are escaped, so a name of dots gets one more "@" in front. */
const DOTS = /^@*\.+$/;

export function nameInPath(segment: string): string {
  return DOTS.test(segment) ? segment.replace(/^@/, "") : segment;
}

/** The HTTP request for an operation. Fields that are not in the path go into the body, or else the query. */
export function requestFor(
  name: OperationName,
  input: object,
): { method: string; path: string; body?: string } {
  const [method, template] = ROUTES[name];
  const fields: Record<string, unknown> = { ...input };
  const path = template.replace(/:(\w+)/g, (_, field: string) => {
    const value = String(fields[field]);
    delete fields[field];
    // An empty segment would turn the deletion of one thing into the deletion of all.
    if (value === "") throw new ControlError("NotFound", `There is no ${field} "".`);
    return encodeURIComponent(DOTS.test(value) ? `@${value}` : value);
  });
  return hasBody(method)
    ? { method, path, body: JSON.stringify(fields) }
    : { method, path: path + queryOf(fields) };
}

/** With its question mark, or empty. */
export function queryOf(fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined) as [string, string][];
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : "";
}
