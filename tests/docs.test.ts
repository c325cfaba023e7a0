// The manual's samples run as they stand, against the built package, and its links lead somewhere in the tarball.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { afterThisTest, start, startWithQueue, temporaryFolder } from "./support/emulator";

const ROOT = path.join(__dirname, "..");
const PAGES = [
  "README.md",
  ...fs.readdirSync(path.join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const textOf = (page: string) => fs.readFileSync(path.join(ROOT, page), "utf8");

function samples(page: string, language: string) {
  return [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(
    ([, code]) => code,
  );
}

/** It never rejects. The Functions samples need their app's folder, and the others do not mind. */
function node(...args: string[]) {
  const options = {
    cwd: path.join(ROOT, "examples/functions"),
    env: { PATH: process.env.PATH, NO_COLOR: "1" },
  };
  return new Promise<{ hasFailed: boolean; stdout: string; stderr: string }>((resolve) =>
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ hasFailed: error !== null, stdout, stderr }),
    ),
  );
}

/** Inside the package's folder, its name leads to its bundle. */
function saved(files: Record<string, string>) {
  const folder = fs.mkdtempSync(path.join(ROOT, "build/samples-"));
  afterThisTest(() => fs.rmSync(folder, { recursive: true }));
  for (const [name, code] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), code);
  return folder;
}

describe("JavaScript", () => {
  const all = PAGES.flatMap((page) =>
    samples(page, "js").map((code, index) => ({ name: `${path.basename(page, ".md")}-${index + 1}`, code })),
  ).filter(({ code }) => !code.includes("testcontainers"));
  const tests = all.filter(({ code }) => /^test\(/m.test(code));
  const isVitest = ({ code }) => code.includes("queuestone/vitest");

  test.each([
    ["Jest", tests.filter((one) => !isVitest(one)), "js"],
    ["Vitest", tests.filter(isVitest), "mjs"],
  ])("each test for %s passes, or finds the bug that it says it does", async (runner, chosen, extension) => {
    const folder = saved(
      Object.fromEntries(chosen.map(({ name, code }) => [`${name}.test.${extension}`, code])),
    );
    const { stdout } = await (runner === "Jest"
      ? node(
          path.join(ROOT, "node_modules/jest/bin/jest.js"),
          "--json",
          "-i",
          "--testTimeout=60000",
          "--config",
          JSON.stringify({ rootDir: folder, transform: {} }),
        )
      : node(
          path.join(ROOT, "node_modules/vitest/vitest.mjs"),
          "run",
          "--no-cache",
          "--testTimeout=60000",
          "--reporter=json",
          "--root",
          folder,
        ));
    const outcomes = JSON.parse(stdout).testResults.map(({ name, status, message }) => [
      path.basename(name).split(".")[0],
      status === "passed" ? status : message,
    ]);
    const expected = chosen.map(({ name, code }) => [
      name,
      code.startsWith("// This test fails.")
        ? expect.stringContaining("The scenario fails under 1 fault")
        : "passed",
    ]);
    expect(Object.fromEntries(outcomes)).toEqual(Object.fromEntries(expected));
  });

  test.each(all.filter((one) => !tests.includes(one)))("the script $name", async ({ code }) => {
    // A test cannot count on the usual port.
    const script = code.replace("UseDevelopmentStorage=true", (await start()).emulator.connectionString);
    const result = await node(path.join(saved({ "script.mjs": script }), "script.mjs"));
    const stderr = code.includes("explore(") ? expect.stringContaining(samples("README.md", "text")[0]) : "";
    expect(result).toMatchObject({ hasFailed: stderr !== "", stderr });
  });
});

test.each([...samples("docs/command.md", "sh"), ...samples("docs/testing.md", "sh")])(
  "shell commands %#",
  async (commands) => {
    const { emulator } = await startWithQueue();
    const env = {
      PATH: process.env.PATH,
      QUEUESTONE_URL: new URL(emulator.url).origin,
      BIN: path.join(ROOT, "bin/queuestone.js"),
    };
    const script = `queuestone() { node "$BIN" "$@"; }\n${commands}`;
    const { stdout } = await promisify(execFile)("sh", ["-ec", script], { env, cwd: temporaryFolder() });
    expect(stdout).toContain("order 42");
  },
);

test.each([
  ["testing", "orders", { text: "007" }],
  ["sqs", "jobs.fifo", { text: "hello", group: "customer-1" }],
  ["from-elasticmq", "payments.fifo", undefined],
  ["beanstalkd", "mail", { text: "hello" }],
])("the seed of docs/%s.md", async (page, queue, first) => {
  const seed = path.join(temporaryFolder(), "seed.yaml");
  fs.writeFileSync(seed, samples(`docs/${page}.md`, "yaml")[0]);
  const { emulator } = await start({ sqs: true, beanstalkd: true, seed });
  expect(await emulator.queue(queue).messages({ limit: 1 })).toMatchObject(first ? [first] : []);
});

test("each link leads to a file that is shipped, and to a heading that it has", () => {
  const shipped: string[] = ["README.md", "LICENSE", ...JSON.parse(textOf("package.json")).files];
  const anchorsOf = (page: string) =>
    [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = [...PAGES, "CHANGELOG.md"].flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
      page,
      anchor,
      target: file ? path.posix.join(path.posix.dirname(page), file) : page,
    })),
  );
  const dead = links.filter(
    ({ target, anchor }) =>
      !shipped.some((entry) => entry.split("/")[0] === target.split("/")[0]) ||
      !fs.existsSync(path.join(ROOT, target)) ||
      (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect([links.length > 100, dead]).toEqual([true, []]);
});
