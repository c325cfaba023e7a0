// Run by explored.test.ts.
/* global test */
const { options, sendOnce } = require("./sends-once");

const emulator = require("queuestone/jest").useEmulator(options);

test.each([1, 2])("sends once %i", () => sendOnce(emulator));
