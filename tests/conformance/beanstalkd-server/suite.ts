import { run } from "../support";

test("random commands get the replies of the real beanstalkd", () =>
  run(__dirname, process.execPath, "compare.js"));
