// Measures the explorer on examples/gallery, after a build.
//   node bench/gallery.js bugs|twins|slow|cuts [--repeats 20] [--busy 2] [NAME...]
const os = require("node:os");
const { parseArgs } = require("node:util");
const { Worker } = require("node:worker_threads");
const gallery = require("../examples/gallery");
const slowButSound = require("../examples/gallery/slow-but-sound");

const FIND_TARGET_MS = 2000;
const MEASURES = { bugs: measureBug, twins: measureTwin, slow: measureSlow, cuts: checkCuts };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    repeats: { type: "string", default: "20" },
    busy: { type: "string", default: String(os.availableParallelism()) },
  },
});
const [repeats, busy] = [values.repeats, values.busy].map(Number);
const [mode, ...chosen] = positionals;
const known = Object.keys(mode === "slow" ? slowButSound : gallery);
if (!Object.hasOwn(MEASURES, mode))
  throw new Error(`Begin with one of: ${Object.keys(MEASURES).join(", ")}.`);
if (![repeats, busy].every((count) => Number.isInteger(count) && count >= 0 && count <= 1000))
  throw new Error("Each count must be a whole number from 0 to 1000.");
if (!chosen.every((name) => known.includes(name))) throw new Error(`The gallery has: ${known.join(", ")}.`);
// Only the unbundled build lets the cuts be taken out.
const { explore } = require(mode === "cuts" ? "../build" : "..");

/** Resolves with the result or the error, and how long it took. */
async function outcomeOf(scenario, options) {
  const start = performance.now();
  const outcome = await explore(scenario, options).catch((error) => error);
  return Object.assign(outcome, { ms: Math.round(performance.now() - start) });
}

function report(name, isMet, text) {
  if (!isMet) process.exitCode = 1;
  console.log(`${name.padEnd(25)}${text}${isMet ? "" : "  MISSED"}`);
}

async function measureBug(name) {
  const { scenario, buggy, options, effects: expected } = gallery[name];
  const { kind, faults = [], replay, runs, ms } = await outcomeOf(scenario(buggy), options);
  const effects = faults.map(({ effect }) => effect).join(" + ");
  let failed = 0;
  for (let count = 0; count < repeats && kind === "fault"; count++)
    if ((await outcomeOf(scenario(buggy), { ...options, replay })).kind === "fault") failed++;
  const isMet = effects === expected.join(" + ") && ms < FIND_TARGET_MS && failed === repeats;
  report(name, isMet, `${effects} in ${ms} ms and ${runs} runs; ${failed} of ${repeats} replays fail`);
}

function reportCleared(name, outcomes) {
  const cleared = outcomes.filter(({ exhausted }) => exhausted);
  for (const outcome of outcomes) if (!outcome.exhausted) console.error(name, outcome);
  const range = (field) =>
    [...new Set([Math.min, Math.max].map((end) => end(...outcomes.map((one) => one[field]))))].join(" to ");
  report(
    name,
    cleared.length === repeats,
    `exhausted ${cleared.length} of ${repeats} times, in ${range("runs")} runs and ${range("ms")} ms`,
  );
}

async function measureTwin(name) {
  const { scenario, corrected, options } = gallery[name];
  const outcomes = [];
  for (let count = 0; count < repeats; count++) outcomes.push(await outcomeOf(scenario(corrected), options));
  reportCleared(name, outcomes);
}

/** They spend their time asleep, so all the repeats run at once. */
async function measureSlow(name) {
  reportCleared(
    name,
    await Promise.all(Array.from({ length: repeats }, () => outcomeOf(slowButSound[name]))),
  );
}

/** Searches the buggy worker to the end, with and without the cuts. Both must see the same endings. */
async function checkCuts(name) {
  const { EFFECTS } = require("../build/kit/explore/effects");
  const { scenario, buggy, options } = gallery[name];
  const search = async () => {
    const endings = new Set();
    const { runs, exhausted } = await explore(async (emulator) => {
      const verdict = await scenario(buggy)(emulator).then(
        () => "passed",
        ({ message }) => message,
      );
      const histories = (await emulator.trace()).map(({ text, events }) => [
        text,
        ...events.map(({ type }) => type),
      ]);
      endings.add(JSON.stringify([verdict, histories]));
    }, options);
    return { runs, exhausted, endings };
  };
  const cut = await search();
  const originals = Object.values(EFFECTS).map((effect) => [effect, { ...effect }]);
  for (const [effect] of originals) Object.assign(effect, { mayMatter: undefined, showsInOrder: undefined });
  const whole = await search();
  for (const [effect, original] of originals) Object.assign(effect, original);
  const lost = [...whole.endings].filter((ending) => !cut.endings.has(ending));
  for (const ending of lost) console.error(ending);
  const isMet = cut.exhausted && whole.exhausted && lost.length === 0;
  report(
    name,
    isMet,
    `${cut.runs} runs of ${whole.runs} see ${cut.endings.size} of ${whole.endings.size} endings`,
  );
}

async function main() {
  const names = chosen.length > 0 ? chosen : known;
  // Threads, so that none can outlive this process.
  if (mode === "twins" || mode === "slow")
    for (let count = 0; count < busy; count++) new Worker("for (;;);", { eval: true }).unref();
  if (mode === "slow") await Promise.all(names.map(measureSlow));
  else for (const name of names) await MEASURES[mode](name);
}

main();
