import { recordingsFolder, run } from "../support";

test("the answers match those recorded from AWS", () =>
  run(__dirname, process.execPath, "run.js", recordingsFolder("sqs-recordings")));
