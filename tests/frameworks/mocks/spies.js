const crypto = require("node:crypto");
const fs = require("node:fs");

/** Takes `jest` or `vi`. */
function pinGlobals(runner) {
  for (const owner of [crypto, globalThis.crypto])
    runner.spyOn(owner, "randomUUID").mockReturnValue("00000000-0000-4000-8000-000000000000");
  runner.spyOn(crypto, "randomBytes").mockImplementation((length) => Buffer.alloc(length));
  runner.spyOn(Math, "random").mockReturnValue(0.5);
  runner.spyOn(Date, "now").mockReturnValue(0);
  runner.spyOn(globalThis, "fetch").mockRejectedValue(new Error("no network"));
}

function pinFiles(runner) {
  runner.spyOn(fs, "readFileSync").mockReturnValue("the test's own file");
  runner.spyOn(fs, "existsSync").mockReturnValue(false);
  runner.spyOn(fs, "mkdirSync").mockReturnValue(undefined);
}

module.exports = { pinFiles, pinGlobals };
