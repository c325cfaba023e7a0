// Only compiled, never run.
import { QueueClient } from "@azure/storage-queue";
import { type FaultRule, type MessageInfo, startEmulator } from "queuestone";

const emulator = await startEmulator({ oauth: true });
export const queue = new QueueClient(`${emulator.url}/orders`, emulator.credential, emulator.clientOptions);
export const leased: MessageInfo[] = await emulator.queue("orders").messages({ state: "leased" });
// @ts-expect-error -- there is no such state
await emulator.queue("orders").messages({ state: "lost" });

await using sandbox = await emulator.sandbox();
export const id: number = (await sandbox.queue("orders").waitFor(({ json }) => json.id === 42)).json.id;

const { faults } = sandbox;
await faults.add({ operation: "GetMessages", error: "ServerBusy", latency: 5 });
await faults.add({ protocol: "sqs", operation: "SendMessageBatch", error: "RequestThrottled" });
await faults.add({ operation: "reserve-with-timeout", error: "DRAINING" });
for (const operation of ["ReserveMessages", "Push"] as const) await faults.add({ operation, reset: true });
for (const operation of ["PutMessage", "put"]) await faults.add({ operation, reset: true });
const rule: FaultRule = { operation: "PutMessage", error: "ServerBusy" };
await faults.add(rule);
// @ts-expect-error -- there is no such operation
await faults.add({ operation: "GetMesages", reset: true });
// @ts-expect-error -- there is no such error
await faults.add({ operation: "GetMessages", error: "ServerBuzy" });
// @ts-expect-error -- there is no such protocol
await faults.add({ protocol: "sqz", reset: true });
// @ts-expect-error -- there is no such error
export const mistyped: FaultRule = { error: "ServerBuzy" };
