// Run by explored.test.ts.
/* global describe, test */
const { options, sendOnce } = require("./sends-once");

const emulator = require("queuestone/jest").useEmulator(options);

describe("a client", () =>
  test.each([1, 2])("sends once %i", (number) => sendOnce(emulator, `a client > sends once ${number}`)));
