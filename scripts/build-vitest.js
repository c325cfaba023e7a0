// Runs after build.js, for the one entry point that must be an ES module.
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");

process.chdir(path.join(__dirname, ".."));

esbuild.buildSync({
  entryPoints: ["src/frameworks/vitest.mts"],
  outfile: "dist/frameworks/vitest.mjs",
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  packages: "external",
  external: ["../index.js"],
});
// The second is for projects that TypeScript takes for CommonJS.
for (const name of ["vitest.d.mts", "vitest.d.ts"])
  fs.copyFileSync("build/frameworks/vitest.d.mts", `dist/frameworks/${name}`);
