import fs from "node:fs";
import path from "node:path";
import { connect, startEmulator } from "../../src";
import { runBin, startBin } from "../support/bin";
import { eventually, start, temporaryFolder } from "../support/emulator";

test.each([["--blobHost 0.0.0.0"], ["azurite-queue --queuePort 0"]])(
  "%s points to the recipe",
  async (line) => {
    expect(await runBin(line.split(" "), { env: { QUEUESTONE_PORT: "0" } })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"Compose" in docs/from-azurite.md'),
    });
  },
);

test("a folder with Azurite's queues gets a notice", async () => {
  const folder = temporaryFolder();
  fs.writeFileSync(path.join(folder, "__azurite_db_queue__.json"), "{}");
  const { output } = await startBin(["--silent", "-l", folder]);
  await eventually(() => expect(output.stderr).toContain(`${folder} holds Azurite's queues`));
});

test("exec gives the Functions host all three endpoints, and its help has its own defaults", async () => {
  const flags =
    "--blob-endpoint http://127.0.0.1:10000 --table-endpoint http://127.0.0.1:10002/devstoreaccount1/";
  const [{ stdout }, help] = await Promise.all([
    runBin(["exec", ...flags.split(" "), "--", process.execPath, "-p", "process.env.AzureWebJobsStorage"]),
    runBin(["exec", "--help"]),
  ]);
  expect(stdout).toContain(
    "/devstoreaccount1;BlobEndpoint=http://127.0.0.1:10000/devstoreaccount1;TableEndpoint=http://127.0.0.1:10002/devstoreaccount1;",
  );
  expect(help.stdout).toMatch(/--port <number> .*a free one/);
  expect(help.stdout).not.toContain("10001");
});

test("endpoints reach a connected handle and a sandbox, under its own account", async () => {
  const { emulator } = await start({ blobEndpoint: "http://devstoreaccount1.blob.localhost:10000" });
  const connected = await connect(emulator.url);
  expect(connected.connectionString).toBe(emulator.connectionString);
  expect((await connected.sandbox()).connectionString).toMatch(
    /AccountName=(sandbox\w+);.*;BlobEndpoint=http:\/\/\1\.blob\.localhost:10000;/,
  );
});

test.each(["127.0.0.1:10000", "http://127.0.0.1/a;AccountKey=secret", "http://127.0.0.1/?sig=secret"])(
  "the endpoint %s is refused, and not repeated",
  async (tableEndpoint) => {
    await expect(startEmulator({ tableEndpoint })).rejects.toThrow(
      /^The table endpoint must be a URL(?!.*secret)/,
    );
  },
);
