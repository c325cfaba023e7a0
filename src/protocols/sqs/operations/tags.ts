import { firstIllegalCharacter } from "../../../util/xml/text";
import { invalid, missing } from "../errors";
import type { QueueAttributes } from "../model";
import { type SqsCall, mapUnlessEmpty, type SqsResult, queueOf } from "./call";

type Tags = QueueAttributes["tags"];

const MAX_TAGS = 50;
const MAX_KEY_LENGTH = 128;
const MAX_VALUE_LENGTH = 256;

export function tagQueue(call: SqsCall): void {
  const queue = queueOf(call);
  const added = call.input.textMap("Tags");
  if (added.length === 0) throw missing("Tags");
  queue.setAttributes({ ...queue.attributes, tags: withTags(queue.attributes.tags, added) });
}

export function untagQueue(call: SqsCall): void {
  const queue = queueOf(call);
  const keys = new Set(call.input.texts("TagKeys"));
  if (keys.size === 0) throw missing("TagKeys");
  queue.setAttributes({ ...queue.attributes, tags: queue.attributes.tags.filter(([key]) => !keys.has(key)) });
}

export function listQueueTags(call: SqsCall): SqsResult {
  return { Tags: mapUnlessEmpty(queueOf(call).attributes.tags) };
}

export function withTags(current: Tags, added: Tags): Tags {
  for (const [key, value] of added) {
    if (key === "" || key.length > MAX_KEY_LENGTH)
      throw invalid(`Tag keys must be between 1 and ${MAX_KEY_LENGTH} characters in length.`);
    if (value.length > MAX_VALUE_LENGTH)
      throw invalid(`Tag values must be at most ${MAX_VALUE_LENGTH} characters in length.`);
    if (firstIllegalCharacter(`${key} ${value}`)) throw invalid("Tags may not contain control characters.");
  }
  const tags = [...new Map([...current, ...added])];
  if (tags.length > MAX_TAGS) throw invalid(`Too many tags added for queue. The limit is ${MAX_TAGS}.`);
  return tags;
}
