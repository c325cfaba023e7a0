const { spawn } = require("node:child_process");
const { once } = require("node:events");
const net = require("node:net");
const { setTimeout: sleep } = require("node:timers/promises");

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts the `beanstalkd` that is on the path, on loopback. */
async function startBeanstalkd(flags = []) {
  const port = await freePort();
  // With -V it says when it listens, without our connecting, which its statistics would count.
  const child = spawn("beanstalkd", ["-V", "-l", "127.0.0.1", "-p", String(port), ...flags], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const exited = once(child, "exit").then(() => process.off("exit", kill));
  await Promise.race([
    once(child.stdout, "data"),
    exited.then(() => Promise.reject(new Error("beanstalkd did not start"))),
  ]);
  child.stdout.resume();
  await sleep(30);
  return { port, stop: () => (kill(), exited) };
}

module.exports = { startBeanstalkd };
