/* global afterAll, jest, test */
const { pinFiles, pinGlobals } = require("./spies");
const { useEverything } = require("./use-everything");

pinGlobals(jest);
const queuestone = require("queuestone");
afterAll(() => jest.restoreAllMocks());

test("the library", () => {
  pinFiles(jest);
  return useEverything(queuestone);
});
