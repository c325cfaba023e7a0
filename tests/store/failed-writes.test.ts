import { randomBytes } from "node:crypto";
import { Level } from "level";
import { startBin } from "../support/bin";
import {
  afterThisTest,
  eventually,
  peekTexts,
  receiveOne,
  start,
  startWithQueue,
  temporaryFolder,
} from "../support/emulator";
import { messageXml, raw } from "../support/raw";

test("a failed write is refused, fails /health, and is undone once the disk works again", async () => {
  const { emulator, queue, log } = await startWithQueue({ location: temporaryFolder() });
  const health = () => fetch(new URL("/health", emulator.url));
  await queue.sendMessage("earlier");
  const fullDisk = { put() {}, del() {}, write: () => Promise.reject(new Error("No space left on device")) };
  const batch = jest.spyOn(Level.prototype, "batch").mockReturnValue(fullDisk as never);
  afterThisTest(() => batch.mockRestore());

  const attempts = [receiveOne(queue), queue.sendMessage("refused"), queue.clearMessages()];
  for (const { reason } of (await Promise.allSettled(attempts)) as PromiseRejectedResult[]) {
    expect(reason).toMatchObject({
      code: "InternalError",
      message: expect.stringContaining("No space left"),
    });
  }
  await expect(queue.peekMessages()).rejects.toMatchObject({ statusCode: 500 });
  expect((await health()).status).toBe(503);
  expect(log.filter((line) => line.startsWith("warning"))).toEqual([
    expect.stringContaining("No space left"),
  ]);

  batch.mockRestore();
  await eventually(async () => expect((await health()).status).toBe(200));
  expect(await receiveOne(queue)).toMatchObject({ messageText: "earlier", dequeueCount: 1 });
  expect(await peekTexts(queue)).toEqual([]);
});

test("when the system cuts a write short, exactly the acknowledged messages are there afterwards", async () => {
  const location = temporaryFolder();
  const server = await startBin(["--location", location], {
    wrapper: ["sh", "-c", 'ulimit -f 400 && exec "$@"', "sh"],
  });
  await server.queue.create();
  const acknowledged = [];
  for (let attempt = 0; attempt < 30; attempt++) {
    const text = randomBytes(20_000).toString("hex");
    const { status } = await raw(server.url, "POST", "/orders/messages", { body: messageXml(text) });
    if (status === 201) acknowledged.push(text);
    else expect(status).toBe(500);
  }
  expect((await server.kill()).stderr).toMatch(/The store cannot be written: .*File too large/);
  expect(acknowledged.length).toBeGreaterThan(2);
  expect(await peekTexts((await start({ location })).queue)).toEqual(acknowledged);
});
