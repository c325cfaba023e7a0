// Compiles src to build, one file for each, which the checks and benchmarks use. The package is dist.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");
const ts = require("typescript");
const { exports: entries } = require("../package.json");

process.chdir(path.join(__dirname, ".."));

for (const folder of ["build", "dist"]) fs.rmSync(folder, { recursive: true, force: true });
execFileSync(process.execPath, [require.resolve("typescript/bin/tsc")], { stdio: "inherit" });

const modules = Object.values(entries).flatMap(
  ({ types }) => types?.replace(/^\.\/dist\/|\.d\.ts$/g, "") ?? [],
);

const forNode = { bundle: true, platform: "node", target: "node20", supported: { "dynamic-import": false } };

/** A program starts sooner from one file than from hundreds. What it imports lazily stays lazy. */
function bundle(name) {
  const beside = (file) => ({
    path: `./${path.posix.relative(path.posix.dirname(name), file)}`,
    external: true,
  });
  const setup = (build) => {
    build.onResolve({ filter: /^node-forge$/ }, () => beside("node-forge.js"));
    build.onResolve({ filter: /^\.\.(\/index)?$/ }, ({ resolveDir }) =>
      path.dirname(resolveDir) === path.resolve("src") ? beside("index.js") : undefined,
    );
  };
  const plugins = [{ name: "shared files", setup }];
  return esbuild.build({
    ...forNode,
    entryPoints: [`src/${name}.ts`],
    outfile: `dist/${name}.js`,
    packages: "external",
    plugins,
    // Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 120,
  });
}

// It makes one certificate, and as a dependency would take seven times the room.
esbuild.buildSync({
  ...forNode,
  entryPoints: [require.resolve("node-forge")],
  outfile: "dist/node-forge.js",
  minify: true,
});

// Only the declarations that the entry points lead to.
const declarations = ts.createProgram(
  modules.map((name) => `build/${name}.d.ts`),
  { types: [], noLib: true },
);
for (const { fileName } of declarations.getSourceFiles()) {
  const file = path.relative("build", fileName);
  if (!file.startsWith("..")) fs.cpSync(path.join("build", file), path.join("dist", file));
}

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

Promise.all([...modules, "cli/main", "cli/health-probe"].map(bundle)).catch(() => process.exit(1));
