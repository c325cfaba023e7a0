import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";

const BIN = path.join(__dirname, "../../bin/queuestone.js");

function start(...args: string[]) {
  const flags = ["--stop-with-stdin", "--print-url", "--in-memory", "--port", "0", ...args];
  const child = spawn(process.execPath, [BIN, ...flags], { timeout: 20_000, killSignal: "SIGKILL" });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) child[name].on("data", (data) => (output[name] += data));
  return { child, output, closed: once(child, "close") };
}

test("a program reads the URL alone, and stops the server by closing its input", async () => {
  const { child, output, closed } = start("--sqs-port", "0", "--verbose");
  await once(child.stdout, "data");
  const url = output.stdout.trim();
  expect((await fetch(`${url}/health`)).status).toBe(200);
  await fetch(`${url}/devstoreaccount1/orders`);
  child.stdin.end();
  expect(await closed).toEqual([0, null]);
  expect(output.stdout).toMatch(/^http:\/\/127\.0\.0\.1:\d+\n$/);
  expect(output.stderr).toContain("/orders");
});

test("open input does not keep it alive after a signal", async () => {
  const { child, closed } = start();
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  expect(await closed).toEqual([0, null]);
});

test("a failed start prints no URL, and ends", async () => {
  const { output, closed } = start("--seed", "missing.yaml");
  expect(await closed).toEqual([1, null]);
  expect(output).toEqual({ stdout: "", stderr: expect.stringContaining("missing.yaml") });
});
