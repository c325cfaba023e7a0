// Format 1 has the same keys. Only its bodies have a checksum, and that leaves out the key.
import { crc32 } from "node:zlib";
import type { MessageState } from "../../engine/message";
import type { Checkpoint, QueueRecord } from "../../engine/store";
import type { Database } from "../database";
import { decodeBody, type RowFormat, keys, statedChecksum, withoutChecksum } from "../rows";

type Format1Queue = QueueRecord<{ region?: string }>;

const STATES: MessageState[] = ["ready", "delayed", "leased"];
/** Stands in until the migration has read the body. */
const SOME_CHECKSUM = 0;

export function isFormat1(row: string): boolean {
  return /^[[{]/.test(row);
}

function upgradeState(row: number[]): unknown[] {
  const [, , id, insertedAt, expiresAt, , state, count, token, bodyBytes, firstReceivedAt, group] = row;
  return [
    ...[id, insertedAt, expiresAt, STATES[state!], count, token, bodyBytes],
    ...[SOME_CHECKSUM, firstReceivedAt, group, 0, null],
  ];
}

export function format1(database: Database): RowFormat {
  /** Queues that had a region kept it among their attributes, and shared their names across regions. */
  const upgradeQueue = ({
    attributes: { region, ...attributes },
    policy,
    ...record
  }: Format1Queue): Format1Queue => {
    if (policy.deadLetter) {
      const target = database.getSync(
        keys.queue({ namespace: record.namespace, name: policy.deadLetter.queue }),
      );
      policy.deadLetter.region = target ? (JSON.parse(target) as Format1Queue).attributes.region : region;
    }
    if (region) policy.ordering ??= "turn";
    return { ...record, region, policy, attributes };
  };
  const upgrades: Record<string, (value: never) => unknown> = {
    c: (checkpoint: Checkpoint) => ({ ...checkpoint, format: 1, clock: { ...checkpoint.clock, leadMs: 0 } }),
    n: ([id, settings]: unknown[]) => ({ id, settings, lastId: 0 }),
    q: upgradeQueue,
    r: (generation: number) => generation,
    m: ([, memo]: unknown[]) => memo,
    s: upgradeState,
  };
  return {
    contentOf(key, row) {
      try {
        return JSON.stringify(upgrades[key[0]!]!(JSON.parse(row) as never));
      } catch {
        return undefined;
      }
    },
    bodyOf(_, row) {
      const content = withoutChecksum(row);
      return content !== "" && (crc32(content) | 0) === statedChecksum(row) ? decodeBody(content) : undefined;
    },
  };
}
