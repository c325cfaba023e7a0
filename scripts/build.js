// Compiles src to build, one file for each, which the checks and benchmarks use. The package is dist.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");
const ts = require("typescript");
const { exports: entries } = require("../package.json");
const { bundle } = require("./bundle");

process.chdir(path.join(__dirname, ".."));

for (const folder of ["build", "dist"]) fs.rmSync(folder, { recursive: true, force: true });
execFileSync(process.execPath, [require.resolve("typescript/bin/tsc")], { stdio: "inherit" });

const modules = Object.values(entries).flatMap(
  ({ types }) => types?.replace(/^\.\/dist\/|\.d\.ts$/g, "") ?? [],
);

// Only the declarations that the entry points lead to.
const declarations = ts.createProgram(
  modules.map((name) => `build/${name}.d.ts`),
  { types: [], noLib: true },
);
for (const { fileName } of declarations.getSourceFiles()) {
  const file = path.relative("build", fileName);
  if (!file.startsWith("..")) fs.cpSync(path.join("build", file), path.join("dist", file));
}

// The second is for projects that TypeScript takes for CommonJS.
for (const name of ["vitest.d.mts", "vitest.d.ts"])
  fs.copyFileSync("build/frameworks/vitest.d.mts", `dist/frameworks/${name}`);

esbuild.buildSync({
  entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((name) => `src/dashboard/${name}`),
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist/dashboard",
  bundle: true,
  minify: true,
});

const licenceOf = (name) =>
  `${name}\n\n${fs.readFileSync(path.join(path.dirname(require.resolve(`${name}/package.json`)), "LICENSE"), "utf8")}`;
fs.writeFileSync("dist/THIRD-PARTY.txt", ["node-forge", "preact"].map(licenceOf).join("\n\n"));

void bundle();
