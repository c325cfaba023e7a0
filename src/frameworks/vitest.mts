// queuestone/vitest. An ES module, because Vitest refuses to be required.
import { test as base, type TestAPI } from "vitest";
import { type Emulator, type EmulatorOptions, internal, startEmulator } from "../index.js";

export interface EmulatorFixtures {
  /** Started for each test that names it. */
  emulator: Emulator;
}

/** Vitest's `test`, whose `emulator` starts with these options. */
export function testWith(options: EmulatorOptions): TestAPI<EmulatorFixtures> {
  return base.extend<EmulatorFixtures>({
    emulator: async ({ task, onTestFinished }, use) => {
      const emulator = await startEmulator(options);
      // Later than a fixture's own clean-up, so that the test's onTestFinished hooks still have the emulator.
      onTestFinished(async () => {
        const message = task.result?.state === "fail" && (await internal.postmortemOf(emulator));
        // As an error it stands beside the failure in every reporter, even with the console silenced.
        if (message) task.result?.errors?.push({ name: "Queuestone", message });
        await emulator.stop();
      });
      await use(emulator);
    },
  });
}

export const test: TestAPI<EmulatorFixtures> = testWith({});
