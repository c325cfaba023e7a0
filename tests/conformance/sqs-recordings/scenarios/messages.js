// Sending, receiving and deleting on standard queues.
const { first, inGroup, messageOfSize, BAD_IDS, MIB } = require("../helpers");

/** Gives a message whose one-second lease began `seconds` ago. */
async function leasedAgo({ queue, advance }, seconds) {
  const q = await queue({ VisibilityTimeout: "1" });
  await q.send("test");
  const message = first(await q.receive());
  await advance(seconds);
  return { q, message };
}

module.exports = {
  async test_send_empty_message({ check, queue }) {
    await check("send_empty_message", (await queue()).send(""));
  },

  async test_send_oversized_message({ check, queue }) {
    await check("send_oversized_message", (await queue()).call("sendMessage", messageOfSize(MIB + 1)));
  },

  async test_send_message_with_updated_maximum_message_size({ check, queue }) {
    const q = await queue();
    await q.set({ MaximumMessageSize: "1024" });
    await q.send("a".repeat(1024));
    await check("send_oversized_message", q.call("sendMessage", messageOfSize(1025)));
  },

  async test_send_message_to_standard_queue_with_invalid_message_group_id({ check, queue, variant }) {
    await check("error-response", (await queue()).send("message", inGroup(BAD_IDS[variant])));
  },

  async test_fair_queue_with_message_group_id({ check, queue }) {
    const q = await queue();
    await check("send_message", q.send("message", inGroup("test")));
    await check(
      "get-message-with-deduplication-id",
      q.receive({ WaitTimeSeconds: 5, AttributeNames: ["All"] }),
    );
  },

  async test_send_receive_max_number_of_messages({ check, queue }) {
    const q = await queue();
    await q.send("message");
    await check("send_max_number_of_messages", q.receive({ MaxNumberOfMessages: 11 }));
  },

  async test_receive_empty_queue({ check, queue }) {
    const q = await queue();
    await check("empty_short_poll_resp", q.receive({ MaxNumberOfMessages: 1 }));
    await check("empty_long_poll_resp", q.pollInVain({ MaxNumberOfMessages: 1 }));
  },

  async test_send_receive_wait_time_seconds({ check, queue }) {
    const q = await queue();
    await q.send("message");
    await q.send("message");
    await check("recieve_message_error_too_large", q.receive({ WaitTimeSeconds: 21 }));
    await check("recieve_message_error_too_small", q.receive({ WaitTimeSeconds: -1 }));
    await check("empty_short_poll_by_default_resp", q.receive({ MaxNumberOfMessages: 1 }));
    await check("empty_short_poll_explicit_resp", q.receive({ MaxNumberOfMessages: 1, WaitTimeSeconds: 0 }));
  },

  async test_send_message_via_queue_url_with_json_protocol({ check, queue, connect }) {
    const q = await queue();
    await check("receive-json-on-queue-url", q.pollInVain({}, connect({ endpoint: q.url })));
  },

  async test_delete_after_visibility_timeout(stage) {
    const { q, message } = await leasedAgo(stage, 1);
    await q.delete(message);
    await stage.check("delete_after_timeout_queue_empty", q.receive());
  },

  async test_change_message_visibility_after_visibility_timeout_expiration(stage) {
    const { q, message } = await leasedAgo(stage, 2);
    await stage.check("visibility_timeout_expired", q.hide(message, 2));
  },
};
