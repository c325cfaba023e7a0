import { countOf, eventually, peekTexts, queueNames, receiveOne, serviceOf, WAYS } from "../support/emulator";

const texts = (messages) => messages.map((message) => message.text);

describe.each(WAYS)("$way", ({ begin }) => {
  describe("the clock", () => {
    test("freezes, advances exactly, and resumes from where it is", async () => {
      const { emulator, queue } = await begin();
      const frozen = await emulator.clock.freeze();
      await queue.sendMessage("a", { visibilityTimeout: 90 });
      await emulator.clock.advance("1m29s999ms");
      expect(await peekTexts(queue)).toEqual([]);
      const { now } = await emulator.clock.advance(1);
      expect([Date.parse(now) - Date.parse(frozen.now), await peekTexts(queue)]).toEqual([90_000, ["a"]]);
      expect(await emulator.clock.resume()).toMatchObject({ frozen: false });
      await eventually(async () => expect((await emulator.clock.get()).now > now).toBe(true));
    });

    test("steps from one due event to the next", async () => {
      const { emulator, queue } = await begin();
      await queue.sendMessage("a", { visibilityTimeout: 3600, messageTimeToLive: 7200 });
      await emulator.clock.advanceToNext();
      expect(await peekTexts(queue)).toEqual(["a"]);
      await emulator.clock.advanceToNext();
      expect(await countOf(queue)).toBe(0);
      await expect(emulator.clock.advanceToNext()).rejects.toThrow("Nothing is due");
    });

    test("goes back to real time, and messages keep what is left of their times", async () => {
      const { emulator, queue } = await begin();
      await emulator.clock.advance("3d");
      await emulator.clock.freeze();
      await queue.sendMessage("held");
      const held = await receiveOne(queue, 600);
      await queue.sendMessage("later", { visibilityTimeout: 3600, messageTimeToLive: 7200 });
      expect(await emulator.clock.toRealTime()).toMatchObject({ offsetMs: 0, frozen: false });

      const minutesTo = (time) => Math.round((new Date(time).getTime() - Date.now()) / 60_000) + 0;
      const [leased, delayed] = await emulator.queue("orders").messages();
      expect([leased.visibleAt, delayed.visibleAt, delayed.expiresAt].map(minutesTo)).toEqual([10, 60, 120]);
      const { nextVisibleOn } = await queue.updateMessage(held.messageId, held.popReceipt, undefined, 120);
      const { insertedOn, expiresOn } = await queue.sendMessage("new", { messageTimeToLive: 300 });
      const times = [(await emulator.clock.get()).now, insertedOn, nextVisibleOn, expiresOn];
      expect(times.map(minutesTo)).toEqual([0, 0, 2, 5]);
      await emulator.clock.advance("1h");
      expect(await peekTexts(queue)).toEqual(["held", "later"]);
    });

    test.each(["30", "-5s", "soon", NaN, -1, "99999d"])("does not advance by %j", async (duration) => {
      const { emulator } = await begin();
      await expect(emulator.clock.advance(duration)).rejects.toThrow(/^duration: /);
      expect((await emulator.clock.get()).offsetMs).toBe(0);
    });
  });

  describe("inspection", () => {
    test("shows every state and changes nothing", async () => {
      const { emulator, queue } = await begin();
      await queue.sendMessage("held");
      const { messageId, popReceipt } = await receiveOne(queue);
      await queue.sendMessage("later", { visibilityTimeout: 60, messageTimeToLive: -1 });
      await queue.sendMessage(btoa("a Needle"));
      const orders = emulator.queue("orders");
      const { revision } = await orders.info();
      expect(await orders.counts()).toEqual({ ready: 1, delayed: 1, leased: 1, total: 3 });
      expect(await orders.messages({ state: "leased" })).toMatchObject([
        { id: messageId, text: "held", dequeueCount: 1 },
      ]);
      expect(await orders.messages({ state: "delayed" })).toMatchObject([{ text: "later", expiresAt: null }]);
      expect(await orders.messages({ search: "needle" })).toMatchObject([{ state: "ready" }]);
      expect((await orders.info()).revision).toBe(revision);
      expect((await emulator.transactions()).total).toBe(5);
      await queue.deleteMessage(messageId, popReceipt);
      await expect(emulator.queue("ordres").messages()).rejects.toThrow('There is no queue named "ordres"');
    });

    test("pages give each message once while others are deleted, and searches go past the first page", async () => {
      const orders = (await begin()).emulator.queue("orders");
      const sent = Array.from({ length: 6000 }, (_, index) => `m${index}`);
      await orders.send(sent);
      const first = await orders.page({ limit: 2 });
      await orders.deleteMessage(first.messages[1].id);
      expect(texts((await orders.page({ limit: 2, cursor: first.nextCursor })).messages)).toEqual([
        "m2",
        "m3",
      ]);
      expect(texts(await orders.messages())).toEqual(sent.toSpliced(1, 1));
      expect(texts(await orders.messages({ search: "m599" }))).toEqual(
        sent.filter((text) => text.includes("m599")),
      );
      expect(await orders.messages({ search: "m5", limit: 3 })).toHaveLength(3);
    });

    test("waitFor waits for the queue and the message, even on a frozen clock", async () => {
      const { emulator, service } = await begin();
      await emulator.clock.freeze();
      const waiting = emulator.queue("poison").waitFor((message) => message.text.includes("42"));
      const poison = service.getQueueClient("poison");
      await poison.create();
      for (const text of ["order 41", "order 42"]) await poison.sendMessage(text);
      expect((await waiting).text).toBe("order 42");
    });

    test("a wait that times out shows what the queue holds", async () => {
      const { emulator, queue } = await begin();
      await queue.sendMessage("stuck");
      const { messageId, popReceipt } = await receiveOne(queue);
      const orders = emulator.queue("orders");
      const content = /0 ready, 0 delayed and 1 leased:\n {2}leased, dequeue count 1: stuck/;
      await expect(orders.waitUntilDrained({ timeout: 20 })).rejects.toThrow(content);
      await expect(orders.waitFor({ search: "other" }, { timeout: "20ms" })).rejects.toThrow(content);
      await expect(emulator.queue("ordres").waitUntilDrained()).rejects.toThrow("There is no queue");
      await Promise.all([orders.waitUntilDrained(), queue.deleteMessage(messageId, popReceipt)]);
    });

    test("requests are logged with their reason, and counted with the share of empty polls", async () => {
      const { emulator, service, queue } = await begin();
      await queue.sendMessage("a");
      for (let poll = 0; poll < 4; poll++) await receiveOne(queue);
      await service.getQueueClient("missing").exists();
      expect(await emulator.requests({ refused: true })).toMatchObject([
        {
          client: "127.0.0.1",
          operation: "GetQueueMetadata",
          queue: "missing",
          status: 404,
          outcome: "QueueNotFound",
          reason: expect.any(String),
        },
      ]);
      expect(await emulator.transactions()).toMatchObject({
        total: 7,
        emptyPollShare: 0.75,
        operations: { GetMessages: { count: 4, emptyPolls: 3 } },
      });
    });

    test("a watcher is told the state, the changes, and each arrival", async () => {
      const { emulator, queue } = await begin();
      const events = [];
      const watcher = await emulator.watch((event) => events.push(event), { queue: "orders" });
      await queue.sendMessage("brief\n\n\u2028");
      await queue.delete();
      const latest = (type) => events.findLast((event) => event.type === type)?.data;
      await eventually(() => expect(latest("queues").deleted).toMatchObject([{ name: "orders" }]));
      expect([latest("clock").frozen, latest("faults"), latest("message").text]).toEqual([
        false,
        [],
        "brief\u2028",
      ]);
      await eventually(() => expect(latest("requests").at(-1).operation).toBe("DeleteQueue"));
      watcher.stop();
      await watcher.ended;
    });
  });

  describe("intervention", () => {
    test("ends a lease, and deletes without a receipt", async () => {
      const { emulator, queue } = await begin();
      await queue.sendMessage("a");
      const { messageId } = await receiveOne(queue);
      await emulator.queue("orders").endLease(messageId);
      expect(await receiveOne(queue)).toMatchObject({ messageId, dequeueCount: 2 });
      await expect(emulator.queue("orders").deleteMessage("")).rejects.toMatchObject({ code: "NotFound" });
      await emulator.queue("orders").deleteMessage(messageId);
      expect(await countOf(queue)).toBe(0);
    });

    test("moves poison back to work with new attempts", async () => {
      const { emulator, queue } = await begin();
      await emulator.seed({
        queues: { poison: { messages: Array(2500).fill({ text: "bad", dequeueCount: 5 }) } },
      });
      const poison = emulator.queue("poison");
      const [{ id }] = await poison.messages({ limit: 1 });
      await expect(poison.moveTo("ordres")).rejects.toThrow("There is no queue");
      await expect(poison.moveTo("orders", { ids: [id, "unknown"] })).rejects.toThrow("no message");
      expect(await poison.moveTo("orders", { ids: [id], keepDequeueCount: true })).toBe(1);
      expect(await poison.moveTo("orders")).toBe(2499);
      expect([await receiveOne(queue), await receiveOne(queue)]).toMatchObject([
        { messageId: id, dequeueCount: 6 },
        { dequeueCount: 1 },
      ]);
      expect([(await poison.counts()).total, await countOf(queue)]).toEqual([0, 2500]);
    });

    test("reset empties everything", async () => {
      const { emulator, service, queue } = await begin({ strict: true });
      await service.setProperties({ hourMetrics: { enabled: true, includeAPIs: true } });
      await emulator.faults.add({ error: "ServerBusy" });
      await emulator.clock.advance("1d");
      await emulator.clock.freeze();
      await emulator.reset();
      expect([await emulator.faults.list(), await emulator.requests(), await queueNames(service)]).toEqual([
        [],
        [],
        [],
      ]);
      expect(await emulator.clock.get()).toMatchObject({ offsetMs: 0, frozen: false });
      expect((await service.getProperties()).hourMetrics.enabled).toBe(false);
      await queue.create();
    });
  });

  test("a sandbox has its own queues, clock, faults, log and reset", async () => {
    const { emulator, queue } = await begin();
    const [one, two] = await Promise.all([emulator.sandbox(), emulator.sandbox()]);
    const [first, second] = [one, two].map((sandbox) => serviceOf(sandbox).getQueueClient("orders"));
    for (const client of [queue, first, second]) await client.create().then(() => client.sendMessage("a"));
    await one.clock.advance("8d");
    expect(await Promise.all([queue, first, second].map(countOf))).toEqual([1, 0, 1]);
    await one.faults.add({ error: "AccountIsDisabled" });
    await expect(countOf(first)).rejects.toMatchObject({ statusCode: 403 });
    expect(await two.requests({ refused: true })).toEqual([]);
    await Promise.all([one.reset(), emulator.reset()]);
    expect([await one.queues(), await countOf(second)]).toEqual([[], 1]);
    await two.stop();
    await expect(countOf(second)).rejects.toMatchObject({ code: "InvalidUri" });
    await expect(two.queues()).rejects.toThrow("There is no sandbox");
  });
});
