// The three batch operations, mostly at their limits.
const { randomUUID } = require("node:crypto");
const { entriesOf, inGroup, messageOfSize, times, MIB } = require("../helpers");

const plainEntries = (count) => entriesOf(times(count, (index) => ({ MessageBody: `message-${index}` })));
const oneByteOver = (bytes) => entriesOf([messageOfSize(bytes), { MessageBody: "a" }]);

const settlingTwenty =
  (operation, input) =>
  async ({ check, queue }) => {
    const q = await queue();
    for (const entries of times(2, () => plainEntries(10))) await q.sendBatch(entries);
    const receiveTen = async () => (await q.receive({ MaxNumberOfMessages: 10 })).Messages;
    const messages = [...(await receiveTen()), ...(await receiveTen())];
    const Entries = entriesOf(messages.map(({ ReceiptHandle }) => ({ ReceiptHandle, ...input })));
    await check("error_response", q.call(operation, { Entries }));
  };

const sendingToFifo =
  (step, incompleteIds) =>
  async ({ check, fifo }) => {
    const q = await fifo({ ContentBasedDeduplication: "false" });
    const inputs = [inGroup("group", "one"), incompleteIds].map((ids) => ({
      MessageBody: "message",
      ...ids,
    }));
    await check(step, q.sendBatch(entriesOf(inputs)));
  };

module.exports = {
  test_delete_message_batch_with_too_large_batch: settlingTwenty("deleteMessageBatch"),
  test_change_message_visibility_batch_with_too_large_batch: settlingTwenty("changeMessageVisibilityBatch", {
    VisibilityTimeout: 123,
  }),
  test_send_batch_missing_deduplication_id_for_fifo_queue: sendingToFifo(
    "test_missing_deduplication_id_for_fifo_queue",
    { MessageGroupId: "group" },
  ),
  test_send_batch_missing_message_group_id_for_fifo_queue: sendingToFifo(
    "test_missing_message_group_id_for_fifo_queue",
    { MessageDeduplicationId: "two" },
  ),

  async test_too_many_entries_in_batch_request({ check, queue }) {
    await check("test_too_many_entries_in_batch_request", (await queue()).sendBatch(plainEntries(20)));
  },

  async test_invalid_batch_id({ check, queue }) {
    const q = await queue();
    await check("test_invalid_batch_id", q.sendBatch([{ Id: "message:1", MessageBody: "message" }]));
  },

  async test_delete_message_batch_invalid_msg_id({ check, queue, variant }) {
    const Entries = [{ Id: variant, ReceiptHandle: "testHandle1" }];
    await check("error_response", (await queue()).call("deleteMessageBatch", { Entries }));
  },

  async test_send_message_batch_with_oversized_contents({ check, queue }) {
    await check("send_oversized_message_batch", (await queue()).sendBatch(oneByteOver(MIB)));
  },

  async test_send_message_batch_with_oversized_contents_with_updated_maximum_message_size({ check, queue }) {
    const q = await queue();
    await q.set({ MaximumMessageSize: "2048" });
    await check("send_oversized_message_batch", q.sendBatch(oneByteOver(2048)));
  },

  async test_send_batch_message_size({ check, queue }) {
    const q = await queue({ MaximumMessageSize: "1024" });
    const entries = [1024, 1025].map((size) => ({ Id: randomUUID(), MessageBody: "a".repeat(size) }));
    await check("send-message-batch-result", q.sendBatch(entries));
  },
};
