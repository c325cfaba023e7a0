import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../../src";
import { Engine } from "../../src/engine/engine";
import { afterThisTest, countOf, startWithQueue } from "../support/emulator";
import { messageXml, openSocket, requestHead } from "../support/raw";

// Socket timeouts run on real time, so they are shortened rather than waited for.
jest.mock("../../src/net/limits", () => ({
  ...jest.requireActual("../../src/net/limits"),
  STALL_TIMEOUT_MS: 600,
}));

const body = messageXml("a".repeat(1000));

test.each([
  ["nothing", () => "", ""],
  ["half its headers", (head) => head.slice(0, 50), ""],
  ["half its body", (head) => head + body.slice(0, 50), ""],
  ["its body a byte at a time", (head) => head, "a"],
])("a client that sends %s is cut off, and changes nothing", async (_, opening, drip) => {
  const { emulator, queue } = await startWithQueue();
  const { socket } = await openSocket(emulator.url);
  socket.write(opening(requestHead(emulator.url, "POST", "/orders/messages", { body })));
  const dripping = setInterval(() => socket.write(drip), 100);
  await new Promise((resolve) => socket.resume().on("close", resolve));
  clearInterval(dripping);
  expect(await countOf(queue)).toBe(0);
});

/** As if the disk took longer than a client may. */
function slowDownWrites() {
  const { written } = Engine.prototype;
  const spy = jest.spyOn(Engine.prototype, "written").mockImplementation(async function (this: Engine) {
    await sleep(900);
    return written.call(this);
  });
  afterThisTest(() => spy.mockRestore());
}

test("a client is not cut off while the server is the slow one", async () => {
  const { emulator, queue } = await startWithQueue();
  const remote = await connect(emulator.url);
  await emulator.seed({ queues: ["target"] });

  slowDownWrites();
  await queue.sendMessage("a");
  await remote.queue("orders").moveTo("target");
  expect((await emulator.queue("target").counts()).total).toBe(1);
});

test("a client that stops reading is cut off, after a slow answer too", async () => {
  const { emulator } = await startWithQueue();
  await emulator.queue("orders").send(Array(32).fill("a".repeat(60_000)));
  const closed = new Promise((resolve) => {
    const onSocket = ({ socket }) => {
      unsubscribe("net.server.socket", onSocket);
      socket.on("close", () => resolve(socket.bytesWritten));
    };
    subscribe("net.server.socket", onSocket);
  });
  const { socket } = await openSocket(emulator.url);

  slowDownWrites();
  const peek = requestHead(emulator.url, "GET", "/orders/messages?peekonly=true&numofmessages=32");
  socket.pause().write(peek.repeat(10));
  expect(await closed).toBeGreaterThan(32 * 60_000);
});
