// For the gallery's bugs in a loop that the scenario runs itself, without startWorkers.
const gallery = require("../../../../examples/gallery/support");

/** Polls until the queue is empty. As in production, a poll that throws does not end the worker. */
function drain(queue, poll) {
  return runUntilDrained(queue, async (signal) => {
    while (!signal.aborted) await poll().then(idle, idle);
  });
}

/** Rejects at once if the worker does. */
async function runUntilDrained(queue, worker) {
  const stop = new AbortController();
  await Promise.all([worker(stop.signal), queue.waitUntilDrained().finally(() => stop.abort())]);
}

const idle = () => gallery.sleep(1);

module.exports = { ...gallery, drain, runUntilDrained, idle };
