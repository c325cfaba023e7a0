// Puts the built command and all that it needs to serve from memory into one folder, for the .NET package.
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");
const { name, version, optionalDependencies } = require("../package.json");
const { licencesOf } = require("./licences");

const folder = path.resolve(process.argv[2]);
process.chdir(path.join(__dirname, ".."));

const bundle = esbuild.buildSync({
  entryPoints: ["bin/queuestone.js"],
  outdir: folder,
  bundle: true,
  platform: "node",
  target: "node20",
  external: [...Object.keys(optionalDependencies), name],
  minifyWhitespace: true,
  lineLimit: 120,
  legalComments: "none",
  metafile: true,
});
// The server reads its version from here.
const manifest = { name, version, type: "commonjs", exports: { "./package.json": "./package.json" } };
fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify(manifest));
fs.writeFileSync(
  path.join(folder, "THIRD-PARTY.txt"),
  `${fs.readFileSync("dist/THIRD-PARTY.txt", "utf8")}\n\n${licencesOf([bundle])}`,
);
