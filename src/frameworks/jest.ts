// queuestone/jest. Jest's runtime supplies @jest/globals itself, so it need not be installed.
import { afterAll, afterEach, beforeEach, jest } from "@jest/globals";
import type { Emulator, EmulatorOptions } from "../index";
import { type CircusTest, runningTest } from "./circus";

// An import would give a mock under `automock`.
const { internal, startEmulator } = jest.requireActual<typeof import("../index")>("../index.js");

interface Turn {
  emulator: Emulator;
  test: CircusTest | undefined;
  isExplained: boolean;
}

/** Call it at the top of a file or a `describe`. What it returns stands for a fresh emulator in each test there. */
export function useEmulator(options: EmulatorOptions = {}): Emulator {
  let turn: Turn | undefined;
  const finish = async (): Promise<void> => {
    const last = turn;
    turn = undefined;
    await explainFailure(last);
    await last?.emulator.stop();
  };

  beforeEach(async () => {
    await finish();
    turn = { emulator: await startEmulator(options), test: runningTest(), isExplained: false };
  });
  // The user's own afterEach hooks come after this one and may need the emulator, so it stops later.
  afterEach(() => explainFailure(turn));
  afterAll(finish);

  return standIn(() => {
    if (turn && turn.test === runningTest()) return turn.emulator;
    throw new internal.UsageError(
      "The emulator exists only in a test and its beforeEach and afterEach hooks. " +
        "Jest runs no hooks for test.concurrent, so call startEmulator() there.",
    );
  });
}

/** As an error it stands beside the failure in every reporter, even with the console silenced. */
async function explainFailure(turn: Turn | undefined): Promise<void> {
  if (!turn?.test?.errors.length || turn.isExplained) return;
  turn.isExplained = true;
  const message = await internal.postmortemOf(turn.emulator);
  if (message) turn.test.errors.push({ message, stack: message });
}

function standIn(current: () => Emulator): Emulator {
  return new Proxy({} as Emulator, {
    get: (_, key): unknown => Reflect.get(current(), key),
    set: (_, key, value) => Reflect.set(current(), key, value),
    has: (_, key) => key in current(),
    ownKeys: () => Reflect.ownKeys(current()),
    getOwnPropertyDescriptor(_, key) {
      const descriptor = Reflect.getOwnPropertyDescriptor(current(), key);
      // A proxy may not call a property fixed that its target lacks.
      return descriptor && { ...descriptor, configurable: true };
    },
  });
}
