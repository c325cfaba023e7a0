// The official Node client, and requests shaped as the other official clients send them.
import { Client } from "iron_mq";
import { startIron, startSubscriber } from "./support";

// The client obeys HTTP_PROXY.
process.env.NO_PROXY = "127.0.0.1";

function promised(emulator, queue_name: string) {
  const client = new Client({ ...emulator.ironmq.clientConfig, queue_name });
  // Whatever is left out of its options falls back to the real service.
  expect(client.api.url()).toMatch(/^http:\/\/127\.0\.0\.1:\d+\//);
  const used = new Set<string>();
  const run = (method: string, ...args) =>
    // eslint-disable-next-line @typescript-eslint/no-explicit-any
    new Promise<any>((resolve, reject) => {
      used.add(method);
      client[method](...args, (error, result) => (error ? reject(error) : resolve(result)));
    });
  return { run, used };
}

test("iron_mq runs every operation that it has", async () => {
  const { emulator } = await startIron();
  const { run, used } = promised(emulator, "my jobs");
  expect((await run("create_queue", "my jobs", { message_timeout: 30 })).queue).toEqual({
    project_id: "0".repeat(24),
    name: "my jobs",
    type: "pull",
    message_timeout: 30,
    message_expiration: 604_800,
  });
  await run("update", { message_expiration: 900 });
  await run("update_queue", "my jobs", { dead_letter: { queue_name: "dead" } });
  expect(await run("queues", {})).toEqual([{ name: "my jobs" }]);
  const ids = await run("post", ["a", "b", "c", "d", { body: "e", timeout: 5, expires_in: 9 }]);
  expect(ids[0]).toMatch(/^\d{19}$/);
  expect(await run("peek", {})).toEqual({ id: ids[0], body: "a", reserved_count: 0 });
  const first = await run("reserve", {});
  expect(first.reservation_id).toMatch(/^[\da-f]{32}$/);
  expect(await run("peek_n", { n: 10 })).toHaveLength(4);
  const touched = await run("msg_touch", first.id, first.reservation_id, {});
  await expect(run("del", first.id, first)).rejects.toThrow("Reservation timed out");
  expect(await run("msg_get", first.id)).toEqual({ id: first.id, body: "a", reserved_count: 2 });
  expect(await run("msg_release", first.id, touched.reservation_id, {})).toEqual({ msg: "Released" });
  expect(await run("del", first.id, await run("get", {}))).toEqual({ msg: "Deleted" });
  await run("del_multiple", { reservation_ids: await run("get_n", { n: 2 }) });
  await run("del_multiple", { ids: [ids[3]] });
  expect(await run("info")).toMatchObject({
    size: 1,
    total_messages: 5,
    message_timeout: 30,
    message_expiration: 900,
  });
  expect(await run("clear")).toEqual({ msg: "Cleared" });
  expect(await run("info")).toMatchObject({ size: 0, total_messages: 5 });
  expect(await run("del_queue")).toEqual({ msg: "Deleted" });

  const { url, pushes } = await startSubscriber(() => 202);
  await run("create_queue", "my jobs", { push: { subscribers: [{ name: "old", url }] } });
  await run("rpl_subscribers", { name: "one", url });
  await run("add_subscribers", { name: "two", url });
  await run("rm_subscribers", { name: "one" });
  const id = await run("post", "hello");
  await emulator.clock.run("1s");
  await run("del_msg_push_status", id, pushes[0].headers["iron-reservation-id"], "two");
  expect((await run("msg_push_statuses", id)).subscribers).toMatchObject([
    { name: "two", status: "deleted", status_code: 202 },
  ]);
  expect([...used, "queue"].sort()).toEqual(Object.keys(Client.prototype).sort());
});

test("Go's zero values mean not set, and its empty batch clears nothing", async () => {
  const { ok, post, reserve } = await startIron();
  const queue = {
    name: "q",
    size: 0,
    type: "",
    message_timeout: 0,
    message_expiration: 0,
    alerts: [{ type: "fixed" }],
  };
  expect((await ok("PUT", "/q", { queue })).queue).toMatchObject({ type: "pull", message_timeout: 60 });
  const [id] = await post("q", "a", "b");
  await ok("DELETE", `/q/messages/${id}`, { reservation_id: "" });
  for (const ids of [null, []]) await ok("DELETE", "/q/messages", { ids });
  expect((await ok("GET", "/q", {})).queue.size).toBe(1);
  expect(await reserve("q", { n: 1, timeout: 0, wait: 0, delete: false })).toMatchObject([{ body: "b" }]);
});

test("PHP's oauth fields, empty lists and plain ids pass, as do Python's missing bodies", async () => {
  const { call, ok, post } = await startIron();
  await ok("PUT", "/q?oauth=t", { queue: [], oauth: "t" });
  const ids = await post("q", "a", "b", "c");
  await ok("DELETE", "/q/messages?oauth=t", { ids: ids.slice(0, 2), oauth: "t" });
  expect((await ok("GET", "/q/messages?n=5&oauth=t")).messages).toMatchObject([{ body: "c" }]);
  expect(await ok("DELETE", "/q/messages?oauth=t", { oauth: "t" })).toEqual({ msg: "Cleared" });
  await ok("PATCH", "/q", {});
  expect(await call("DELETE", "/q")).toEqual({
    status: 200,
    body: { msg: "Deleted" },
    type: "application/json",
  });
});
