// One table of cases for queuestone/functions and for the real trigger. They must run the function alike, make the same
// calls in the same order, and leave the same queues. Empty polls are left out, since their number depends on time.
import { type Emulator, startEmulator } from "../../../src";
import { appWith, base64, startFunctions } from "../../functions/support";
import { eventually } from "../../support/emulator";
import { spawnScenario } from "./programs";

interface Case {
  /** Stored as they are. */
  texts: string[];
  /** The calls that both must make: the first letter of each, with M for the check of the queue. */
  calls: string;
  options?: Record<string, string | number>;
  queue?: string;
  rule?: object;
  function?: "script" | "route" | "none";
  /** Done before the start. With it, the texts are not stored. */
  prepare?(emulator: Emulator): Promise<unknown>;
  /** Done once the first call has been made. */
  meanwhile?(emulator: Emulator): Promise<unknown>;
}

const encoded = (...texts: string[]) => texts.map(base64);
const ONE_AT_A_TIME = { batchSize: 1, newBatchThreshold: 0 };
const LONG_NAME = "q".repeat(57);
const busy = (operation: string, more = {}) => ({ operation, error: "ServerBusy", ...more });
const untilLeased = (emulator: Emulator) =>
  eventually(async () => expect((await emulator.queue("orders").counts()).leased).toBe(1), 60_000);

export const CASES: Record<string, Case> = {
  "a success": { texts: encoded("é ☃ <&>"), calls: "M G D" },
  "an empty text": { texts: [""], calls: "M G D" },
  "two failures, then a success": { texts: encoded("fail 2"), calls: "M G U G U G D" },
  "five failures": { texts: encoded("fail 9"), calls: "M G U G U G U G U G P C P D" },
  "maxDequeueCount 1": { texts: encoded("fail 9"), options: { maxDequeueCount: 1 }, calls: "M G P C P D" },
  "a delay after a failure, with another message meanwhile": {
    texts: encoded("fail 1", "other"),
    options: { ...ONE_AT_A_TIME, visibilityTimeout: "00:00:04" },
    calls: "M G U G D G D",
  },
  "one at a time": { texts: encoded("a", "b", "c"), options: ONE_AT_A_TIME, calls: "M G D G D G D" },
  "a batch runs side by side": { texts: encoded("wait 1600", "wait 800", "now"), calls: "M G D D D" },
  "the next batch waits for the threshold": {
    texts: encoded("now", "wait 800", "wait 2400", "fourth"),
    options: { batchSize: 3, newBatchThreshold: 1 },
    calls: "M G D D G D D",
  },
  "a message that arrives above the count": {
    texts: [],
    prepare: (emulator) =>
      emulator.seed({ queues: { orders: { messages: [{ text: base64("old"), dequeueCount: 5 }] } } }),
    calls: "M G P C P D",
  },
  "texts that are not base64, beside one that is": {
    texts: ['{"id":1}', base64("good"), "YQ"],
    calls: "M G P C P D P D D",
  },
  "base64 with white space, which goes to poison without it": {
    texts: [base64("fail 9").replace(/^..../, "$& \n")],
    options: { maxDequeueCount: 1 },
    calls: "M G P C P D",
  },
  "bytes that are not UTF-8": {
    texts: [base64(Buffer.of(0xff, 0))],
    options: { maxDequeueCount: 2 },
    calls: "M G U G P C P D",
  },
  "no encoding, with an output": {
    texts: ["send <a>&b"],
    options: { messageEncoding: "None" },
    calls: "M G P C P D",
  },
  "no encoding, with poison": {
    texts: ["fail 9"],
    options: { messageEncoding: "None", maxDequeueCount: 1 },
    calls: "M G P C P D",
  },
  "a failure in a poison queue": { texts: encoded("fail 9"), queue: "orders-poison", calls: "M G" },
  "text that is not base64 in a poison queue": { texts: ["{}"], queue: "orders-poison", calls: "M G" },
  "a name too long for a poison queue": { texts: encoded("fail 9"), queue: LONG_NAME, calls: "M G" },
  "outputs, in order and before the delete": { texts: encoded("send a b c"), calls: "M G P C P P P D" },
  "an output named by a property": {
    texts: encoded('{"Region":"North"}'),
    function: "route",
    calls: "M G P C P D",
  },
  "an output that fails for good": {
    texts: encoded("send a"),
    rule: busy("PutMessage", { calls: 1 }),
    calls: "M G P P P P P P U G P C P D",
  },
  "a delete whose reply is lost": {
    texts: encoded("a"),
    rule: { operation: "DeleteMessage", dropResponse: true, attempts: 1 },
    calls: "M G D D",
  },
  "a poll that fails for good": {
    texts: encoded("a"),
    rule: busy("GetMessages", { calls: 1 }),
    calls: "M G G G G G G M G D",
  },
  "a queue that comes later": {
    texts: [],
    prepare: async () => {},
    meanwhile: (emulator) => emulator.seed({ queues: { orders: { messages: encoded("late") } } }),
    calls: "M M G D",
  },
  "a message that is deleted while its function runs": {
    texts: encoded("wait 2000"),
    meanwhile: (emulator) => untilLeased(emulator).then(() => emulator.queue("orders").clear()),
    calls: "M G D",
  },
  "a disabled function": { texts: encoded("a"), function: "none", calls: "" },
};

