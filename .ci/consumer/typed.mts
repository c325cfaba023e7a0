// Only compiled, never run.
import { QueueClient } from "@azure/storage-queue";
import { type MessageInfo, startEmulator } from "queuestone";

const emulator = await startEmulator({ oauth: true });
export const queue = new QueueClient(`${emulator.url}/orders`, emulator.credential, emulator.clientOptions);
export const leased: MessageInfo[] = await emulator.queue("orders").messages({ state: "leased" });
// @ts-expect-error -- there is no such state
await emulator.queue("orders").messages({ state: "lost" });
