import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { connect } from "../../src";
import { withVariables } from "../../src/cli/environment";
import { treeEnder } from "../../src/cli/process-tree";
import { runBin } from "../support/bin";
import { afterThisTest, start, temporaryFolder } from "../support/emulator";

const printing = (expression: string) => ["--", process.execPath, "-p", expression];
const LOOPBACK = "127.0.0.1,localhost,::1";

function folderWith(name: string, content: string) {
  const cwd = temporaryFolder();
  fs.writeFileSync(path.join(cwd, name), content);
  return cwd;
}

test.each([
  [{}, LOOPBACK, LOOPBACK],
  [{ NO_PROXY: "a.test, localhost" }, "a.test,localhost,127.0.0.1,::1", "a.test,localhost,127.0.0.1,::1"],
  [{ NO_PROXY: "a.test", no_proxy: "b.test" }, `a.test,${LOOPBACK}`, `b.test,${LOOPBACK}`],
  [{ no_proxy: "*" }, "*", "*"],
])("exec keeps loopback from the proxy, given %j", async (env, upper, lower) => {
  const { stdout } = await runBin(
    ["exec", ...printing("process.env.NO_PROXY + ' ' + process.env.no_proxy")],
    {
      env,
    },
  );
  expect(stdout).toBe(`${upper} ${lower}\n`);
});

test("a sandbox's variables keep its host from the proxy too", async () => {
  const { emulator } = await start();
  const { stdout } = await runBin(["sandbox", "create", "--env", "--url", new URL(emulator.url).origin]);
  expect(stdout).toMatch(new RegExp(`^export no_proxy='?${LOOPBACK}'?$`, "m"));
});

test("the token does not pass through the global agent, where a proxy is set", async () => {
  const { emulator } = await start({ token: "secret" });
  const viaGlobalAgent = jest.spyOn(http.globalAgent as never, "addRequest");
  afterThisTest(() => jest.restoreAllMocks());
  expect(await (await connect(emulator.url, { token: "secret" })).queues()).toEqual([]);
  expect(viaGlobalAgent).not.toHaveBeenCalled();
});

test("on Windows a variable is replaced or removed in any letter case", () => {
  const inherited = { AZUREWEBJOBSSTORAGE: "real", Aws_Profile: "real", Path: "kept" };
  const ours = { AzureWebJobsStorage: "ours", AWS_PROFILE: undefined };
  expect(withVariables(inherited, ours, "win32")).toEqual({ AzureWebJobsStorage: "ours", Path: "kept" });
  expect(withVariables(inherited, ours, "linux")).toEqual({ ...inherited, AzureWebJobsStorage: "ours" });
});

test("a file that IRON_CONFIG names does not outrank exec's variables", async () => {
  const cwd = folderWith("own.json", '{"host": "mq.invalid"}');
  const env = { IRON_CONFIG: "own.json", IRON_MQ_CONFIG: "own.json" };
  const source = `new (require(${JSON.stringify(require.resolve("iron_mq"))}).Client)().api.options.host`;
  const { stdout } = await runBin(["exec", "--ironmq-port", "0", ...printing(source)], { cwd, env });
  expect(stdout).toBe("127.0.0.1\n");
});

describe("a file that IronMQ's clients prefer to the variables", () => {
  test.each([
    ["exec", "iron.json", '{"host": "mq.invalid", "token": "private"}'],
    ["explore", "iron.json", '\ufeff{"iron_mq": {"host": "mq.invalid"}}'],
    ["exec", "iron.ini", "[iron_mq]\r\nhost = mq.invalid\r\n"],
  ])("stops %s: %s", async (subcommand, name, content) => {
    const cwd = folderWith(name, content);
    const { code, stdout, stderr } = await runBin([subcommand, "--ironmq-port", "0", ...printing("1")], {
      cwd,
    });
    expect([code, stdout]).toEqual([1, ""]);
    expect(stderr).toContain(`${name} sets "host"`);
    expect(stderr).not.toContain("private");
  });

  test("stops a sandbox's variables", async () => {
    const { emulator } = await start({ ironmq: true });
    const args = ["sandbox", "create", "--env", "--url", new URL(emulator.url).origin];
    const { code, stdout } = await runBin(args, { cwd: folderWith("iron.json", '{"host": "mq.invalid"}') });
    expect([code, stdout]).toEqual([1, ""]);
  });

  test.each([
    [["--ironmq-port", "0"], '{"token": "t", "iron_worker": {"host": "worker.invalid"}}'],
    [[], '{"host": "mq.invalid"}'],
  ])("is no obstacle with the flags %j and the content %s", async (flags, content) => {
    const cwd = folderWith("iron.json", content);
    expect(await runBin(["exec", ...flags, ...printing("1")], { cwd })).toMatchObject({
      code: 0,
      stdout: "1\n",
    });
  });
});

(process.platform === "win32" ? describe.skip : describe)("ending a command as on Windows", () => {
  function withTaskkill(source: string) {
    const root = temporaryFolder();
    const calls = path.join(root, "calls");
    fs.mkdirSync(path.join(root, "System32"));
    fs.writeFileSync(calls, "");
    fs.writeFileSync(path.join(root, "System32/taskkill.exe"), `#!/bin/sh\necho "$@" >> "${calls}"\n`, {
      mode: 0o755,
    });
    process.env.SystemRoot = root;
    afterThisTest(() => void delete process.env.SystemRoot);
    const child = spawn(process.execPath, ["-e", source]);
    afterThisTest(() => void child.kill());
    return { child, end: treeEnder(child, "win32"), calls: () => fs.readFileSync(calls, "utf8") };
  }

  test("takes the whole tree, once", () => {
    const { child, end, calls } = withTaskkill("setTimeout(() => {}, 30_000)");
    end();
    end();
    expect(calls()).toBe(`/pid ${child.pid} /t /f\n`);
  });

  test("leaves alone the id of one that has exited", async () => {
    const { child, end, calls } = withTaskkill("");
    await once(child, "exit");
    end();
    expect(calls()).toBe("");
  });
});

test("settings that outrank exec's variables do not", async () => {
  const cwd = folderWith("config", "[default]\nignore_configured_endpoint_urls = true\n");
  fs.writeFileSync(path.join(cwd, "own.json"), '{"host": "mq.invalid"}');
  const env = {
    AWS_CONFIG_FILE: "config",
    IRON_CONFIG: "own.json",
    IRON_MQ_CONFIG: "own.json",
    ConnectionStrings__AzureWebJobsStorage: "real",
  };
  // The request is stopped before it is sent.
  const source = `
    const sqs = new (require(${JSON.stringify(require.resolve("@aws-sdk/client-sqs"))}).SQS)({
      requestHandler: { handle: ({ hostname }) => { console.log(hostname); process.exit(); } },
    });
    sqs.listQueues({});
    const iron = new (require(${JSON.stringify(require.resolve("iron_mq"))}).Client)();
    iron.api.options.host + " " + (process.env.ConnectionStrings__AzureWebJobsStorage === process.env.AzureWebJobsStorage)`;
  const { stdout } = await runBin(["exec", "--sqs-port", "0", "--ironmq-port", "0", ...printing(source)], {
    cwd,
    env,
  });
  expect(stdout).toBe("127.0.0.1 true\n127.0.0.1\n");
});
