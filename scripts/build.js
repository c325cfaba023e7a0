// Compiles src to build, one file for each, which the checks and benchmarks use. The package is dist.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");
const ts = require("typescript");
const manifest = require("../package.json");
const { licencesOf } = require("./licences");

process.chdir(path.join(__dirname, ".."));

const { ".": library, "./jest": jest, "./vitest": vitest, "./functions": functions } = manifest.exports;

/** For the imports that match, the output loads this file and holds none of their code. */
const loadFrom = (filter, file) => ({
  name: file,
  setup: (build) => build.onResolve({ filter }, () => ({ path: file, external: true })),
});

/** Express loads its body parsers whether or not they are used, and their tables of charsets are half a megabyte. */
const withoutBodyParser = {
  name: "without body-parser",
  setup: (build) => build.onLoad({ filter: /node_modules.body-parser/ }, () => ({ contents: "" })),
};

/** What users install stays outside. Any other package that the source imports goes in. */
function bundle(outfile, options) {
  return esbuild.build({
    entryPoints: [outfile.replace("dist/", "src/").replace(/js$/, "ts")],
    outfile,
    bundle: true,
    platform: "node",
    target: "node20",
    external: [
      ...Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }),
      manifest.name,
      "@jest/globals",
      "vitest",
    ],
    legalComments: "none",
    metafile: true,
    ...options,
  });
}

function bundleAll() {
  return Promise.all([
    // The library and the command. A module behind `import()` runs only when it is first asked for.
    bundle(library.default, {
      inject: ["src/util/bundle-globals.ts"],
      supported: { "dynamic-import": false },
      // Names stay, for stack traces.
      minifyWhitespace: true,
      minifySyntax: true,
      lineLimit: 120,
      plugins: [
        withoutBodyParser,
        loadFrom(/^node-forge$/, "./node-forge.js"),
        loadFrom(/^\.\.\/\.\.\/functions$/, `${manifest.name}/functions`),
      ],
    }),
    // It is large, and only a new certificate needs it.
    bundle("dist/node-forge.js", { entryPoints: ["node-forge"], minify: true }),
    // Apart from the library, whose start it would slow.
    bundle(functions.default, {
      inject: ["src/util/bundle-globals.ts"],
      // The CommonJS build of the first cannot be bundled, and the globbing library reads the second.
      alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
      define: { "import.meta.url": "__filename" },
    }),
    bundle("dist/functions/import-hooks.js", { entryPoints: ["src/functions/loading/import-hooks.ts"] }),
    bundle(jest.default),
    // Vitest refuses to be required.
    bundle(vitest.import.default, { format: "esm", plugins: [loadFrom(/\/index\.js$/, "../../index.mjs")] }),
    bundle("dist/cli/health-probe.js"),
    esbuild.build({
      entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((name) => `src/dashboard/${name}`),
      loader: { ".html": "copy", ".svg": "copy" },
      outdir: "dist/dashboard",
      bundle: true,
      minify: true,
      metafile: true,
    }),
  ]);
}

/** To import the bundle itself, Node would search all its text for the names of exports, which doubles a start. */
function writeModuleEntry(entry) {
  const names = Object.keys(require(path.resolve(entry.default)));
  const source = `import { createRequire } from "node:module";
const library = createRequire(import.meta.url)("./index.js");
export const { ${names.join(", ")} } = library;
export default library;
`;
  fs.writeFileSync(entry.import, source);
}

/** Only the declarations that the entry points lead to. */
function copyDeclarations() {
  const entries = Object.values(manifest.exports).flatMap(({ types }) => types ?? []);
  const roots = entries.map((file) => file.replace("dist/", "build/"));
  for (const { fileName } of ts.createProgram(roots, { types: [], noLib: true }).getSourceFiles()) {
    const file = path.relative("build", fileName);
    if (!file.startsWith("..")) fs.cpSync(path.join("build", file), path.join("dist", file));
  }
  // The second is for projects that TypeScript takes for CommonJS.
  for (const { types } of [vitest.import, vitest.default])
    fs.cpSync(vitest.import.types.replace("dist/", "build/"), types);
}

function writeLicences(bundles) {
  fs.writeFileSync("dist/THIRD-PARTY.txt", licencesOf(bundles));
}

for (const folder of ["build", "dist"]) fs.rmSync(folder, { recursive: true, force: true });
execFileSync(process.execPath, [require.resolve("typescript/bin/tsc")], { stdio: "inherit" });
copyDeclarations();
void bundleAll()
  .then(writeLicences)
  .then(() => [library, functions].forEach(writeModuleEntry));
