// Only compiled, never run.
import { SQSClient } from "@aws-sdk/client-sqs";
import { startFunctions } from "queuestone/functions";
import { useEmulator } from "queuestone/jest";
import { test, testWith } from "queuestone/vitest";

export const client = new SQSClient({ ...useEmulator({ sqs: true }).sqs.clientConfig, maxAttempts: 1 });
// @ts-expect-error -- there is no such option
testWith({ sqz: true });

test("the fixture is typed", async ({ emulator }) => {
  await emulator.clock.advance("1m");
  const app = await startFunctions("./my-app", emulator, { settings: { QUEUE: "orders" } });
  (await app.invoke("checkout", { method: "POST", body: "{}" })).status.toFixed();
  // @ts-expect-error -- there is no such call
  await emulator.clock.rewind("1m");
});
