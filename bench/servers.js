// Starts the servers under test, each as its own process on loopback. Reading their memory needs Linux.
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const PEERS = path.join(os.tmpdir(), "queuestone-bench-peers");
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "queuestone-bench-"));
const running = new Set();

process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

function newFolder() {
  return fs.mkdtempSync(path.join(scratch, "data-"));
}

/** Installs it outside the project the first time. */
function peerDirectory(name, version) {
  const directory = path.join(PEERS, name, "node_modules", name);
  const manifest = path.join(directory, "package.json");
  if (!fs.existsSync(manifest) || JSON.parse(fs.readFileSync(manifest, "utf8")).version !== version) {
    console.error(`Installing ${name} ${version} in ${PEERS}`);
    const args = [
      "install",
      "--prefix",
      path.join(PEERS, name),
      "--ignore-scripts",
      "--loglevel=error",
      `${name}@${version}`,
    ];
    execFileSync("npm", args, { stdio: ["ignore", "ignore", "inherit"] });
  }
  return directory;
}

/** `ready` matches the line that says it serves, and captures the port, or each of several. */
async function startProcess(args, ready) {
  const startedAt = performance.now();
  const child = spawn(process.execPath, args, { cwd: scratch, stdio: ["ignore", "pipe", "inherit"] });
  running.add(child);
  const exited = once(child, "exit").then(() => running.delete(child));
  let output = "";
  const ports = await new Promise((resolve, reject) => {
    child.stdout.on("data", (text) => {
      const match = ready.exec((output += text));
      if (match) resolve(match.slice(1).map(Number));
    });
    exited.then(() => reject(new Error(`${args[0]} exited before it was ready`)));
  });
  const proc = (file) => fs.readFileSync(`/proc/${child.pid}/${file}`, "utf8");
  return {
    ports,
    port: ports.at(-1),
    startMs: performance.now() - startedAt,
    /** VmRSS is all resident memory. RssAnon leaves out the files that the kernel can drop. */
    megabytes: (field) => (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(proc("status"))[1]) * 1024) / 1e6,
    cpuSeconds: () =>
      proc("stat")
        .split(") ")[1]
        .split(" ")
        .slice(11, 13)
        .reduce((sum, ticks) => sum + ticks / 100, 0),
    stop: (signal = "SIGKILL") => (child.kill(signal), exited),
  };
}

function startQueuestone({ folder = newFolder(), flags = [] } = {}) {
  const bin = path.join(__dirname, "../bin/queuestone.js");
  const place = flags.includes("--in-memory") ? [] : ["--location", folder];
  const services = 1 + flags.filter((flag) => flag.endsWith("-port")).length;
  const ready = new RegExp(String.raw`.*listening at \S+:(\d+)\n`.repeat(services));
  return startProcess([bin, "--port", "0", ...place, "--silent", ...flags], ready);
}

function startAzurite() {
  const main = path.join(peerDirectory("azurite", "3.37.0"), "dist/src/queue/main.js");
  const flags = [
    "--queueHost",
    "127.0.0.1",
    "--queuePort",
    "0",
    "--location",
    newFolder(),
    "--silent",
    "--disableTelemetry",
  ];
  return startProcess([main, ...flags], /listens on \S+:(\d+)\n/);
}

/** Its own command listens on every interface, so it is started through its library. */
function startFauxqs() {
  const app = pathToFileURL(path.join(peerDirectory("fauxqs", "2.8.0"), "dist/app.js"));
  // It imports node:sqlite, which Node 20 lacks, and uses it only when asked to keep data on disk.
  const hooks = `export const resolve = (name, context, next) =>
    next(name === "node:sqlite" ? "data:text/javascript,export let DatabaseSync" : name, context);`;
  const source = `
    (await import("node:module")).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hooks)}`)});
    const { buildApp } = await import(${JSON.stringify(app)});
    console.log(await buildApp({ logger: false }).listen({ host: "127.0.0.1", port: 0 }));`;
  return startProcess(["--input-type=module", "-e", source], /:(\d+)\n/);
}

function startBareServer(args) {
  return startProcess([path.join(__dirname, "bare-server.js"), ...args], /:(\d+)\n/);
}

function startBareHttpServer() {
  return startProcess([path.join(__dirname, "bare-http-server.js")], /Port (\d+)\n/);
}

module.exports = {
  newFolder,
  startBareHttpServer,
  startBareServer,
  startFauxqs,
  startQueuestone,
  startAzurite,
};
