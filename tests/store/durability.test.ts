import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { startBin } from "../support/bin";
import {
  countOf,
  eventually,
  peekTexts,
  queueNames,
  receiveOne,
  start,
  startWithQueue,
  temporaryFolder,
} from "../support/emulator";

function folderBytes(location: string) {
  const directory = path.join(location, "queuestone-data");
  return fs
    .readdirSync(directory)
    .reduce((total, name) => total + fs.statSync(path.join(directory, name)).size, 0);
}

test("SIGKILL under load loses no acknowledged put, delete, lease or count", async () => {
  const args = ["--location", temporaryFolder()];
  const first = await startBin(args);
  await first.queue.create();
  const [ready, deleted, inDoubt] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const leased = new Map<string, { messageId: string; popReceipt: string }>();
  let acknowledged = 0;
  const work = async (worker: number) => {
    for (let round = 0; round < 1000; round++) {
      const text = `${worker}-${round}`;
      await first.queue.sendMessage(text);
      ready.add(text);
      if (++acknowledged === 400) void first.kill();
      if (round % 3 === 0) continue;
      const message = await receiveOne(first.queue, 3600);
      if (round % 3 === 1) {
        leased.set(message.messageText, message);
      } else {
        inDoubt.add(message.messageText);
        await first.queue.deleteMessage(message.messageId, message.popReceipt);
        deleted.add(message.messageText);
      }
    }
  };
  await Promise.allSettled(Array.from({ length: 16 }, (_, worker) => work(worker)));
  expect((await first.exited).signal).toBe("SIGKILL");
  expect(Math.min(leased.size, deleted.size)).toBeGreaterThan(50);

  const second = await start({ location: args[1] });
  const drain = async () => {
    const counts = new Map<string, number>();
    for (let batch = 0; batch < 50; batch++) {
      const { receivedMessageItems } = await second.queue.receiveMessages({
        numberOfMessages: 32,
        visibilityTimeout: 86_400,
      });
      for (const message of receivedMessageItems) counts.set(message.messageText, message.dequeueCount);
    }
    return counts;
  };
  const visibleAtOnce = await drain();
  expect([...leased.keys()].filter((text) => visibleAtOnce.has(text))).toEqual([]);
  const [held] = leased.values();
  await second.queue.updateMessage(held.messageId, held.popReceipt, undefined, 0);
  await second.emulator.clock.advance("1h");
  const all = new Map([...visibleAtOnce, ...(await drain())]);
  expect([...ready].filter((text) => !all.has(text) && !inDoubt.has(text))).toEqual([]);
  expect([...deleted].filter((text) => all.has(text))).toEqual([]);
  expect([...leased.keys()].filter((text) => all.get(text) !== 2)).toEqual([]);
});

test("everything stored outlives a restart", async () => {
  const location = temporaryFolder();
  const first = await startWithQueue({ location });
  const policies = [{ id: "p", accessPolicy: { permissions: "r", expiresOn: new Date("2040-01-01") } }];
  const cors = [
    {
      allowedOrigins: "*",
      allowedMethods: "GET",
      allowedHeaders: "",
      exposedHeaders: "",
      maxAgeInSeconds: 5,
    },
  ];
  await first.queue.sendMessage("cleared");
  await first.queue.clearMessages();
  await first.queue.setMetadata({ a: "1" });
  await first.queue.setAccessPolicy(policies);
  await first.service.setProperties({ cors });
  await first.service.createQueue("deleted");
  await first.service.deleteQueue("deleted");
  const sent = await first.queue.sendMessage("before");
  await first.queue.updateMessage(sent.messageId, sent.popReceipt, "updated", 0);
  await first.queue.sendMessage("delayed", { visibilityTimeout: 600, messageTimeToLive: -1 });
  await first.emulator.stop();

  const { emulator, service, queue } = await start({ location });
  expect(await queueNames(service)).toEqual(["orders"]);
  expect((await queue.getProperties()).metadata).toEqual({ a: "1" });
  expect((await queue.getAccessPolicy()).signedIdentifiers).toMatchObject(policies);
  expect((await service.getProperties()).cors).toEqual(cors);
  expect(await peekTexts(queue)).toEqual(["updated"]);
  await emulator.clock.advance("8d");
  expect(await peekTexts(queue)).toEqual(["delayed"]);
});

test("time passes while the server is down, and a system clock that was fast leaves no trace", async () => {
  const location = temporaryFolder();
  const first = await startWithQueue({ location });
  await first.queue.sendMessage("brief", { messageTimeToLive: 600 });
  await first.emulator.stop();

  const preload = path.join(temporaryFolder(), "an-hour-later.js");
  // The server looks past a faked Date, in a new context, so that is an hour ahead too.
  const fake = `const { now } = Date; Date.now = () => now() + 3_600_000;`;
  fs.writeFileSync(preload, `${fake} require("node:vm").runInNewContext = () => Date;`);
  const later = await startBin(["--location", location], { env: { NODE_OPTIONS: `--require "${preload}"` } });
  expect(await countOf(later.queue)).toBe(0);
  await later.queue.sendMessage("from the future");
  await later.queue.sendMessage("delayed", { visibilityTimeout: 600 });
  await later.kill();

  const { emulator, queue } = await start({ location });
  expect(Math.abs((await queue.sendMessage("next")).insertedOn.getTime() - Date.now())).toBeLessThan(60_000);
  expect([await peekTexts(queue), (await emulator.clock.get()).offsetMs]).toEqual([
    ["from the future", "next"],
    0,
  ]);
  await emulator.clock.advance("10m");
  expect(await peekTexts(queue)).toContain("delayed");
});

test.each([
  ["cleared", ({ queue }) => queue.clearMessages(), false],
  ["cleared just before a stop", ({ queue }) => queue.clearMessages(), true],
  ["expired", ({ emulator }) => emulator.clock.advance("7d"), false],
  ["of a deleted queue", ({ queue }) => queue.delete(), false],
])("messages %s give their disk space back", async (_, remove, restarts) => {
  const location = temporaryFolder();
  const started = await startWithQueue({ location });
  await Promise.all(
    Array.from({ length: 40 }, () => started.queue.sendMessage(randomBytes(45_000).toString("base64"))),
  );
  expect(folderBytes(location)).toBeGreaterThan(2_000_000);
  await remove(started);
  if (restarts) await started.emulator.stop().then(() => start({ location }));
  await eventually(() => expect(folderBytes(location)).toBeLessThan(100_000));
});
