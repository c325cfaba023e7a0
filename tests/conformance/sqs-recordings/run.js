// Replays the answers that the LocalStack project recorded from AWS. The recordings hold no requests, so each
// scenario makes those of the LocalStack test whose name it has.
process.env.AWS_EC2_METADATA_DISABLED = "true";

const { createComparer } = require("./compare");
const { NOT_REBUILT, RACES } = require("./exceptions");
const { readRecordings, inRecordedForm } = require("./recordings");
const { withStage } = require("./stage");

const SCENARIOS = {
  ...require("./scenarios/queues"),
  ...require("./scenarios/messages"),
  ...require("./scenarios/attributes"),
  ...require("./scenarios/batches"),
  ...require("./scenarios/fifo"),
  ...require("./scenarios/deduplication"),
  ...require("./scenarios/dead-letters"),
};
const MAX_SHOWN = 300;

const ruleFor = (rules, label) => rules.find(({ entries }) => entries.test(label));
const show = (value) => JSON.stringify(value)?.slice(0, MAX_SHOWN) ?? "nothing";

function fail(line) {
  console.log(`FAIL ${line}`);
  process.exitCode = 1;
}

/** Gives the differences of each step that the scenario reached. */
async function replay({ id, name, variant, overQuery, entries }) {
  const scenario = SCENARIOS[name];
  const results = new Map();
  let compare;
  const onAnswer = (step, answer, stage) => {
    if (!Object.hasOwn(entries, step)) return fail(`${id} ${step}: no such step is recorded`);
    if (results.has(step)) return fail(`${id} ${step}: replayed twice`);
    compare ??= createComparer(stage);
    const race = ruleFor(RACES, `${id} ${step}`);
    const differences = compare(entries[step], inRecordedForm(answer));
    results.set(
      step,
      differences.filter(({ path, ours }) => !(path === race?.path && Number.isInteger(ours))),
    );
  };
  try {
    if (scenario) await withStage({ overQuery, variant, options: scenario.options, onAnswer }, scenario);
  } catch (error) {
    fail(`${id}: stopped by ${error}`);
  }
  return results;
}

/** Keeps a scenario or an exception from outliving its recording. */
function checkForLeftovers(tests) {
  for (const name of Object.keys(SCENARIOS)) {
    if (!tests.some((test) => test.name === name)) fail(`${name}: the scenario has no recording`);
  }
  const labels = tests.flatMap(({ id, entries }) => Object.keys(entries).map((step) => `${id} ${step}`));
  for (const { entries } of [...NOT_REBUILT, ...RACES]) {
    if (!labels.some((label) => entries.test(label))) fail(`${entries}: the exception has no recording`);
  }
}

async function main(folder, filter = "") {
  const tests = readRecordings(folder);
  checkForLeftovers(tests);
  const counts = { recorded: 0, matching: 0, differing: 0, excepted: 0, missed: 0 };

  for (const test of tests.filter(({ id }) => id.includes(filter))) {
    const steps = Object.keys(test.entries);
    const isDue = steps.some((step) => !ruleFor(NOT_REBUILT, `${test.id} ${step}`));
    const results = isDue ? await replay(test) : new Map();
    for (const step of steps) {
      const label = `${test.id} ${step}`;
      const exception = ruleFor(NOT_REBUILT, label);
      const race = ruleFor(RACES, label);
      const differences = results.get(step);
      counts.recorded++;
      if (differences) {
        counts[differences.length > 0 ? "differing" : "matching"]++;
        for (const { path, recorded, ours } of differences)
          fail(`${label}${path && ` at ${path}`}: AWS ${show(recorded)}, ours ${show(ours)}`);
        if (race) console.log(`Any count passes at ${race.path} of ${label}. ${race.reason}`);
      } else if (exception) {
        counts.excepted++;
        console.log(`Not rebuilt: ${label}. ${exception.reason}`);
      } else {
        counts.missed++;
        fail(`${label}: neither replayed nor listed in exceptions.js`);
      }
    }
  }

  const { recorded, matching, differing, excepted, missed } = counts;
  if (recorded === 0) fail("No recorded entry was selected.");
  console.log(
    `${recorded} recorded entries: ${matching + differing} replayed (${matching} match, ${differing} differ), ` +
      `${excepted} cannot be rebuilt, ${missed} not accounted for.`,
  );
}

if (process.argv[2]) {
  void main(...process.argv.slice(2));
} else {
  console.error("Usage: node run.js RECORDINGS_FOLDER [NAME_FILTER]");
  process.exitCode = 2;
}
