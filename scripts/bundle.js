// Bundles src into a few parts. A program starts sooner from one file than from hundreds, and sooner still if
// that file leaves out what it never runs.
const path = require("node:path").posix;
const esbuild = require("esbuild");

const FOR_NODE = { bundle: true, platform: "node", target: "node20", packages: "external" };

/** A part has these modules, and all that they import at once and that no earlier part has. */
const PARTS = {
  server: [
    "index",
    "server",
    "support/plural",
    "support/version",
    "store/memory-store",
    "protocols/azure/service",
    "control/client/handle",
  ],
  disk: ["store/folder", "store/level-store", "store/intake", "store/inspection"],
  control: ["control/operations/table", "protocols/azure/dialect"],
  command: ["cli/main"],
  jest: ["frameworks/jest"],
  ...Object.fromEntries(
    ["sqs", "beanstalkd", "ironmq"].map((name) => [
      name,
      [`protocols/${name}/service`, `protocols/${name}/dialect`],
    ]),
  ),
};
const LAST_PART = "rest";
const ENTRIES = ["index", "frameworks/jest", "cli/main"];

const fileOf = (name) => `src/${name}.ts`;

/** By file: its part, and the files that it imports. */
async function surveyModules() {
  const entryPoints = ENTRIES.map(fileOf);
  const { metafile } = await esbuild.build({
    ...FOR_NODE,
    entryPoints,
    outdir: "dist",
    write: false,
    metafile: true,
  });
  const modules = new Map(
    Object.entries(metafile.inputs).map(([file, { imports }]) => [
      file,
      { imports: imports.filter(({ external }) => !external) },
    ]),
  );
  const assign = (file, part) => {
    const module = modules.get(file);
    if (module.part) return;
    module.part = part;
    for (const one of module.imports) if (one.kind === "import-statement") assign(one.path, part);
  };
  for (const [part, roots] of Object.entries(PARTS)) for (const root of roots) assign(fileOf(root), part);
  for (const module of modules.values()) module.part ??= LAST_PART;
  return modules;
}

/** The source of a module that stands for `file` in the folder `from`, and takes its exports from its part. */
async function standInFor(file, part, from) {
  const { metafile } = await esbuild.build({
    entryPoints: [file],
    format: "esm",
    write: false,
    metafile: true,
    logLevel: "error",
  });
  const [{ exports: names }] = Object.values(metafile.outputs);
  return `export const { ${names} } = require("./${path.relative(from, `dist/parts/${part}.js`)}")["${file}"]();`;
}

function write(outfile, contents, plugins = []) {
  return esbuild.build({
    ...FOR_NODE,
    stdin: { contents, resolveDir: "." },
    outfile,
    external: ["*.js"],
    supported: { "dynamic-import": false },
    // Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 120,
    plugins,
  });
}

function writePart(part, modules) {
  const isOwn = (file) => modules.get(file).part === part;
  const importedByOthers = [...modules].flatMap(([file, { imports }]) =>
    isOwn(file) ? [] : imports.map((one) => one.path),
  );
  const offered = new Set([...ENTRIES.map(fileOf), ...importedByOthers].filter(isOwn));
  const setup = (build) => {
    build.onResolve({ filter: /^node-forge$/ }, () => ({ path: "./node-forge.js", external: true }));
    build.onLoad({ filter: /\.ts$/ }, async ({ path: absolute }) => {
      const file = [...modules.keys()].find((one) => absolute.replaceAll("\\", "/").endsWith(`/${one}`));
      return isOwn(file)
        ? undefined
        : { contents: await standInFor(file, modules.get(file).part, "dist/parts") };
    });
  };
  const contents = [...offered].map((file) => `exports["${file}"] = () => require("./${file}");`).join("\n");
  return write(`dist/parts/${part}.js`, contents, [{ name: "other parts", setup }]);
}

async function bundle() {
  const modules = await surveyModules();
  for (const part of [...Object.keys(PARTS), LAST_PART]) await writePart(part, modules);
  for (const name of ENTRIES) {
    const outfile = `dist/${name}.js`;
    await write(
      outfile,
      await standInFor(fileOf(name), modules.get(fileOf(name)).part, path.dirname(outfile)),
    );
  }
  await write("dist/cli/health-probe.js", 'import "./src/cli/health-probe";');
  // Vitest refuses to be required, so this one is an ES module.
  await esbuild.build({
    ...FOR_NODE,
    entryPoints: ["src/frameworks/vitest.mts"],
    outfile: "dist/frameworks/vitest.mjs",
    format: "esm",
    external: ["../index.js"],
  });
  // It makes one certificate, and as a dependency would take seven times the room.
  await esbuild.build({
    ...FOR_NODE,
    packages: "bundle",
    entryPoints: [require.resolve("node-forge")],
    outfile: "dist/parts/node-forge.js",
    minify: true,
  });
}

module.exports = { bundle };
