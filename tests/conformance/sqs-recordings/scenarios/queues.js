// Creating, listing and purging queues, and their attributes, tags and permissions.
const { times, strictly, BY_CONTENT } = require("../helpers");
const { inRecordedWords } = require("../recordings");

const KMS = { KmsMasterKeyId: "testKeyId", KmsDataKeyReusePeriodSeconds: "6000" };
const OTHER_ACCOUNT = "668614515564";

/** AWS lists principals in no fixed order, so the recording has the other account first. */
function withPrincipalsSorted(answer) {
  const policy = JSON.parse(answer.Attributes.Policy);
  policy.Statement[0].Principal.AWS.sort((a, b) => b.includes(OTHER_ACCOUNT) - a.includes(OTHER_ACCOUNT));
  return { ...answer, Attributes: { ...answer.Attributes, Policy: JSON.stringify(policy) } };
}

module.exports = {
  async test_list_queues_pagination({ check, queue, sqs }) {
    const QueueNamePrefix = "7f7df0f5";
    for (const name of times(10, (index) => `${QueueNamePrefix}-test-queue-${index}`)) await queue({}, name);
    const list = (input) => sqs.listQueues({ QueueNamePrefix, ...input });
    await check("list_all", list());
    const { NextToken } = await check("list_two_max", list({ MaxResults: 2 }));
    await check("list_remaining", list({ MaxResults: 10, NextToken }));
  },

  async test_non_existent_queue({ check, queue, json, query }) {
    const q = await queue({}, "gone");
    await q.call("deleteQueue");
    await check("queue-does-not-exist", json.getQueueAttributes({ QueueUrl: q.url }));
    await check("queue-does-not-exist-url", json.getQueueUrl({ QueueName: "gone" }));
    await check("queue-does-not-exist-query", query.getQueueAttributes({ QueueUrl: q.url }));
  },

  async test_create_queue_with_different_attributes_raises_exception({ check, queue }) {
    const create = (DelaySeconds) => queue({ ReceiveMessageWaitTimeSeconds: "1", DelaySeconds }, "twice");
    const q = await create("1");
    await queue(undefined, "twice");
    await queue({ DelaySeconds: "1" }, "twice");
    await check("create_queue_01", create("2"));
    await q.set({ DelaySeconds: "2" });
    await create("2");
    await check("create_queue_02", create("1"));
  },

  async test_create_fifo_queue_with_different_attributes_raises_error({ check, fifo }) {
    await fifo(BY_CONTENT, "twice.fifo");
    await check("queue-already-exists", fifo({ ContentBasedDeduplication: "false" }, "twice.fifo"));
  },

  async test_create_standard_queue_with_fifo_attribute_raises_error({ check, queue }) {
    await check("invalid-attribute-fifo-queue", queue({ FifoQueue: "false" }));
    await check(
      "invalid-attribute-content-based-deduplication",
      queue({ ContentBasedDeduplication: "false" }),
    );
    await check("invalid-attribute-deduplication-scope", queue({ DeduplicationScope: "queue" }));
    await check("invalid-attribute-throughput-limit", queue({ FifoThroughputLimit: "perQueue" }));
  },

  async test_create_and_update_queue_attributes({ check, queue }) {
    const q = await queue({
      MessageRetentionPeriod: "604800",
      ReceiveMessageWaitTimeSeconds: "10",
      VisibilityTimeout: "20",
    });
    await check("get_queue_attributes", q.attributes("All"));
    await q.set({ MaximumMessageSize: "2048", VisibilityTimeout: "69", DelaySeconds: "420" });
    await check("get_updated_queue_attributes", q.attributes("All"));
  },

  async test_set_unsupported_attribute_standard({ check, queue }) {
    const q = await queue();
    await check("invalid-attr-name-1", q.set({ FifoQueue: "true" }));
    await check("invalid-attr-name-2", q.set({ FifoQueue: "false" }));
  },

  async test_set_unsupported_attribute_fifo({ check, queue, fifo }) {
    await check("invalid-attr-name-1", (await queue()).set({ FifoQueue: "true" }));
    const q = await fifo();
    await q.set({ FifoQueue: "true" });
    await check("invalid-attr-name-2", q.set({ FifoQueue: "false" }));
  },

  async test_set_queue_attributes_default_values({ check, queue }) {
    const q = await queue();
    await check("get-queue-attributes-initial-values", q.attributes("All"));
    await q.set(KMS);
    await check("get-queue-attributes-after-update", q.attributes("All"));
    await q.set({ KmsMasterKeyId: "", KmsDataKeyReusePeriodSeconds: "300" });
    await check("get-queue-attributes-after-set-to-defaults", q.attributes("All"));
  },

  async test_sse_queue_attributes({ check, queue }) {
    for (const [step, attributes] of [
      ["sse_kms_attributes", { ...KMS, SqsManagedSseEnabled: "false" }],
      ["sse_sqs_attributes", { SqsManagedSseEnabled: "true" }],
    ]) {
      const q = await queue();
      await q.set(attributes);
      await check(step, q.attributes(...Object.keys(KMS), "SqsManagedSseEnabled"));
    }
  },

  async test_sse_kms_and_sqs_are_mutually_exclusive({ check, queue }) {
    const q = await queue();
    const request = q.set({ KmsMasterKeyId: KMS.KmsMasterKeyId, SqsManagedSseEnabled: "true" });
    await check("error", request, (answer) => inRecordedWords("SetQueueAttributes", answer));
  },

  test_successive_purge_calls_fail: strictly(async ({ check, queue }) => {
    const q = await queue();
    await q.call("purgeQueue");
    await check("purge_queue_error", q.call("purgeQueue"));
  }),

  async test_tag_untag_queue({ check, queue }) {
    const { call } = await queue();
    await call("tagQueue", { Tags: { tag1: "value1", tag2: "value2", tag3: "" } });
    await check("get-tag-1", call("listQueueTags"));
    await call("untagQueue", { TagKeys: ["tag1", "tag3"] });
    await check("get-tag-2", call("listQueueTags"));
    await call("untagQueue", { TagKeys: ["tag2"] });
    await check("get-tag-after-untag", call("listQueueTags"));
  },

  async test_sqs_permission_lifecycle({ check, queue, account }) {
    const q = await queue();
    const [one, two] = ["crossaccountpermission", "crossaccountpermission2"];
    const add = (Label, ...AWSAccountIds) =>
      q.call("addPermission", { Label, AWSAccountIds, Actions: ["ReceiveMessage"] });
    const remove = (Label) => q.call("removePermission", { Label });
    const step = "get-queue-policy-attribute";
    const checkPolicy = (suffix, pick) => check(step + suffix, q.attributes("Policy"), pick);

    await check("add-permission-response", add(one, account, OTHER_ACCOUNT));
    await checkPolicy("", withPrincipalsSorted);
    await check("remove-permission-response", remove(one));
    await checkPolicy("-after-removal");
    await add(one, account);
    await checkPolicy("-first-account-same-label");
    await check(`${step}-second-account-same-label`, add(one, OTHER_ACCOUNT));
    await add(two, account);
    await checkPolicy("-second-account-different-label");
    await remove(one);
    await checkPolicy("-delete-first-permission");
    await remove(two);
    await checkPolicy("-delete-second-permission");
    await check(`${step}-delete-non-existent-label`, remove(two));
  },
};