/** It takes the real trigger over five minutes. More polls than these would fill the request log. */
export const RENEWAL: Case = {
  texts: encoded("wait 310000"),
  options: { maxPollingInterval: "00:00:10" },
  calls: "M G U D",
};

function settingsOf({ queue = "orders", function: running = "script" }: Case) {
  const disabled = ["script", "route"].filter((name) => name !== running);
  return {
    InQueue: queue,
    OutQueue: "Out",
    ...Object.fromEntries(disabled.map((name) => [`AzureWebJobs.${name}.Disabled`, "true"])),
  };
}

/** The same as TableFunctions.cs. */
function functionsFor(lines: string[]) {
  return ({ app, output }) => {
    const returning = (queueName: string) => ({
      queueName: "%InQueue%",
      return: output.storageQueue({ queueName }),
    });
    app.storageQueue("script", {
      ...returning("%OutQueue%"),
      async handler(text, { triggerMetadata: { dequeueCount } }) {
        lines.push(`${text} ${dequeueCount}`);
        const [verb, ...words] = text.split(" ");
        if (verb === "fail" && dequeueCount <= Number(words[0])) throw new Error(text);
        if (verb === "wait") await new Promise((resolve) => setTimeout(resolve, Number(words[0])));
        return verb === "send" ? words : undefined;
      },
    });
    app.storageQueue("route", {
      ...returning("out-{Region}"),
      handler: ({ Region }) => (lines.push(Region), "routed"),
    });
  };
}

async function prepared({ texts, queue = "orders", rule, prepare }: Case) {
  const emulator = await startEmulator();
  await (prepare?.(emulator) ?? emulator.seed({ queues: { [queue]: { messages: texts } } }));
  if (rule) await emulator.faults.add(rule);
  return emulator;
}

async function outcomeOf(emulator: Emulator, lines: string[]) {
  const traces = await emulator.trace();
  const requests = (await emulator.requests())
    .filter(({ operation, outcome, messages }) => operation !== "GetMessages" || outcome !== "OK" || messages)
    .filter(
      ({ operation, outcome }, index, all) =>
        operation !== "GetQueueMetadata" ||
        outcome !== all[index - 1]?.outcome ||
        all[index - 1].operation !== operation,
    );
  const calls = requests.map(({ id, operation, queue, outcome, callId, messageIds = [] }) => ({
    operation,
    queue,
    outcome,
    sharesIdWith: requests.findIndex((other) => other.callId === callId),
    texts: messageIds.map((messageId) => traces.find((trace) => trace.id === messageId)?.text),
    hiddenMs: traces
      .flatMap(({ events }) => events.filter(({ request }) => request === id))
      .map(({ hiddenMs }) => hiddenMs),
  }));
  const queues = [];
  for (const { name } of await emulator.queues()) {
    const messages = await emulator.queue(name).messages();
    queues.push([name, messages.map(({ text, state, dequeueCount }) => ({ text, state, dequeueCount }))]);
  }
  // The handlers of one batch begin in any order.
  return { runs: lines.toSorted(), calls, queues };
}

export type Outcome = Awaited<ReturnType<typeof outcomeOf>>;
export const lettersOf = ({ calls }: Outcome) =>
  calls.map(({ operation }) => (operation === "GetQueueMetadata" ? "M" : operation[0])).join(" ");
const firstCall = (emulator: Emulator) =>
  eventually(async () => expect(await emulator.requests()).not.toEqual([]), 60_000);

export async function outcomeInRunner(given: Case): Promise<Outcome> {
  const emulator = await prepared(given);
  const lines: string[] = [];
  try {
    if (given === RENEWAL) jest.useFakeTimers();
    const folder = appWith(functionsFor(lines), { "host.json": { extensions: { queues: given.options } } });
    await startFunctions(folder, emulator, { settings: settingsOf(given) });
    if (given.meanwhile) await firstCall(emulator).then(() => given.meanwhile(emulator));
    await emulator.clock.run("6m", given === RENEWAL ? { timers: jest } : {});
    return await outcomeOf(emulator, lines);
  } finally {
    jest.useRealTimers();
    await emulator.stop();
  }
}

/** The function that it resolves with waits for the calls, and a little for any that should not come. */
export async function startRealTrigger(given: Case): Promise<() => Promise<Outcome>> {
  const emulator = await prepared(given);
  const settings = { AzureWebJobsStorage: emulator.connectionString, ...settingsOf(given), ...given.options };
  const host = spawnScenario("table", ...Object.entries(settings).map((pair) => pair.join("=")));
  return async () => {
    try {
      if (given.meanwhile) await firstCall(emulator).then(() => given.meanwhile(emulator));
      const count = given.calls.split(" ").filter(Boolean).length;
      const hasAll = async () =>
        expect((await outcomeOf(emulator, [])).calls.length).toBeGreaterThanOrEqual(count);
      await eventually(hasAll, given === RENEWAL ? 400_000 : 60_000).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, count > 0 ? 500 : 5000));
      await host.stop();
      return await outcomeOf(emulator, host.lines);
    } finally {
      await host.kill();
      await emulator.stop();
    }
  };
}
