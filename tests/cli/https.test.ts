import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { QueueClient } from "@azure/storage-queue";
import forge from "node-forge";
import { startBin } from "../support/bin";
import { startWithQueue, temporaryFolder } from "../support/emulator";

async function startHttps(args: string[], cwd = temporaryFolder()) {
  const server = await startBin(args, { cwd });
  const file = /^Certificate: (.*)$/m.exec(server.output.stdout)?.[1];
  const create = (ca: string, host = "127.0.0.1") =>
    new QueueClient(server.connectionString.replace("127.0.0.1", host), "orders", {
      tlsOptions: { ca },
    } as object).create();
  return { ...server, file, create };
}

test("--https makes a certificate, keeps it with the data, and says how to trust it", async () => {
  const first = await startHttps(["--https"]);
  const ca = fs.readFileSync(first.file, "utf8");
  expect(first.output.stdout).toContain("NODE_EXTRA_CA_CERTS");
  expect(fs.statSync(first.file.replace(/pem$/, "key")).mode & 0o077).toBe(0);
  await first.create(ca);
  await first.kill("SIGTERM");
  expect((await (await startHttps(["--https"], first.cwd)).create(ca, "localhost"))._response.status).toBe(
    204,
  );
});

test("a PEM pair or a PFX file serves too", async () => {
  const { file: cert } = await startHttps(["--https"]);
  const key = cert.replace(/pem$/, "key");
  const [certPem, keyPem] = [cert, key].map((file) => fs.readFileSync(file, "utf8"));
  await (await startHttps(["--cert", cert, "--key", key])).create(certPem);

  const pfx = path.join(temporaryFolder(), "server.pfx");
  const bundle = forge.pkcs12.toPkcs12Asn1(
    forge.pki.privateKeyFromPem(keyPem),
    forge.pki.certificateFromPem(certPem),
    "secret",
    { algorithm: "3des" },
  );
  fs.writeFileSync(pfx, forge.asn1.toDer(bundle).getBytes(), "binary");
  await (await startHttps(["--cert", pfx, "--pwd", "secret"])).create(certPem);
  await expect(startHttps(["--cert", pfx, "--pwd", "wrong"])).rejects.toThrow("Cannot use the certificate");
  expect((await startWithQueue({ cert: pfx, password: "secret" })).emulator.url).toMatch(/^https:/);
});

test.each([[[]], [["--https"]]])(
  "the container's health check follows a server with %j, and logs nothing",
  async (args) => {
    const server = await startBin(args);
    const env = { QUEUESTONE_PORT: new URL(server.origin).port };
    const probe = () =>
      spawnSync(process.execPath, [path.join(__dirname, "../../dist/cli/health-probe.js")], { env }).status;
    expect(probe()).toBe(0);
    expect((await server.kill("SIGTERM")).stdout).not.toContain("InvalidInput");
    expect(probe()).toBe(1);
  },
);
