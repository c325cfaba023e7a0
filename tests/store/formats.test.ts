// Each fixture is a data folder as a release wrote it, on a frozen clock. They are never written again.
import fs from "node:fs";
import path from "node:path";
import { FORMAT_VERSION } from "../../src/store/rows";
import { temporaryFolder } from "../support/emulator";
import { startSqs } from "../support/sqs";

test.each(Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1))(
  "format %i opens whole",
  async (format) => {
    const location = temporaryFolder();
    fs.cpSync(path.join(__dirname, `../fixtures/format-${format}`), location, { recursive: true });
    const expected = JSON.parse(fs.readFileSync(path.join(location, "expected.json"), "utf8"));
    const { emulator, service, queue, send } = await startSqs({ location });

    expect(await emulator.clock.get()).toMatchObject({ now: expected.now, frozen: true });
    expect(await emulator.export()).toEqual(expected.export);
    expect((await service.getProperties()).cors).toMatchObject([{ allowedOrigins: "*" }]);
    expect(await emulator.queue("orders").counts()).toEqual({ ready: 1, delayed: 1, leased: 1, total: 3 });
    await queue.deleteMessage(expected.lease.messageId, expected.lease.popReceipt);
    const again = await send("jobs.fifo", "again", { MessageGroupId: "b", MessageDeduplicationId: "once" });
    expect(again.MessageId).toBe(expected.deduplicatedId);
  },
);
