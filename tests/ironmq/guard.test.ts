// Only this file's own loopback servers are dialled. Other addresses go to the guard alone, with a made-up resolver.
import { isIP } from "node:net";
import { connect } from "../../src";
import { postToSubscriber } from "../../src/protocols/ironmq/push/http-post";
import { PushGuard } from "../../src/protocols/ironmq/push/guard";
import { Signal } from "../../src/util/signal";
import { startBin } from "../support/bin";
import { callerOf, startIron, startSubscriber } from "./support";

const guardWith = (allowed: string[], ...addresses: string[]) =>
  new PushGuard(allowed, async () => addresses.map((address) => ({ address, family: isIP(address) })));
const dialWith = (guard: PushGuard, url: string, withinMs?: number) =>
  postToSubscriber(guard, { url, body: Buffer.from("a"), headersFor: () => ({}) }, new Signal(), withinMs);

test("only loopback and the allowed hosts pass, however they are spelt", () => {
  const guard = guardWith(["Worker", "192.0.2.1"]);
  for (const host of [
    "127.0.0.9",
    "[::1]",
    "[::ffff:127.0.0.1]",
    "0x7f.1",
    "app.localhost",
    "WORKER.",
    "192.0.2.1",
  ])
    expect(guard.refusalOf(`http://${host}/`)).toBeUndefined();
  for (const host of [
    "192.0.2.2",
    "[::ffff:192.0.2.2]",
    "0.0.0.0",
    "localhost.invalid",
    "127.0.0.1@other.invalid",
  ])
    expect(guard.refusalOf(`http://${host}/`)).toContain("--push-allow");
  expect(guard.refusalOf("file:///a")).toContain("http or https");
});

test("what a name resolves to is checked", async () => {
  const addressesOf = (guard, host) => guard.addressesOf(new URL(`http://${host}/`));
  expect(await addressesOf(guardWith([], "192.0.2.1", "127.0.0.1"), "localhost")).toEqual([
    { address: "127.0.0.1", family: 4 },
  ]);
  expect(await addressesOf(guardWith(["worker"], "192.0.2.1"), "worker")).toHaveLength(1);
  await expect(addressesOf(guardWith(["worker"], "fe80::1"), "worker")).rejects.toThrow("--push-allow");
});

test("the checked address is the one dialled, and never on a port of ours", async () => {
  const { emulator } = await startIron();
  const { port, pushes } = await startSubscriber();
  const guard = guardWith(["worker.invalid"], "127.0.0.1");
  expect(await dialWith(guard, `http://worker.invalid:${port}`)).toMatchObject({ code: 200 });
  expect(pushes[0].headers.host).toBe(`worker.invalid:${port}`);
  const own = `http://worker.invalid:${emulator.ironmq.clientConfig.port}`;
  expect((await dialWith(guard, own)).msg).toContain("own ports");
  // Another machine may well use the same number.
  expect(await guardWith(["worker.invalid"], "203.0.113.77").addressesOf(new URL(own))).toHaveLength(1);
});

test("a redirect is not followed, an endless answer is not read, and silence is given up on", async () => {
  const { url, pushes } = await startSubscriber(({ path }, response) => {
    if (path === "/moved") response.writeHead(307, { Location: "/target" }).end();
    if (path === "/endless") response.write("more");
  });
  expect((await dialWith(guardWith([]), `${url}/moved`)).code).toBe(307);
  expect((await dialWith(guardWith([]), `${url}/endless`)).code).toBe(200);
  expect(pushes).toHaveLength(2);
  expect((await dialWith(guardWith([]), `${url}/silent`, 1)).msg).toBe("No answer within 1 ms");
});

test("a subscriber that is not allowed is refused when it is added or seeded", async () => {
  // No message is ever posted here.
  const { emulator, call } = await startIron({ ironmq: { pushAllow: ["worker.invalid"] } });
  const settingsFor = (url: string) => ({ push: { subscribers: [{ name: "s", url }] } });
  const put = (url: string) => call("PUT", "/q", { queue: settingsFor(url) });
  expect((await put("http://other.invalid/")).body.msg).toContain("--push-allow other.invalid");
  for (const own of [emulator.url, emulator.ironmq.url])
    expect((await put(own)).body.msg).toContain("own ports");
  const seed = { ironmq: { queues: { q: { settings: settingsFor("http://other.invalid/") } } } };
  await expect(emulator.seed(seed)).rejects.toThrow("--push-allow other.invalid");
  expect((await put("http://worker.invalid/")).status).toBe(200);
});

test("the flags reach the server", async () => {
  const { origin } = await startBin([
    "--ironmq-port",
    "0",
    "--push-allow",
    "a.invalid",
    "--push-allow",
    "b.invalid",
    "--ironmq-credentials",
    "p:t",
    "--token",
    "control",
  ]);
  const { ironmq } = await connect(origin, { token: "control", ironmq: { token: "t" } });
  const subscribers = ["a", "b"].map((name) => ({ name, url: `http://${name}.invalid/` }));
  // No message is ever posted here.
  const { queue } = await callerOf(ironmq).ok("PUT", "/q", { queue: { push: { subscribers } } });
  expect(queue).toMatchObject({ project_id: "p", push: { subscribers } });
});
