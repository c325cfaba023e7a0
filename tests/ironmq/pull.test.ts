import { eventually, start, temporaryFolder } from "../support/emulator";
import { callerOf, startIron } from "./support";

test("a lapsed reservation cannot delete, and its message goes to the front", async () => {
  const { emulator, call, post, reserve } = await startIron();
  await post("q", "a", "b");
  const [held] = await reserve("q", { timeout: 5 });
  const path = `/q/messages/${held.id}`;
  expect(await call("DELETE", path, {})).toMatchObject({
    status: 400,
    body: { msg: "A reservation_id is required" },
  });
  await emulator.clock.advance("5s");
  expect(await call("DELETE", path, held)).toMatchObject({
    status: 403,
    body: { msg: "Reservation timed out" },
  });
  expect(await emulator.findings()).toMatchObject([{ kind: "late-delete" }]);
  expect(await reserve("q", { delete: true })).toMatchObject([{ body: "a", reserved_count: 2 }]);
  expect((await call("GET", path)).body).toEqual({ msg: "Message not found" });
});

test("a long poll ends with a message, with its time, or with its queue", async () => {
  const { emulator, ok, call, post } = await startIron();
  await ok("PUT", "/q");
  const endedBy = async (action) => {
    const poll = call("POST", "/q/reservations", { wait: 30 });
    await emulator.clock.run("1s");
    await action();
    return (await poll).body;
  };
  expect(await endedBy(() => post("q", "a"))).toMatchObject({ messages: [{ body: "a" }] });
  expect(await endedBy(() => emulator.clock.advance("30s"))).toEqual({ messages: [] });
  expect(await endedBy(() => ok("DELETE", "/q"))).toEqual({ msg: "Queue not found" });
});

test("a spent message moves to a dead-letter queue that is made for it", async () => {
  const { emulator, ok, call, post, reserve } = await startIron();
  await ok("PUT", "/q", { queue: { dead_letter: { queue_name: "dead", max_reservations: 1 } } });
  const [id] = await post("q", "a");
  await reserve("q");
  expect((await call("GET", "/dead")).status).toBe(404);
  await emulator.clock.advance("1m");
  expect(await reserve("q")).toEqual([]);
  expect((await ok("GET", "/dead/messages")).messages).toEqual([{ id, body: "a", reserved_count: 1 }]);
});

test("queues are listed in pages", async () => {
  const { ok } = await startIron();
  for (const name of ["a", "b1", "b2", "b3", "c"]) await ok("PUT", `/${name}`);
  expect((await ok("GET", "?prefix=b&previous=b1")).queues).toEqual([{ name: "b2" }, { name: "b3" }]);
  expect((await ok("GET", "?per_page=1&previous=aa")).queues).toEqual([{ name: "b1" }]);
});

test("each project has its own queues, which the kit sees after a restart and can seed", async () => {
  const location = temporaryFolder();
  const first = await startIron({ location });
  await callerOf(first.emulator.ironmq, { project_id: "other" }).post("q", "a");
  expect((await first.call("GET", "/q")).status).toBe(404);
  await first.emulator.stop();
  const { emulator } = await startIron({ location });
  const copy = await startIron({ seed: await emulator.export() });
  expect(await copy.emulator.queues()).toMatchObject([{ account: "other", name: "q", counts: { ready: 1 } }]);
  expect(
    (await callerOf(emulator.ironmq, { project_id: "other" }).ok("GET", "/q")).queue.total_messages,
  ).toBe(1);
});

test("credentials are checked, and no token is logged", async () => {
  const { emulator, log } = await start({ ironmq: { credentials: { projectId: "p", token: "hush-right" } } });
  for (const wrong of [{ token: "hush-wrong" }, { token: "" }, { project_id: "x" }])
    expect((await callerOf(emulator.ironmq, wrong).call("GET", "")).body.msg).toBe(
      "Invalid project/token combination",
    );
  const { call } = callerOf(emulator.ironmq, { token: "" });
  expect((await call("POST", "/q/webhook?oauth=hush-right", "not { json")).status).toBe(201);
  expect((await call("POST", "/q/nothing?oauth=hush-right")).status).toBe(404);
  await eventually(() => expect(log).toHaveLength(5));
  expect(JSON.stringify([log, await emulator.requests(), await emulator.trace("json")])).not.toContain(
    "hush",
  );
});

test("without credentials, other sites are refused", async () => {
  const { call } = await startIron();
  for (const headers of [{ Host: "site.example.com" }, { "Sec-Fetch-Site": "cross-site" }])
    expect((await call("POST", "/q/webhook", "a", headers)).status).toBe(403);
});

test("bad input gets a 4xx that names the cause, and changes nothing", async () => {
  const { emulator, call, post } = await startIron();
  const [id] = await post("q", "a");
  const before = await emulator.export();
  const after = (second) => ({ messages: [{ body: "fine" }, second] });
  const subscribers = [{ name: "s", url: "ironmq:///other" }];
  const cases: [string, unknown, number, string][] = [
    ["POST /new/messages", "{", 400, "JSON"],
    ["POST /new/messages", {}, 406, "messages is required"],
    ["POST /new/messages", { messages: "a" }, 400, "messages must be a list"],
    ["POST /new/messages", after({ body: 1 }), 400, "messages[1].body must be a string"],
    ["POST /new/messages", after({ body: "b", delay: 604_801 }), 400, "messages[1].delay"],
    ["POST /new/messages", after({ body: "b", push_headers: { "User-Agent": "x" } }), 400, "User-Agent"],
    ["POST /new/messages", after({ body: "b", push_headers: { A: "x\r\ny" } }), 400, "control characters"],
    ["POST /new/webhook", "x".repeat(300_000), 413, "larger"],
    ["POST /q/reservations", { n: 101 }, 400, "n must be"],
    ["POST /q/reservations", { wait: "1" }, 400, "wait must be"],
    ["POST /q/reservations", { delete: 1 }, 400, "delete must be"],
    ["POST /new/reservations", { wait: 30 }, 404, "Queue not found"],
    ["DELETE /q/messages", { ids: [id, "1"] }, 404, "Message not found"],
    ["DELETE /q/messages", { ids: "all" }, 400, "ids must be a list"],
    ["GET ?per_page=many", undefined, 400, "per_page"],
    ["PUT /%00", {}, 400, "name"],
    ["PUT /%zz", {}, 400, "URL"],
    ["PUT /new", { queue: { type: "unicast" } }, 400, "subscriber"],
    ["PUT /new", { queue: { push: { subscribers, retries_delay: 2 } } }, 400, "queue.push.retries_delay"],
    ["PUT /new", { queue: { push: { subscribers }, dead_letter: { queue_name: "d" } } }, 400, "dead_letter"],
    ["PATCH /q", { queue: { message_timeout: 5, type: "multicast" } }, 400, "cannot change"],
    ["POST /q/subscribers", { subscribers }, 400, "pull queue"],
    ["POST /q", {}, 405, "Method"],
  ];
  for (const [request, content, status, cause] of cases) {
    const [method, path] = request.split(" ");
    expect({ request, ...(await call(method, path, content)) }).toMatchObject({
      request,
      status,
      body: { msg: expect.stringContaining(cause) },
    });
  }
  expect(await emulator.export()).toEqual(before);
});
