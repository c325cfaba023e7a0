// Fails if any modules of src import each other in a circle. Imports of types and dynamic imports count too.
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");

const OPTIONS = { moduleResolution: ts.ModuleResolutionKind.Bundler };
const root = path.resolve(process.argv[2] ?? path.join(__dirname, "../src"));

function importsOf(file) {
  return ts
    .preProcessFile(fs.readFileSync(file, "utf8"))
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }) => ts.resolveModuleName(fileName, file, OPTIONS, ts.sys).resolvedModule)
    .flatMap((found) => (found?.extension.includes("ts") ? path.resolve(found.resolvedFileName) : []));
}

const visited = new Set();

function visit(file, importers) {
  if (importers.includes(file)) {
    const circle = [...importers.slice(importers.indexOf(file)), file];
    console.error(`A circle of imports: ${circle.map((one) => path.relative(root, one)).join(" > ")}`);
    process.exitCode = 1;
  }
  if (visited.has(file)) return;
  visited.add(file);
  for (const imported of new Set(importsOf(file))) visit(imported, [...importers, file]);
}

for (const file of ts.sys.readDirectory(root, [".ts", ".tsx", ".mts"])) visit(path.resolve(file), []);
