const fs = require("node:fs");
const path = require("node:path");

/** The licences of the packages that esbuild put into these bundles. */
function licencesOf(bundles) {
  const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(
    inputs.flatMap((file) => file.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
  );
  const licences = [...folders].sort().map((folder) => {
    const file = fs.readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    const text = file ? fs.readFileSync(path.join(folder, file), "utf8") : statedLicenceOf(folder);
    return `${folder.split("node_modules/").at(-1)}\n\n${text}`;
  });
  return licences.join("\n\n");
}

/** For a package that is published without the text. */
function statedLicenceOf(folder) {
  const { license, author } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  if (!license || !author) throw new Error(`${folder} has no licence file, and names no licence or author.`);
  return `By ${author.name ?? author}, under the licence ${license}.\n`;
}

module.exports = { licencesOf };
