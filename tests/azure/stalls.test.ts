import { countOf, startWithQueue } from "../support/emulator";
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
