// Pieces of requests, and of answers, that scenarios share.

const text = (StringValue) => ({ DataType: "String", StringValue });
const inGroup = (MessageGroupId, MessageDeduplicationId) => ({ MessageGroupId, MessageDeduplicationId });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const entriesOf = (inputs) => inputs.map((input, index) => ({ Id: `${index + 1}`, ...input }));
const first = (answer) => answer.Messages?.[0];

/** A message that counts as exactly `bytes`: an attribute's name, type and value count too. */
const messageOfSize = (bytes) => ({
  MessageBody: "a".repeat(bytes - "kStringx".length),
  MessageAttributes: { k: text("x") },
});

/** For a scenario that needs the cool-downs. */
const strictly = (scenario) => Object.assign(scenario, { options: { strict: true } });

const MIB = 1024 * 1024;
const BY_CONTENT = { ContentBasedDeduplication: "true" };
const PER_GROUP = { DeduplicationScope: "messageGroup", FifoThroughputLimit: "perMessageGroupId" };
/** By variant: what is no good as a group id or a deduplication id. */
const BAD_IDS = { empty: "", too_long: "a".repeat(129), spaces: "group 123" };

module.exports = {
  text,
  inGroup,
  times,
  entriesOf,
  first,
  messageOfSize,
  strictly,
  MIB,
  BY_CONTENT,
  PER_GROUP,
  BAD_IDS,
};
