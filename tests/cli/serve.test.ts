import fs from "node:fs";
import path from "node:path";
import { version } from "../../package.json";
import { runBin, startBin } from "../support/bin";
import { eventually, peekTexts, temporaryFolder } from "../support/emulator";
import { messageXml, openSocket, OTHER_KEY, raw, requestHead } from "../support/raw";

test("it prints a connection string, answers /health, and keeps data in ./.queuestone", async () => {
  const first = await startBin();
  expect(first.origin).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(first.output.stdout).toContain(first.connectionString);
  expect((await fetch(`${first.origin}/health`)).status).toBe(200);
  await first.queue.create();
  await first.queue.sendMessage("kept");
  expect(await first.kill("SIGINT")).toMatchObject({ code: 0, stderr: "" });
  expect(fs.existsSync(path.join(first.cwd, ".queuestone/.gitignore"))).toBe(true);
  expect(await peekTexts((await startBin([], { cwd: first.cwd })).queue)).toEqual(["kept"]);
});

test("SIGTERM lets a request in flight finish, and does not wait for idle connections", async () => {
  const server = await startBin();
  await server.queue.create();
  const body = messageXml("last");
  const [idle, busy] = [await openSocket(server.url), await openSocket(server.url)];
  busy.socket.write(requestHead(server.url, "POST", "/orders/messages", { body }));
  await server.queue.getProperties();
  const exited = server.kill("SIGTERM");
  await new Promise((resolve) => idle.socket.resume().on("close", resolve));
  busy.socket.write(body);
  expect(await busy.nextData()).toMatch(/^HTTP\/1.1 201/);
  expect((await exited).code).toBe(0);
  expect(await peekTexts((await startBin([], { cwd: server.cwd })).queue)).toEqual(["last"]);
});

test("--help and --version", async () => {
  expect((await runBin(["--version"])).stdout).toBe(`${version}\n`);
  expect((await runBin(["--help"])).stdout).toContain("--in-memory");
});

test.each([
  [[], [/QueueNotFound: The specified queue does not exist/]],
  [["--verbose"], [/CreateQueue \S+\/orders 201$/, /DeleteQueue \S+\/missing 404/]],
  [["--silent"], []],
])("the log with %j", async (args, expected) => {
  const server = await startBin(["--in-memory", ...args]);
  await server.queue.create();
  await raw(server.url, "DELETE", "/missing");
  const { stdout } = await server.kill("SIGTERM");
  expect(stdout.split("\n").filter((line) => /^\d{4}-/.test(line))).toEqual(
    expected.map((line) => expect.stringMatching(line)),
  );
  expect(fs.readdirSync(server.cwd)).toEqual([]);
});

test("an azurite-queue command line runs unchanged", async () => {
  const line =
    "--queueHost 127.0.0.1 --queuePort 0 -l data -s --skipApiVersionCheck --disableProductStyleUrl " +
    "--disableTelemetry --loose --oauth basic --debug logs/debug.log";
  const server = await startBin(line.split(" "), { env: { QUEUESTONE_PORT: "" } });
  await server.queue.create();
  expect(fs.existsSync(path.join(server.cwd, "data/queuestone-data"))).toBe(true);
  await eventually(() =>
    expect(fs.readFileSync(path.join(server.cwd, "logs/debug.log"), "utf8")).toContain("CreateQueue"),
  );
  expect((await startBin(["--inMemoryPersistence"])).output.stdout).toContain("Data: in memory");
});

test("flags win over the environment", async () => {
  const env = { QUEUESTONE_LOCATION: "from-env", QUEUESTONE_IN_MEMORY: "false" };
  expect(fs.readdirSync((await startBin([], { env })).cwd)).toEqual(["from-env"]);
  expect(fs.readdirSync((await startBin(["--in-memory"], { env })).cwd)).toEqual([]);
  expect(
    fs.readdirSync((await startBin(["-l", "mine"], { env: { QUEUESTONE_IN_MEMORY: "1" } })).cwd),
  ).toEqual(["mine"]);
});

test.each([
  [["--account", `one:${OTHER_KEY}`, "--account", `two:AAAA:${OTHER_KEY}`], {}],
  [[], { AZURITE_ACCOUNTS: `one:${OTHER_KEY}; two:AAAA:${OTHER_KEY};` }],
])(
  "accounts from %j %j replace the development account, and their keys are not printed",
  async (args, env) => {
    const server = await startBin(args, { env });
    for (const account of ["one", "two"]) {
      expect(
        (await raw(`${server.origin}/${account}`, "PUT", "/orders", { account, key: OTHER_KEY })).outcome,
      ).toBe("201");
    }
    expect((await raw(server.url, "PUT", "/orders")).outcome).toBe("400 InvalidUri");
    expect(server.output.stdout).not.toContain(OTHER_KEY);
  },
);

test.each([
  [["--port", "http"], /--port must be a number/],
  [["--in-memory", "-l", "x"], /cannot go with --location/],
  [["--account", "name-only"], /name:key/],
  [["--account", "one:not base64!"], /not base64/],
  [["--port", "0", "--cert", "missing.pem"], /missing\.pem/],
  [["--prot", "1"], /unknown option '--prot'/],
])("%j exits with the cause", async (args, cause) => {
  expect(await runBin(args)).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(cause) });
});

test("a second server names the folder or the port that is taken, in one line", async () => {
  const location = temporaryFolder();
  const { port } = new URL((await startBin(["-l", location])).origin);
  const [sameFolder, samePort] = await Promise.all([
    runBin(["-l", location, "--port", "0"]),
    runBin(["--port", port]),
  ]);
  expect(sameFolder).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Another Queuestone is using ${location}`),
  });
  expect(samePort).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(new RegExp(`^.*${port}.*--port.*\n$`)),
  });
});
