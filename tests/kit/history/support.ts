import { DRIVERS } from "../../contract/drivers";
import { runBin } from "../../support/bin";
import { start } from "../../support/emulator";

export const SERVICES = DRIVERS.filter(({ name }) => name !== "toy");
export const kindsOf = (items) => items.map(({ kind }) => kind);

/** Every protocol, with the queue "jobs" in the driver's, and a client of that protocol. */
export async function startService(driver, options = {}) {
  const { emulator } = await start({ sqs: true, beanstalkd: true, ironmq: true, ...options });
  const jobs = emulator.queue("jobs", { protocol: driver.name });
  if (!(await emulator.queues()).some(({ name }) => name === "jobs")) await jobs.create();
  const client = driver.connect(emulator);
  const finish = async () => (await client.receive("jobs")).remove();
  return { emulator, jobs, client, finish };
}

/** All that a subcommand prints. */
export async function command(emulator, ...args: string[]) {
  const { stdout, stderr } = await runBin(args, { env: { QUEUESTONE_URL: new URL(emulator.url).origin } });
  return stdout + stderr;
}

export const pushQueue = (url: string, push: object, messages = ["order 44"]) => ({
  ironmq: {
    queues: { hooks: { settings: { push: { subscribers: [{ name: "app", url }], ...push } }, messages } },
  },
});
