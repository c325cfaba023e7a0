// Run by explored.test.ts.
import { testWith } from "queuestone/vitest";
import { describe } from "vitest";
import { options, sendOnce } from "./sends-once.js";

describe("a client", () =>
  testWith(options).for([1, 2])("sends once %i", (number, { emulator }) =>
    sendOnce(emulator, `a client > sends once ${number}`),
  ));
