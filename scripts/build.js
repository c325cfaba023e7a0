const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");

process.chdir(path.join(__dirname, ".."));

fs.rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, [require.resolve("typescript/bin/tsc")], { stdio: "inherit" });

// The command starts sooner from one file than from ninety. What it imports lazily stays lazy.
fs.rmSync("dist/cli", { recursive: true });
esbuild.buildSync({
  entryPoints: ["src/cli/main.ts", "src/cli/health-probe.ts"],
  outdir: "dist/cli",
  bundle: true,
  packages: "external",
  platform: "node",
  supported: { "dynamic-import": false },
});

esbuild.buildSync({
  entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((name) => `src/dashboard/${name}`),
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist/dashboard",
  bundle: true,
  minify: true,
});
fs.copyFileSync(
  path.join(path.dirname(require.resolve("preact/package.json")), "LICENSE"),
  "dist/dashboard/THIRD-PARTY.txt",
);
