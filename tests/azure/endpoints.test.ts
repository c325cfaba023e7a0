import fs from "node:fs";
import path from "node:path";
import { connect } from "../../src";
import { selfSignedCertificate } from "../../src/net/certificate";
import { runBin } from "../support/bin";
import { queueNames, serviceOf, start, temporaryFolder } from "../support/emulator";
import { raw } from "../support/raw";

const endpointsIn = (connectionString: string): Record<string, string> =>
  Object.fromEntries([...connectionString.matchAll(/(\w+)Endpoint=([^;]+)/g)].map((match) => match.slice(1)));
const hostsIn = (connectionString: string) =>
  Object.values(endpointsIn(connectionString)).map((url) => new URL(url).hostname);

test("every connection string keeps blob, table and file clients here, where they are refused", async () => {
  const { emulator, service, log } = await start();
  const connected = await connect(emulator.url);
  for (const handle of [emulator, connected, await emulator.sandbox(), await connected.sandbox()]) {
    expect(hostsIn(handle.connectionString)).toEqual(Array(4).fill("127.0.0.1"));
    const { Blob, Table, File } = endpointsIn(handle.connectionString);
    const replies = [
      await raw(Blob, "PUT", "/photos?restype=container"),
      await raw(Blob, "HEAD", "/photos/a/b/c.png"),
      await raw(Blob, "GET", "?comp=list"),
      await raw(Table, "POST", "/Tables", { body: '{"TableName":"people"}', version: "2019-02-02" }),
      await raw(File, "PUT", "/share?restype=share"),
    ];
    expect(replies).toMatchObject(
      ["--blob-endpoint", "--blob-endpoint", "--blob-endpoint", "--table-endpoint", "file service"].map(
        (advice) => ({ status: 400, statusText: expect.stringContaining(advice) }),
      ),
    );
    expect(replies[0].element("Message")).toContain("--blob-endpoint");
  }
  expect(await queueNames(service)).toEqual([]);
  expect(log.join()).toContain("--table-endpoint");
});

test("a named blob service leaves the others here", async () => {
  const { emulator } = await start({ blobEndpoint: "http://127.0.0.1:10000" });
  expect(endpointsIn(emulator.connectionString)).toMatchObject({
    Blob: "http://127.0.0.1:10000/devstoreaccount1",
    Table: `${emulator.url}-table`,
  });
});

test("exec keeps the Functions host's keys out of blobs", async () => {
  const script = "process.env.AzureWebJobsSecretStorageType";
  expect((await runBin(["exec", "--", process.execPath, "-p", script])).stdout).toBe("files\n");
});

test("localhost is handed out as 127.0.0.1, which .NET takes as path style", async () => {
  const { emulator } = await start({ host: "localhost" });
  const connected = await connect(emulator.url.replace("127.0.0.1", "localhost"));
  for (const handle of [emulator, connected, await connected.sandbox()]) {
    expect([new URL(handle.url).hostname, ...hostsIn(handle.connectionString)]).toEqual(
      Array(5).fill("127.0.0.1"),
    );
    await serviceOf(handle).getQueueClient("orders").createIfNotExists();
  }
  expect((await raw(new URL(emulator.url).origin, "PUT", "/orders")).body).toContain("is an IPv4 address");
});

test("localhost stays under the user's own certificate, which may name nothing else", async () => {
  const folder = temporaryFolder();
  await selfSignedCertificate("localhost", folder);
  const [cert, key] = fs
    .readdirSync(folder)
    .sort()
    .reverse()
    .map((name) => path.join(folder, name));
  const { emulator } = await start({ host: "localhost", cert, key });
  const connected = await connect(emulator.url, { ca: fs.readFileSync(cert, "utf8") });
  for (const handle of [emulator, connected, await connected.sandbox()])
    expect(hostsIn(handle.connectionString)).toEqual(Array(4).fill("localhost"));
});
