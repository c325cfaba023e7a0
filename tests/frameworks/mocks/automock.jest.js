/* global jest, test */
jest.enableAutomock();
const { OPTIONS, useEverything, useHandle } = jest.requireActual("./use-everything");

const emulator = jest.requireActual("queuestone/jest").useEmulator(OPTIONS);

test("the library", () => useEverything(jest.requireActual("queuestone")));
test("the fixture", () => useHandle(emulator));
