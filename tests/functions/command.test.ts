import { runBin, spawnBin, startBin } from "../support/bin";
import { eventually, peekTexts, start } from "../support/emulator";
import { base64, writeApp } from "./support";

const APP = {
  "package.json": { type: "module", main: "*.js" },
  "word.txt": "done",
  "index.js": `import fs from "node:fs";
    import { app, output } from "@azure/functions";
    app.hook.appTerminate(() => console.log("terminated"));
    app.get("web", () => {});
    app.storageQueue("process", { queueName: "%QUEUE%", return: output.storageQueue({ queueName: "out" }),
      handler: (text, context) => (context.log(text), fs.readFileSync("word.txt", "utf8")) });`,
};
const run = (url: string, ...more: string[]) => spawnBin(["functions", writeApp(APP), "--url", url, ...more]);

test("it runs the triggers against a server, prints the logs as text, and stops at Ctrl-C", async () => {
  const { origin, queue, service } = await startBin(["--silent"]);
  const { output, kill } = run(origin, "--setting", "QUEUE=orders");
  await eventually(() => expect(output.stderr).toContain("Ctrl-C"));
  expect(output.stderr).toContain(
    "web: not run, since its trigger is httpTrigger\nprocess: reads the queue orders",
  );
  await queue.create();
  await queue.sendMessage(base64("one\n\x1btwo"));
  await eventually(async () =>
    expect(await peekTexts(service.getQueueClient("out"))).toEqual([base64("done")]),
  );
  expect(await kill("SIGINT")).toMatchObject({
    code: 0,
    stdout: "[process] information: one\\n\\u001btwo\nterminated\n",
  });
});

test("it ends when the server goes", async () => {
  const server = await startBin(["--in-memory"]);
  const { output, exited } = run(server.origin, "--setting", "QUEUE=orders");
  await eventually(() => expect(output.stderr).toContain("Ctrl-C"));
  await server.kill();
  expect(await exited).toMatchObject({ code: 1, stderr: expect.stringContaining("server has gone") });
});

test("it names what is wrong", async () => {
  const { url } = (await start()).emulator;
  const failure = (text: string) => ({ code: 1, stderr: expect.stringContaining(text) });
  expect(await run(url).exited).toMatchObject(failure("'%QUEUE%' does not resolve"));
  expect(await run(url, "--setting", "QUEUE").exited).toMatchObject(failure("needs a name and a value"));
  expect(await run(url, "--setting", "AzureWebJobs.process.Disabled=1").exited).toMatchObject(
    failure("no queue trigger"),
  );
  expect(await runBin(["functions", "none", "--url", url])).toMatchObject(
    failure("There is no package.json"),
  );
});
