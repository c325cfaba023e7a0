// Fault rules and the explorer must agree on which requests are one call, whatever the SDK does with its request ids.
import { randomUUID } from "node:crypto";
import { explore } from "../../src";
import { serviceOf, startWithQueue } from "../support/emulator";
import { messageXml, raw } from "../support/raw";

const DOTNET = "azsdk-net-Storage.Queues/12.22.0";
const PYTHON = "azsdk-python-storage-queue/12.12.0";
const ATTEMPTS = 4;

/** Makes a call as an SDK does, and gives its last status, or 0 if it had no answer. */
async function callWithRetries(
  url: string,
  agent: string,
  idOf: () => string,
  [method, path, body]: string[],
) {
  let status = 0;
  for (let attempt = 0; attempt < ATTEMPTS && (status === 0 || status >= 500); attempt++) {
    const headers = { "user-agent": agent, "x-ms-client-request-id": idOf() };
    status = await raw(url, method, path, { headers, body }).then(
      (response) => response.status!,
      () => 0,
    );
  }
  return status;
}

const put = (queue: string) => ["POST", `/${queue}/messages`, messageXml("same")];

test("the log names a retry's first attempt, even once the rule is gone", async () => {
  const { emulator } = await startWithQueue();
  const send = (id: string) =>
    raw(emulator.url, "POST", "/orders/messages", {
      headers: { "user-agent": DOTNET, "x-ms-client-request-id": id },
      body: messageXml("a"),
    });
  await emulator.faults.add({ error: "ServerBusy" });
  await send("first");
  await emulator.faults.clear();
  for (const id of ["other", "first", "first"]) await send(id);
  const log = await emulator.requests({ operation: "PutMessage" });
  expect(log.map(({ retryOf }) => retryOf)).toEqual([undefined, undefined, log[0].id, undefined]);
});

const SENDERS = [
  {
    sdk: "JavaScript's SDK",
    send: (emulator) =>
      serviceOf(emulator)
        .getQueueClient("orders")
        .sendMessage("same")
        .then(
          ({ _response }) => _response.status,
          (error) => error.statusCode ?? 0,
        ),
  },
  {
    sdk: "a client that changes its id on each attempt",
    send: ({ url }) => callWithRetries(url, PYTHON, randomUUID, put("orders")),
  },
];

describe.each(SENDERS)("through $sdk", ({ send }) => {
  test("a rule counts calls, and not their retries", async () => {
    const { emulator } = await startWithQueue();
    await emulator.faults.add({ operation: "PutMessage", error: "ServerBusy", calls: 2 });
    expect([await send(emulator), await send(emulator), await send(emulator)]).toEqual([503, 503, 201]);
    expect(await emulator.faults.list()).toMatchObject([{ hits: 2 * ATTEMPTS, active: false }]);
  });

  test("one send is explored in four runs", async () => {
    const result = await explore(async (emulator) => {
      await emulator.seed({ queues: { orders: {} } });
      await send(emulator);
    });
    expect(result).toMatchObject({ runs: 4, exhausted: true });
  });
});

describe("calls that share one request id, as those of .NET's queue trigger do,", () => {
  const callAsTrigger = (url: string, request: string[]) =>
    callWithRetries(url, DOTNET, () => "one-poll", request);

  test.each([
    ["operations", ["GET", "/orders?comp=metadata"], ["GET", "/orders/messages"], 200],
    ["queues", put("orders"), put("orders-poison"), 201],
    ["texts", put("orders"), ["POST", "/orders/messages", messageXml("other")], 201],
  ])("are different calls to a rule if their %s differ", async (_, first, second, status) => {
    const { emulator, service } = await startWithQueue();
    await service.createQueue("orders-poison");
    await emulator.faults.add({ error: "ServerBusy", calls: 1 });
    expect(await callAsTrigger(emulator.url, first)).toBe(503);
    expect(await callAsTrigger(emulator.url, second)).toBe(status);
  });

  test("are different calls to a rule if they delete different messages", async () => {
    const { emulator, queue } = await startWithQueue();
    const sent = [await queue.sendMessage("a"), await queue.sendMessage("a")];
    const [first, second] = sent.map(({ messageId, popReceipt }) => [
      "DELETE",
      `/orders/messages/${messageId}?popreceipt=${encodeURIComponent(popReceipt)}`,
    ]);
    await emulator.faults.add({ error: "ServerBusy", calls: 1 });
    expect(await callAsTrigger(emulator.url, first)).toBe(503);
    expect(await callAsTrigger(emulator.url, second)).toBe(204);
  });

  test("are different calls to a rule if the first found no queue", async () => {
    const { emulator, service } = await startWithQueue();
    await emulator.faults.add({ operation: "PutMessage", latency: "1ms", calls: 1 });
    expect(await callAsTrigger(emulator.url, put("orders-poison"))).toBe(404);
    await service.createQueue("orders-poison");
    expect(await callAsTrigger(emulator.url, put("orders-poison"))).toBe(201);
    expect(await emulator.faults.list()).toMatchObject([{ hits: 1 }]);
  });

  test("are different calls to a rule once the first has succeeded", async () => {
    const { emulator } = await startWithQueue();
    await emulator.faults.add({ latency: "1ms", calls: 1 });
    await callAsTrigger(emulator.url, put("orders"));
    await callAsTrigger(emulator.url, put("orders"));
    expect(await emulator.faults.list()).toMatchObject([{ hits: 1 }]);
  });

  test("are explored as calls with ids of their own are", async () => {
    const exploreTwoSends = (ids: string[]) =>
      explore(async (emulator) => {
        await emulator.seed({ queues: { orders: {}, "orders-poison": {} } });
        await callWithRetries(emulator.url, DOTNET, () => ids[0], put("orders"));
        await callWithRetries(emulator.url, DOTNET, () => ids[1], put("orders-poison"));
      });
    const withOwnIds = await exploreTwoSends(["a", "b"]);
    expect(withOwnIds.runs).toBeGreaterThan(4);
    expect(await exploreTwoSends(["a", "a"])).toEqual(withOwnIds);
  });
});
