import fs from "node:fs";
import path from "node:path";
import { AccountSASPermissions } from "@azure/storage-queue";
import { connect } from "../src";
import { runBin, startBin } from "./support/bin";
import { start, startWithQueue, temporaryFolder } from "./support/emulator";
import { DEV_KEY, messageXml, OTHER_KEY, raw } from "./support/raw";

test.each([
  [["--account", `shop:${OTHER_KEY}`, "--sqs-port", "0"], "--sqs-credentials"],
  [["--token", "secret", "--sqs-port", "0"], "--sqs-credentials"],
  [["--sqs-port", "0", "--sqs-credentials", "id:secret"], "--account"],
  [["--account", `shop:${OTHER_KEY}`, "--account", `open:${DEV_KEY}`], "in place of open"],
  [["--account", `shop:${OTHER_KEY}:${DEV_KEY}`], "in place of shop"],
  [["--account", `shop:${OTHER_KEY}`, "--oauth"], "without --oauth"],
])("%j does not start on an open address, and does on loopback", async (args, advice) => {
  for (const host of ["0.0.0.0", "::"]) {
    const cwd = temporaryFolder();
    const refusal = await runBin(["--host", host, "--port", "0", ...args], { cwd });
    expect(refusal).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(advice) });
    expect([refusal.stderr.includes(OTHER_KEY), fs.readdirSync(cwd)]).toEqual([false, []]);
  }
  await startBin(["--host", "localhost", "--in-memory", ...args]);
});

test.each([
  ...["127.0.0.1:1", "192.0.2.1", "[::1]:1", "queuestone", "my_queue:9324", "LOCALHOST.", "a.localhost"].map(
    (host) => [host, true],
  ),
  ...[
    "host.docker.internal",
    "mac.local",
    "q.team.svc",
    "q.team.svc.cluster.local:1",
    "mine.test",
    "a.ours.test",
  ].map((host) => [host, true]),
  ...[
    "rebound.test:1",
    "127.0.0.1.rebound.test",
    "localhost.test",
    "a.mine.test",
    "notours.test",
    "a.xlocal",
  ].map((host) => [host, false]),
])("the host %s is served without a credential: %s", async (host: string, isServed) => {
  const { emulator } = await startWithQueue({ sqs: true, allowHosts: ["mine.test", "*.ours.test"] });
  const headers = { host };
  const replies = [
    await raw(new URL(emulator.url).origin, "GET", "/_api/queues", { scheme: "none", headers }),
    await raw(emulator.sqs.url, "GET", "/?Action=ListQueues", { scheme: "none", headers }),
    await raw(emulator.url, "GET", "/orders/messages", { headers: { host, "user-agent": "Mozilla/5.0" } }),
  ];
  const expected = isServed
    ? { status: 200 }
    : { status: 403, body: expect.stringContaining("--allow-host") };
  expect(replies).toMatchObject(Array(3).fill(expected));
  expect((await raw(emulator.url, "GET", "/orders/messages", { headers })).status).toBe(200);
});

describe("a page of another site", () => {
  const BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0";

  /** `post` sends to each HTTP port what a page can without a preflight, and with no secret. */
  async function begin(options = {}) {
    const seed = { queues: ["orders"], sqs: { queues: ["orders"] }, ironmq: { queues: ["orders"] } };
    const { emulator, service } = await start({ sqs: true, ironmq: true, seed, ...options });
    const { search } = new URL(service.generateAccountSasUrl(undefined, AccountSASPermissions.parse("a")));
    const post = async (more: Record<string, string>) => {
      const common = { scheme: "none", headers: { "content-type": "text/plain", ...more } } as const;
      const project = emulator.ironmq.clientConfig.project_id;
      const replies = [
        await raw(emulator.url, "POST", `/orders/messages${search}`, { ...common, body: messageXml("a") }),
        await raw(emulator.sqs.url, "GET", "/000000000000/orders?Action=SendMessage&MessageBody=a", common),
        await raw(emulator.ironmq.url, "POST", `/3/projects/${project}/queues/orders/webhook?oauth=x`, {
          ...common,
          body: "a",
        }),
      ];
      return replies.map(({ status }) => status);
    };
    return { emulator, service, post };
  }

  test.each([
    { origin: "https://other.example" },
    { origin: "null" },
    { origin: "http://127.0.0.1:1", "sec-fetch-site": "same-site" },
    { "sec-fetch-site": "cross-site" },
    { "sec-fetch-site": "same-site" },
    { "user-agent": BROWSER },
  ])("is refused on every port: %j", async (headers) => {
    const { emulator, post } = await begin();
    const before = await emulator.export();
    expect(await post(headers)).toEqual([403, 403, 403]);
    expect(await emulator.export()).toEqual(before);
  });

  test.each([
    { "user-agent": BROWSER, "sec-fetch-site": "none" },
    { "user-agent": "Mozilla/5.0 (Windows NT 10.0; en-US) PowerShell/7.4.0" },
    { "sec-fetch-mode": "cors" },
  ])("is not what sends %j", async (headers) => {
    expect(await (await begin()).post(headers)).toEqual([201, 200, 201]);
  });

  test("may use an Azure account whose CORS rules name it, or whose key is private", async () => {
    const { service, post } = await begin();
    const rule = { allowedMethods: "POST", allowedHeaders: "", exposedHeaders: "", maxAgeInSeconds: 0 };
    await service.setProperties({ cors: [{ ...rule, allowedOrigins: "https://mine.example" }] });
    expect(await post({ origin: "https://mine.example" })).toEqual([201, 403, 403]);
    expect(await post({ origin: "https://other.example" })).toEqual([403, 403, 403]);
    const closed = await begin({ accounts: [{ name: "shop", key: OTHER_KEY }] });
    expect(await closed.post({ origin: "https://other.example" })).toEqual([201, 403, 403]);
  });
});

