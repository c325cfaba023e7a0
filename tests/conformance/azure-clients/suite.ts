import { start, temporaryFolder } from "../../support/emulator";
import { PYTHON, run } from "../support";

test.each([
  ["two retired Node SDKs work", process.execPath, "legacy.js"],
  ["the Python SDK works", PYTHON, "azure_sdk.py"],
])("%s", async (_, program, script) => {
  const { emulator } = await start({ strict: true, location: temporaryFolder() });
  await run(__dirname, program, script, `${new URL(emulator.url).origin}/devstoreaccount1`);
});
