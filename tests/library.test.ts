import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { startEmulator } from "../src";
import { start, temporaryFolder } from "./support/emulator";

/** Runs a program against the built package. It resolves only if the program ends by itself. */
async function runProgram(source: string) {
  const cwd = path.join(__dirname, "..");
  return (
    await promisify(execFile)(process.execPath, ["--input-type=module", "-e", source], {
      cwd,
      timeout: 30_000,
    })
  ).stdout;
}

test("importing starts nothing, and stopping leaves nothing open", async () => {
  const stdout = await runProgram(`
    import { startEmulator } from "queuestone";
    import { QueueClient } from "@azure/storage-queue";
    const open = () => process.getActiveResourcesInfo().filter((kind) => /TCPServer|Timeout/.test(kind));
    const seen = [open(), process.listenerCount("SIGINT")];
    const emulator = await startEmulator({ location: ${JSON.stringify(temporaryFolder())} });
    const queue = new QueueClient(emulator.connectionString, "orders", emulator.clientOptions);
    await queue.create();
    await queue.sendMessage("a", { visibilityTimeout: 60 });
    await queue.clearMessages();
    await Promise.all([emulator.stop(), emulator.stop()]);
    console.log(JSON.stringify(seen));
  `);
  expect(stdout).toBe("[[],0]\n");
});

test("a failed start releases its folder", async () => {
  const location = temporaryFolder();
  const port = Number(new URL((await start()).emulator.url).port);
  await expect(startEmulator({ location, port })).rejects.toThrow(`Port ${port}`);
  await expect(start({ location })).resolves.toBeDefined();
});

test.each([
  [{ locaton: "x" }, 'There is no option "locaton"'],
  [{ port: "80" }, 'The option "port" must be a whole number'],
  [{ port: 70_000 }, "from 0 to 65535"],
  [{ host: "" }, 'The option "host" must be text that is not empty'],
  [{ accounts: [{ name: "No", key: "AAAA" }] }, "The name of account 1"],
])("the options %j are refused", async (options, message) => {
  await expect(startEmulator(options)).rejects.toThrow(message);
});