test("--allow-host and its variable take several names", async () => {
  const server = await startBin(["--in-memory"], { env: { QUEUESTONE_ALLOW_HOST: "a.test, b.test" } });
  const statusFor = async (host: string) =>
    (await raw(server.origin, "GET", "/_api/info", { scheme: "none", headers: { host } })).status;
  expect(await Promise.all(["a.test", "b.test", "c.test"].map(statusFor))).toEqual([200, 200, 403]);
  expect((await runBin(["--allow-host", "http://a.test"])).stderr).toContain("no scheme or port");
});

test("nothing in a name or a file reaches the terminal as a control character", async () => {
  const { emulator } = await startWithQueue();
  const name = "a\u001b[2J\u009b\u0007\nb";
  const file = path.join(temporaryFolder(), "seed.json");
  fs.writeFileSync(file, JSON.stringify({ queues: { [name]: {} } }));
  await emulator.queue("orders").send("\u009b2J");
  const commands = [
    ["import", file],
    ["--port", "0", "--seed", file],
    ["peek", name],
    ["fault", "rm", name],
    ["clock", "advance", name],
    ["a\u001b[2J"],
    ["peek", "orders", "--json"],
  ];
  for (const args of commands) {
    const { stdout, stderr } = await runBin(args, { env: { QUEUESTONE_URL: emulator.url } });
    expect(stdout + stderr).toMatch(/\\u00[19]b/);
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
  }
});

describe("an address", () => {
  async function startWithSandbox() {
    const { emulator } = await start({ seed: { queues: { main: {} } } });
    const sandbox = await emulator.sandbox();
    await sandbox.queue("mine").create();
    const { origin, pathname } = new URL(sandbox.url);
    const fill = (url: string) => url.replace("URL", origin).replace("ID", pathname.slice(1));
    return {
      fill,
      names: async () => [...(await emulator.queues()), ...(await sandbox.queues())].map(({ name }) => name),
    };
  }

  test.each(["URL/_api/sandboxes/ID", "URL/_api/sandboxes/ID/", "URL/ID"])(
    "%s means the sandbox",
    async (url) => {
      const { fill, names } = await startWithSandbox();
      expect((await runBin(["reset", "--url", fill(url)])).code).toBe(0);
      expect(await names()).toEqual(["main"]);
    },
  );

  test.each([
    ...[
      "URL/_api/sandboxes/",
      "URL/_api/sandboxes/unknown",
      "URL/_api/sandbox/ID",
      "URL/sandboxes/ID",
      "URL//ID",
    ],
    ...[
      "URL/IDx",
      "URL/sandbox123",
      "URL/?sandbox=ID",
      "URL/ID/..",
      "URL/devstoreaccount1/main",
      "URL/undefined",
    ],
  ])("%s is refused", async (url) => {
    const { fill, names } = await startWithSandbox();
    await expect(connect(fill(url)).then((handle) => handle.reset())).rejects.toThrow(
      /must look like|no sandbox/,
    );
    expect(await names()).toEqual(["main", "mine"]);
  });
});
