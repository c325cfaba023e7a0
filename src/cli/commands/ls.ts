import type { Command } from "commander";
import { addQueueCommand } from "../client-command";
import { tableOf } from "../output";
import { checkLocation } from "../session";

export function addTo(program: Command): void {
  addQueueCommand(program, "ls", "list the queues, with their counts by state", async (session) => {
    const { emulator, location, show } = session;
    await checkLocation(session);
    const queues = (await emulator.queues()).filter(
      ({ protocol, account, region }) =>
        protocol === (location.protocol ?? protocol) &&
        account === (location.account ?? account) &&
        (region ?? location.region) === (location.region ?? region),
    );
    show(queues, () =>
      queues.length === 0
        ? "No queues."
        : tableOf(queues, {
            QUEUE: ({ name }) => name,
            PROTOCOL: ({ protocol }) => protocol,
            ACCOUNT: ({ account }) => account,
            READY: ({ counts }) => counts.ready,
            DELAYED: ({ counts }) => counts.delayed,
            LEASED: ({ counts }) => counts.leased,
            BURIED: ({ counts }) => counts.buried,
            REGION: ({ region }) => region,
          }),
    );
  });
}
