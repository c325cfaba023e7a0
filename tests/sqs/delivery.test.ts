import { temporaryFolder } from "../support/emulator";
import { bodies, startSqs } from "../support/sqs";

async function startQueue(name: string, attributes = {}, options = {}) {
  const started = await startSqs(options);
  const { sqs, url, create, send, receive } = started;
  const QueueUrl = url(name);
  await create(name, attributes);
  return {
    ...started,
    /** A text's first letter is its group. */
    async put(...texts: string[]) {
      for (const text of texts) await send(name, text, { MessageGroupId: text[0] });
    },
    get: (MaxNumberOfMessages = 10, more = {}) => receive(name, { MaxNumberOfMessages, ...more }),
    hide: ({ ReceiptHandle }, VisibilityTimeout: number) =>
      sqs.changeMessageVisibility({ QueueUrl, ReceiptHandle, VisibilityTimeout }),
    set: (Attributes) => sqs.setQueueAttributes({ QueueUrl, Attributes }),
  };
}

describe("a FIFO queue", () => {
  test("gives a group's messages up to its first hidden one", async () => {
    const { emulator, put, get, hide } = await startQueue("q.fifo");
    await put("a1", "a2", "a3");
    await hide((await get())[2], 600);
    await emulator.clock.advance("31s");
    expect(bodies(await get())).toEqual(["a1", "a2"]);
  });

  test("gives a released head after the groups that wait", async () => {
    const { put, get, hide } = await startQueue("q.fifo");
    await put("a1", "a2", "b1");
    await hide((await get(2))[0], 0);
    expect(bodies(await get(3))).toEqual(["b1", "a1"]);
  });

  test("takes its groups in turn when their heads keep failing, across a restart too", async () => {
    const location = temporaryFolder();
    const fail = async ({ get }) => bodies(await get(1, { VisibilityTimeout: 0 }))[0];
    const first = await startQueue("q.fifo", {}, { location });
    await first.put("a1", "b1", "c1");
    expect(await fail(first)).toBe("a1");
    await first.emulator.stop();
    const second = await startQueue("q.fifo", {}, { location });
    for (const text of ["b1", "c1", "a1", "b1"]) expect(await fail(second)).toBe(text);
  });

  test("applies a new delay to waiting messages", async () => {
    const { put, get, set } = await startQueue("q.fifo", { DelaySeconds: "900" });
    await put("a1");
    await set({ DelaySeconds: "0" });
    await put("a2");
    expect(bodies(await get())).toEqual(["a1", "a2"]);
    await put("b1");
    await set({ DelaySeconds: "900" });
    expect(await get()).toEqual([]);
  });

  test("acts on a new deduplication scope after a minute", async () => {
    const { emulator, send, get, set } = await startQueue("q.fifo");
    const sendToTwoGroups = async (text: string) => {
      for (const group of ["a", "b"]) await send("q.fifo", text, { MessageGroupId: text + group });
    };
    await set({ DeduplicationScope: "messageGroup" });
    await sendToTwoGroups("early");
    await emulator.clock.advance("61s");
    await sendToTwoGroups("late");
    expect(bodies(await get())).toEqual(["early", "late", "late"]);
  });
});

describe("a standard queue", () => {
  test("changes visibility with the handle of an earlier receive", async () => {
    const { put, get, hide } = await startQueue("q");
    await put("a");
    const [earlier] = await get(1, { VisibilityTimeout: 0 });
    await get();
    await hide(earlier, 0);
    expect(bodies(await get())).toEqual(["a"]);
  });

  test("puts a lapsed message behind those that waited at its receive, and before later ones", async () => {
    const location = temporaryFolder();
    const { emulator, put, get } = await startQueue("q", {}, { location });
    await put("lapsed", "waiting");
    await get(1);
    await put("later");
    await emulator.clock.advance("31s");
    await emulator.stop();
    const restarted = await startQueue("q", {}, { location });
    await restarted.emulator.clock.advance("31s");
    expect(bodies(await restarted.get())).toEqual(["waiting", "lapsed", "later"]);
  });
});
