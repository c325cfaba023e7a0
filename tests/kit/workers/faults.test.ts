import { peekTexts, receiveOne, startWithQueue } from "../../support/emulator";
import { bodies, startSqs } from "../../support/sqs";
import { removeFrom } from "./workers";

const succeeds = (call: Promise<unknown>) => call.then(Boolean, () => false);

test.each([
  [{}, "2", ["a", "b"]],
  [{ text: "B" }, "1", ["a", "c"]],
])("partial with %j fails one entry of a batch, and spares single sends", async (rule, Id, stored) => {
  const { emulator, sqs, url, create, send, receive } = await startSqs();
  await create("jobs");
  await emulator.faults.add({ partial: true, attempts: 1, ...rule });
  await send("jobs", "b0");
  const Entries = ["a", "b", "c"].map((MessageBody, index) => ({ Id: `${index}`, MessageBody }));
  const { Failed } = await sqs.sendMessageBatch({ QueueUrl: url("jobs"), Entries });
  expect(Failed).toMatchObject([{ Id, SenderFault: false }]);
  expect(bodies(await receive("jobs"))).toEqual(["b0", ...stored]);
});

test("a delete that partial failed is in the message's trace", async () => {
  const { emulator, sqs, url, create, send, receive } = await startSqs();
  await create("jobs");
  for (const text of ["job 1", "job 2"]) await send("jobs", text);
  const { id } = await emulator.faults.add({ partial: true, text: "job 1" });
  const Entries = (await receive("jobs")).map(({ ReceiptHandle }, Id) => ({ Id: `${Id}`, ReceiptHandle }));
  await sqs.deleteMessageBatch({ QueueUrl: url("jobs"), Entries });
  const lives = await emulator.trace("job ");
  expect(lives.map(({ events }) => events.at(-1))).toMatchObject([
    { type: "refused", fault: id },
    { type: "deleted" },
  ]);
});

test("after spares the first requests", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.faults.add({ operation: "PutMessage", error: "ServerBusy", after: 2, calls: 1 });
  for (const text of "abcd") await succeeds(queue.sendMessage(text));
  expect(await peekTexts(queue)).toEqual(["a", "b", "d"]);
});

test("after counts a receive of several messages once", async () => {
  const { emulator, create, send, receive } = await startSqs();
  await create("jobs");
  for (const text of "abc") await send("jobs", text);
  await emulator.faults.add({ duplicate: true, after: 1 });
  await receive("jobs");
  expect(await receive("jobs")).toEqual([]);
});

test.each(["PutMessage", "GetMessages", "DeleteMessage"])("text picks the %s to fail", async (operation) => {
  const { emulator, queue } = await startWithQueue();
  await emulator.faults.add({ operation, error: "ServerBusy", text: "order 2" });
  const handle = async (text: string) => {
    await queue.sendMessage(btoa(text));
    return removeFrom(queue)(await receiveOne(queue));
  };
  expect([await succeeds(handle("order 1")), await succeeds(handle("order 2"))]).toEqual([true, false]);
  expect((await emulator.requests({ refused: true }))[0]).toMatchObject({ operation });
});

test("with after: 0, during starts at the first hit, and not at a request that chance spares", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.clock.freeze();
  await emulator.faults.add({ error: "InvalidInput", during: "30s", after: 0, probability: 0.1 });
  let spared = 0;
  do await emulator.clock.advance("1m");
  while ((await succeeds(queue.sendMessage("a"))) && ++spared < 50);
  expect(spared).toBeGreaterThan(0);
  expect(await emulator.faults.list()).toMatchObject([{ hits: 1, active: true }]);
  await emulator.clock.advance("30s");
  expect(await emulator.faults.list()).toMatchObject([{ active: false }]);
});

test("during lasts for message time, which with after starts at the first hit", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.clock.freeze();
  await emulator.faults.add({ error: "ServerBusy", during: "30s", after: 1 });
  const results: boolean[] = [];
  for (const wait of ["1m", "1m", "29s", "1s"]) {
    await emulator.clock.advance(wait);
    results.push(await succeeds(queue.sendMessage("a")));
  }
  expect(results).toEqual([true, false, false, true]);
  expect(await emulator.faults.list()).toMatchObject([{ active: false }]);
});

test.each([
  [{ partial: true, protocol: "azure" }, /no batches/],
  [{ partial: true, operation: "SendMessage" }, /SendMessageBatch/],
  [{ partial: true, reset: true }, /only one/],
  [{ reset: true, during: "0s" }, /during/],
  [{ reset: true, after: -1 }, /after/],
  [{ reset: true, text: "" }, /text/],
  [{ duplicate: true, queue: "jobs.fifo" }, /FIFO/],
])("%j is refused", async (rule, reason) => {
  const { emulator } = await startSqs();
  await expect(emulator.faults.add(rule)).rejects.toThrow(reason);
});
