// FIFO queues: groups, leases and delays.
const { first, inGroup, BY_CONTENT, PER_GROUP } = require("../helpers");

/** Gives a message that has just been leased for one second. */
async function leased({ check, fifo }) {
  const q = await fifo({ ...BY_CONTENT, VisibilityTimeout: "1" });
  await q.send("foobar", inGroup("1"));
  return { q, message: first(await check("received_sqs_message", q.receive({ WaitTimeSeconds: 5 }))) };
}

module.exports = {
  async test_posting_to_fifo_requires_deduplicationid_group_id({ check, fifo, sqs, json }) {
    const input = { QueueUrl: (await fifo()).url, MessageBody: "test" };
    // Despite their names, the "-query" steps went over JSON.
    for (const [suffix, client] of Object.entries({ "": sqs, "-query": json })) {
      await check(`invalid-parameter-value${suffix}`, client.sendMessage({ ...input, MessageGroupId: "1" }));
      await check(
        `missing-parameter${suffix}`,
        client.sendMessage({ ...input, MessageDeduplicationId: "1" }),
      );
    }
  },

  async test_fifo_message_attributes({ check, fifo }) {
    const q = await fifo({ ...BY_CONTENT, ...PER_GROUP, VisibilityTimeout: "0" });
    await check("send_message", q.send("message-body-1", inGroup("group-1", "dedup-1")));
    for (const step of ["receive_message_0", "receive_message_1"])
      await check(step, q.receive({ AttributeNames: ["All"], WaitTimeSeconds: 10 }));
  },

  async test_fifo_empty_message_groups_added_back_to_queue({ check, fifo }) {
    const q = await fifo({ FifoQueue: "True" });
    await q.send("Message 1", inGroup("g1", "1"));
    await q.delete(first(await check("inital-fifo-receive", q.receive())));
    await check("empty-fifo-receive", q.receive());
    await q.send("Message 2", inGroup("g1", "2"));
    await check("final-fifo-receive", q.receive());
  },

  async test_fifo_group_visibility_extends_with_change_message_visibility({ check, fifo, advance, variant }) {
    const q = await fifo({ VisibilityTimeout: "1" });
    for (const body of ["foo", "bar", "baz"]) await q.send(body, inGroup("1", body));
    const { Messages } = await check("receive_all_messages", q.receive({ MaxNumberOfMessages: 5 }));
    // The variant begins with the position of the message that stays hidden.
    await q.hide(Messages[parseInt(variant)], 4);
    await advance(2.5);
    await check("some-messages-invisible", q.receive({ MaxNumberOfMessages: 5 }));
  },

  async test_fifo_delete_after_visibility_timeout(stage) {
    const { q, message } = await leased(stage);
    await stage.advance(1);
    await stage.check("delete_after_timeout_fifo", q.delete(message));
  },

  async test_fifo_delete_after_visibility_timeout_extended(stage) {
    const { q, message } = await leased(stage);
    await q.hide(message, 5);
    await stage.advance(1.5);
    await q.delete(message);
    await stage.check("delete_after_timeout_fifo_extended", q.receive());
  },

  async test_fifo_queue_send_message_with_delay_seconds_fails({ check, fifo }) {
    const q = await fifo(BY_CONTENT);
    await check("send_message", q.send("message-1", { ...inGroup("1"), DelaySeconds: 2 }));
  },

  async test_fifo_queue_send_message_with_zero_delay_defaults_to_queue_delay({ check, fifo, advance }) {
    const q = await fifo({ ...BY_CONTENT, DelaySeconds: "2" });
    await check("send_message_result", q.send("message-1", { ...inGroup("1"), DelaySeconds: 0 }));
    await check("receive_message_initial_result", q.pollInVain());
    await advance(3);
    await check("receive_message_after_delay_result", q.receive({ MaxNumberOfMessages: 1 }));
  },
};
