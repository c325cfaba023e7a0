import { SQS } from "@aws-sdk/client-sqs";
import { connect, startEmulator } from "../../src";
import { afterThisTest, start } from "../support/emulator";

describe("await using", () => {
  test("stops a sandbox and an emulator, but not a server that was only connected to", async () => {
    let url: string;
    {
      await using emulator = await startEmulator();
      url = emulator.url;
      let sandboxUrl: string;
      {
        await using remote = await connect(url);
        await using sandbox = await remote.sandbox();
        sandboxUrl = sandbox.url;
      }
      await expect(connect(sandboxUrl)).rejects.toMatchObject({ code: "NotFound" });
      expect(await emulator.queues()).toEqual([]);
    }
    await expect(connect(url)).rejects.toThrow("Cannot reach");
  });
});

describe("a message's json", () => {
  const startWith = async (...messages) =>
    (await start({ seed: { queues: { orders: { messages } } } })).emulator.queue("orders");

  test("is decoded from text and from base64, and is undefined for all else", async () => {
    const encoded = [{ id: "é" }, [1], null].map((json) => ({ json, base64: true }));
    const orders = await startWith({ json: { id: 1 } }, "1234", ...encoded, "SEND", "", "{", "M Q = =");
    expect((await orders.messages()).map(({ json }) => json)).toStrictEqual([
      ...[{ id: 1 }, 1234, { id: "é" }, [1], null],
      ...Array(4).fill(undefined),
    ]);
    expect((await orders.page({ maxTextLength: 2 })).messages[1].json).toBeUndefined();
  });

  test("is there however the message is found", async () => {
    const orders = await startWith({ json: { id: 1 } });
    const waiting = orders.waitFor(({ json }) => json.id === 2);
    await orders.send({ json: { id: 2 }, base64: true });
    const { id } = await waiting;
    const found = [await waiting, await orders.message(id), await orders.waitFor({ search: id })];
    expect(found).toMatchObject(Array(3).fill({ json: { id: 2 } }));
  });

  test("is not looked for by a bare text, and the error says how", async () => {
    await expect((await startWith("a")).waitFor("a" as never)).rejects.toThrow('{ search: "a" }');
  });

  test("leaves it equal to what the API gives", async () => {
    const [message] = await (await startWith({ json: { id: 1 } })).messages();
    const { id, text, state, dequeueCount, insertedAt, visibleAt, expiresAt } = message;
    expect(message).toEqual({ id, text, state, dequeueCount, insertedAt, visibleAt, expiresAt });
  });
});

describe("sqs.clientConfig", () => {
  async function failing(configure = (config) => config, error = "ServiceUnavailable") {
    const { emulator } = await start({ sqs: true });
    await emulator.faults.add({ operation: "ListQueues", error });
    const sqs = new SQS(configure(emulator.sqs.clientConfig));
    afterThisTest(() => sqs.destroy());
    return () => sqs.listQueues({}).catch(({ $metadata }) => $metadata);
  }

  test.each(["ServiceUnavailable", "RequestThrottled"])("retries %s without a wait", async (error) => {
    expect(await (await failing(undefined, error))()).toMatchObject({ attempts: 3, totalRetryDelay: 0 });
  });

  test("does not retry a mistake of the client's", async () => {
    expect(await (await failing(undefined, "AccessDenied"))()).toMatchObject({ attempts: 1 });
  });

  test.each([1, 5])("obeys maxAttempts: %i", async (maxAttempts) => {
    const call = await failing((config) => ({ ...config, maxAttempts }));
    expect(await call()).toMatchObject({ attempts: maxAttempts, totalRetryDelay: 0 });
  });

  test("still retries after the SDK's quota would have run out", async () => {
    const call = await failing((config) => ({ ...config, maxAttempts: 120 }));
    expect([await call(), await call()]).toMatchObject([{ attempts: 120 }, { attempts: 120 }]);
  });

  test("gives way to the user's strategy", async () => {
    const retryStrategy = { retry: (next, args) => next(args) };
    expect(await (await failing((config) => ({ ...config, retryStrategy })))()).not.toMatchObject({
      attempts: 3,
    });
  });

  test("still works after going through JSON", async () => {
    const call = await failing((config) => ({ ...JSON.parse(JSON.stringify(config)), maxAttempts: 1 }));
    expect(await call()).toMatchObject({ httpStatusCode: 503 });
  });
});
