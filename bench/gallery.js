// Measures the explorer on examples/gallery: node bench/gallery.js [--replays 20] [--repeats 20] [--busy 2] [NAME...]
const os = require("node:os");
const { parseArgs } = require("node:util");
const { Worker } = require("node:worker_threads");
const gallery = require("../examples/gallery");
const { explore } = require("..");

const FIND_TARGET_MS = 4000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    replays: { type: "string", default: "20" },
    repeats: { type: "string", default: "20" },
    busy: { type: "string", default: String(os.availableParallelism()) },
  },
});
const [replays, repeats, busy] = [values.replays, values.repeats, values.busy].map(Number);
const names = positionals.length > 0 ? positionals : Object.keys(gallery);
if (![replays, repeats, busy].every((count) => Number.isInteger(count) && count >= 0 && count <= 1000))
  throw new Error("Each count must be a whole number from 0 to 1000.");
if (!names.every((name) => Object.hasOwn(gallery, name)))
  throw new Error(`The gallery has: ${Object.keys(gallery).join(", ")}.`);

/** Resolves with the result or the error. */
function outcomeOf(name, worker, more) {
  const { scenario, options, [worker]: chosen } = gallery[name];
  return explore(scenario(chosen), { ...options, ...more }).catch((error) => error);
}

function report(name, isMet, text) {
  if (!isMet) process.exitCode = 1;
  console.log(`${name.padEnd(25)}${text}${isMet ? "" : "  MISSED"}`);
}

async function measureBug(name) {
  const start = performance.now();
  const { kind, faults = [], replay, runs } = await outcomeOf(name, "buggy");
  const ms = Math.round(performance.now() - start);
  const effects = faults.map(({ effect }) => effect).join(" + ");
  let failed = 0;
  for (let count = 0; count < replays && kind === "fault"; count++)
    if ((await outcomeOf(name, "buggy", { replay })).kind === "fault") failed++;
  const isMet = effects === gallery[name].effects.join(" + ") && ms < FIND_TARGET_MS && failed === replays;
  report(name, isMet, `${effects} in ${ms} ms and ${runs} runs; ${failed} of ${replays} replays fail`);
}

async function measureTwin(name) {
  const runs = [];
  for (let count = 0; count < repeats; count++) {
    const outcome = await outcomeOf(name, "corrected");
    if (outcome.exhausted) runs.push(outcome.runs);
    else console.error(name, outcome);
  }
  const extent = runs.length > 0 ? `, in ${Math.min(...runs)} to ${Math.max(...runs)} runs` : "";
  report(name, runs.length === repeats, `twin exhausted ${runs.length} of ${repeats} times${extent}`);
}

async function main() {
  if (replays > 0) for (const name of names) await measureBug(name);
  if (repeats === 0) return;
  // Threads, so that none can outlive this process.
  for (let count = 0; count < busy; count++) new Worker("for (;;);", { eval: true }).unref();
  await Promise.all(names.map(measureTwin));
}

main();
