// Run by explored.test.ts.
import { testWith } from "queuestone/vitest";
import { options, sendOnce } from "./sends-once.js";

testWith(options).for([1, 2])("sends once %i", (_, { emulator }) => sendOnce(emulator));
