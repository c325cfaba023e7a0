import {
  countOf,
  peekTexts,
  queueNames,
  receiveOne,
  start,
  startWithQueue,
  STORES,
} from "../support/emulator";

const seconds = (later: Date, earlier: Date) => (later.getTime() - earlier.getTime()) / 1000;
const NOT_FOUND = { statusCode: 404, code: "MessageNotFound" };

describe.each(STORES)("on $store", ({ options }) => {
  describe("queues", () => {
    test("creating twice succeeds only with the same metadata", async () => {
      const { queue } = await start(options());
      expect((await queue.create({ metadata: { Team: "a" } }))._response.status).toBe(201);
      expect((await queue.create({ metadata: { team: "a" } }))._response.status).toBe(204);
      await expect(queue.create({ metadata: { team: "b" } })).rejects.toMatchObject({
        code: "QueueAlreadyExists",
      });
      await expect(queue.create()).rejects.toMatchObject({ statusCode: 409 });
    });

    test("a deleted queue is gone, and its name starts empty", async () => {
      const { queue } = await startWithQueue(options());
      await queue.sendMessage("old");
      await queue.delete();
      for (const use of [() => queue.sendMessage("x"), () => queue.peekMessages(), () => queue.delete()]) {
        await expect(use()).rejects.toMatchObject({ statusCode: 404, code: "QueueNotFound" });
      }
      await queue.create();
      expect(await countOf(queue)).toBe(0);
    });

    test("setting metadata replaces all of it", async () => {
      const { queue } = await start(options());
      await queue.create({ metadata: { old: "1" } });
      await queue.setMetadata({ a: "1", b: "2" });
      expect((await queue.getProperties()).metadata).toEqual({ a: "1", b: "2" });
    });

    test("the count includes hidden messages", async () => {
      const { queue } = await startWithQueue(options());
      await queue.sendMessage("leased");
      await receiveOne(queue);
      await queue.sendMessage("ready");
      await queue.sendMessage("delayed", { visibilityTimeout: 60 });
      expect(await countOf(queue)).toBe(3);
    });

    test("a listing is sorted, filtered by prefix, and has metadata on request", async () => {
      const { service } = await start(options());
      for (const name of ["job-b", "other", "job-a", "joa"])
        await service.createQueue(name, { metadata: { Of: name } });
      expect(await queueNames(service)).toEqual(["joa", "job-a", "job-b", "other"]);
      expect(await queueNames(service, { prefix: "job" })).toEqual(["job-a", "job-b"]);
      expect((await service.listQueues().next()).value.metadata).toBeUndefined();
      expect((await service.listQueues({ includeMetadata: true }).next()).value.metadata).toEqual({
        Of: "joa",
      });
    });

    test("pages give each queue once while queues come and go", async () => {
      const { service } = await start(options());
      for (const name of ["bbb", "ddd", "aaa", "ccc", "eee"]) await service.createQueue(name);
      const pages = [];
      for await (const page of service.listQueues().byPage({ maxPageSize: 2 })) {
        if (pages.push(page.queueItems.map(({ name }) => name)) > 1) continue;
        await Promise.all([
          service.deleteQueue("aaa"),
          service.deleteQueue("ccc"),
          service.createQueue("abc"),
        ]);
        await service.createQueue("fff");
      }
      expect(pages).toEqual([["aaa", "bbb"], ["ddd", "eee"], ["fff"]]);
    });
  });

  describe("messages", () => {
    test("come oldest first, and peeking changes nothing", async () => {
      const { queue } = await startWithQueue(options());
      const sent = await queue.sendMessage("a");
      for (const text of ["b", "c"]) await queue.sendMessage(text);
      expect(seconds(sent.expiresOn, sent.insertedOn)).toBe(7 * 86_400);
      expect((await queue.peekMessages()).peekedMessageItems).toMatchObject([
        { messageId: sent.messageId, dequeueCount: 0 },
      ]);
      expect((await queue.receiveMessages({ numberOfMessages: 2 })).receivedMessageItems).toMatchObject([
        { messageText: "a", dequeueCount: 1 },
        { messageText: "b", dequeueCount: 1 },
      ]);
      expect(await peekTexts(queue)).toEqual(["c"]);
    });

    test("reappear when a lease ends, and the next receive voids the old receipt", async () => {
      const { emulator, queue } = await startWithQueue(options());
      await queue.sendMessage("a");
      const [first] = (await queue.receiveMessages()).receivedMessageItems;
      await emulator.clock.advance("25s");
      expect(await receiveOne(queue)).toBeUndefined();
      await emulator.clock.advance("5s");
      const second = await receiveOne(queue);
      expect(second).toMatchObject({ messageId: first.messageId, dequeueCount: 2 });
      await expect(queue.deleteMessage(first.messageId, first.popReceipt)).rejects.toMatchObject(NOT_FOUND);
      await expect(queue.updateMessage(first.messageId, first.popReceipt, "x", 0)).rejects.toMatchObject(
        NOT_FOUND,
      );
      await queue.deleteMessage(second.messageId, second.popReceipt);
      await expect(queue.deleteMessage(second.messageId, second.popReceipt)).rejects.toMatchObject(NOT_FOUND);
    });

    test("a receipt outlives its lease, and fits no other message", async () => {
      const { emulator, queue } = await startWithQueue(options());
      await queue.sendMessage("a");
      const other = await queue.sendMessage("b");
      const message = await receiveOne(queue);
      await emulator.clock.advance("1h");
      await expect(queue.deleteMessage(other.messageId, message.popReceipt)).rejects.toMatchObject(NOT_FOUND);
      await queue.deleteMessage(message.messageId, message.popReceipt);
      expect(await peekTexts(queue)).toEqual(["b"]);
    });

    test("an update gives a new receipt, and keeps the count and, if it has none, the text", async () => {
      const { emulator, queue } = await startWithQueue(options());
      await queue.sendMessage("a");
      const { messageId, popReceipt } = await receiveOne(queue);
      const renewed = await queue.updateMessage(messageId, popReceipt, "b", 100);
      await expect(queue.deleteMessage(messageId, popReceipt)).rejects.toMatchObject(NOT_FOUND);
      await emulator.clock.advance("90s");
      expect(await peekTexts(queue)).toEqual([]);
      await queue.updateMessage(messageId, renewed.popReceipt, undefined, 0);
      expect((await queue.peekMessages()).peekedMessageItems).toMatchObject([
        { messageText: "b", dequeueCount: 1 },
      ]);
    });

    test("a delayed message appears on time, behind those that were ready before it", async () => {
      const { emulator, queue } = await startWithQueue(options());
      await queue.sendMessage("later", { visibilityTimeout: 60 });
      await queue.sendMessage("now");
      expect(await peekTexts(queue)).toEqual(["now"]);
      await emulator.clock.advance("60s");
      expect(await peekTexts(queue)).toEqual(["now", "later"]);
    });

    test("expire even under a lease, unless their time to live is -1", async () => {
      const { emulator, queue } = await startWithQueue(options());
      await queue.sendMessage("brief", { messageTimeToLive: 60 });
      const { messageId, popReceipt } = await receiveOne(queue, 600);
      await queue.sendMessage("default");
      const forever = await queue.sendMessage("forever", { messageTimeToLive: -1 });
      expect(forever.expiresOn.toISOString()).toBe("9999-12-31T23:59:59.000Z");
      await emulator.clock.advance("60s");
      await expect(queue.deleteMessage(messageId, popReceipt)).rejects.toMatchObject(NOT_FOUND);
      await emulator.clock.advance("7d");
      expect([await peekTexts(queue), await countOf(queue)]).toEqual([["forever"], 1]);
    });

    test("clearing removes hidden messages too, and keeps the queue", async () => {
      const { emulator, queue } = await startWithQueue(options());
      await queue.setMetadata({ kept: "yes" });
      await queue.sendMessage("leased");
      const { messageId, popReceipt } = await receiveOne(queue);
      await queue.clearMessages();
      await queue.sendMessage("new");
      await emulator.clock.advance("1m");
      expect(await peekTexts(queue)).toEqual(["new"]);
      expect((await queue.getProperties()).metadata).toEqual({ kept: "yes" });
      await expect(queue.deleteMessage(messageId, popReceipt)).rejects.toMatchObject(NOT_FOUND);
    });

    test("concurrent receivers never share one", async () => {
      const { queue } = await startWithQueue(options());
      const texts = Array.from({ length: 60 }, (_, index) => `m${index}`);
      await Promise.all(texts.map((text) => queue.sendMessage(text)));
      const batches = await Promise.all(
        texts.slice(0, 30).map(() => queue.receiveMessages({ numberOfMessages: 3 })),
      );
      const received = batches.flatMap((batch) =>
        batch.receivedMessageItems.map((message) => message.messageText),
      );
      expect(received.sort()).toEqual(texts.sort());
    });

    test("text comes back exactly", async () => {
      const { queue } = await startWithQueue(options());
      const texts = [
        "",
        " ",
        " a \tb ",
        "a&amp;b &#13; &lt;",
        "<a x=\"1\" y='2'>]]>",
        "007",
        "€😀\u0085\u2028\ufeff",
        '"'.repeat(65_536),
      ];
      for (const text of texts) await queue.sendMessage(text);
      expect(await peekTexts(queue)).toEqual(texts);
    });

    test("the size limit counts UTF-8 bytes", async () => {
      const { queue } = await startWithQueue(options());
      await queue.sendMessage(`${"€".repeat(21_845)}a`);
      await expect(queue.sendMessage(`${"€".repeat(21_845)}ab`)).rejects.toMatchObject({ statusCode: 413 });
      expect(await countOf(queue)).toBe(1);
    });
  });

  test("metadata comes back exactly, in headers and in listings", async () => {
    const { service, queue } = await start(options());
    const metadata = { a_b: 'a&amp;b <x> "q"', a1: "two  spaces\tand a tab", xmlns: "é" };
    await queue.create({ metadata });
    expect((await queue.getProperties()).metadata).toEqual(metadata);
    expect((await service.listQueues({ includeMetadata: true }).next()).value.metadata).toEqual(metadata);
  });
});
