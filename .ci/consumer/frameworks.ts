// Only compiled, never run.
import { SQSClient } from "@aws-sdk/client-sqs";
import { useEmulator } from "queuestone/jest";
import { test, testWith } from "queuestone/vitest";

export const client = new SQSClient({ ...useEmulator({ sqs: true }).sqs.clientConfig, maxAttempts: 1 });
// @ts-expect-error -- there is no such option
testWith({ sqz: true });

test("the fixture is typed", async ({ emulator }) => {
  await emulator.clock.advance("1m");
  // @ts-expect-error -- there is no such call
  await emulator.clock.rewind("1m");
});
