// FIFO queues: what counts as a duplicate.
const { first, inGroup, BAD_IDS, BY_CONTENT, PER_GROUP } = require("../helpers");

const BODY = '{"foo": "bar"}';
const ID = "same-dedup";
/** The capitals are as the recorded requests had them. */
const BY_ID = { FifoQueue: "True", ContentBasedDeduplication: "False" };

/** The variant says whether the queue deduplicates by content. */
async function byContentOrId({ fifo, variant }) {
  const byContent = variant === "True";
  const q = await fifo(byContent ? BY_CONTENT : {});
  return { q, sendTo: (group) => q.send(BODY, inGroup(group, byContent ? undefined : "dedup1")) };
}

/** Sends one id to two groups in turn. `pass` goes on with the next group: it sends, receives and deletes. */
async function acrossGroups({ check, fifo }, attributes, bodies, id) {
  const q = await fifo({ ...BY_ID, ...attributes });
  let groups = 0;
  const pass = async (step, body, deduplicationId) => {
    await q.send(body, inGroup(`group${++groups}`, deduplicationId));
    const message = first(await check(step, q.receive()));
    if (message) await q.delete(message);
  };
  await pass("same-dedup-different-grp-1", bodies[0], id);
  await pass("same-dedup-different-grp-2", bodies[1], id);
  return { q, pass };
}

module.exports = {
  async test_message_deduplication_id_invalid({ check, fifo, variant }) {
    await check("error-response", (await fifo()).send("message", inGroup("test", BAD_IDS[variant])));
  },

  async test_fifo_set_content_based_deduplication_strategy({ check, fifo }) {
    const q = await fifo({ ...BY_CONTENT, SqsManagedSseEnabled: "true" });
    await check("before-update", q.attributes("All"));
    await q.set({ ContentBasedDeduplication: "false" });
    await check("after-update", q.attributes("All"));
  },

  async test_fifo_deduplication_arrives_once_after_delete(stage) {
    const { q, sendTo } = await byContentOrId(stage);
    await sendTo("group-1");
    await q.delete(first(await stage.check("get-messages", q.receive({ WaitTimeSeconds: 3 }))));
    await sendTo("group-1");
    await stage.check("get-messages-duplicate", q.pollInVain());
  },

  async test_fifo_deduplication_not_on_message_group_id(stage) {
    const { q, sendTo } = await byContentOrId(stage);
    await sendTo("group-1");
    await sendTo("group-2");
    await stage.check("get-messages", q.receive({ MaxNumberOfMessages: 1, WaitTimeSeconds: 2 }));
    await stage.check("get-dedup-messages", q.pollInVain({ MaxNumberOfMessages: 1 }));
  },

  test_sqs_fifo_same_dedup_id_different_message_groups: (stage) =>
    acrossGroups(stage, {}, ["Test", "Test"], ID),

  test_fifo_high_throughput_ordering: (stage) => acrossGroups(stage, PER_GROUP, ["Test1", "Test2"], ID),

  async test_sqs_fifo_message_group_scope_no_throughput_setting(stage) {
    const attributes = { ContentBasedDeduplication: "True", DeduplicationScope: "messageGroup" };
    await acrossGroups(stage, attributes, ["Test", "Test"]);
  },

  async test_fifo_change_to_high_throughput_after_creation(stage) {
    const { q, pass } = await acrossGroups(stage, { DeduplicationScope: "queue" }, ["Test1", "Test2"], ID);
    await q.set(PER_GROUP);
    await stage.check("set-to-high-throughput", q.attributes("All"));
    await stage.check("same-dedup-different-grp-high-throughput", q.receive());
    await pass("same-dedup-different-grp-high-throughput-2", "Test3", ID);
    await pass("new-dedup2-high-throughput", "Test4", "dedup_2");
    await pass("same-dedup2-high-throughput", "Test5", "dedup_2");
  },

  async test_fifo_change_to_regular_throughput_after_creation(stage) {
    const { q, pass } = await acrossGroups(stage, PER_GROUP, ["Test1", "Test2"], ID);
    await q.set({ DeduplicationScope: "queue", FifoThroughputLimit: "perQueue" });
    await stage.check("set-to-regular-throughput", q.attributes("All"));
    await pass("same-dedup-different-grp-regular-throughput", "Test3", ID);
  },
};
