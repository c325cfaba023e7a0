// Jest tells a hook nothing of its test, so this reads the state of its runner, jest-circus.

export interface CircusTest {
  errors: unknown[];
}

interface CircusState {
  currentlyRunningTest?: CircusTest | null;
}

/** Undefined between tests, and under any other runner. */
export function runningTest(): CircusTest | undefined {
  const key = Object.getOwnPropertySymbols(globalThis).find(
    ({ description }) => description === "JEST_STATE_SYMBOL",
  );
  return (key && (Reflect.get(globalThis, key) as CircusState).currentlyRunningTest) ?? undefined;
}
