// The schemas of what a server and a sandbox say about themselves, and of errors.
import { explorationFailure, explorationResult } from "../kit/explore/schemas";
import { protocol } from "../kit/queues/schemas";
import { byProtocol, MAIN, type MainProtocol, type OtherProtocol } from "../protocols/parts";
import { ERROR_CODES, ERROR_REASONS } from "../util/control-error";
import * as s from "../util/schema/schema";

const mainInfo = MAIN.info.properties as { [Name in keyof MainInfo]: s.Schema<MainInfo[Name]> };
const serverFields = {
  version: s.string,
  strict: s.boolean,
  /** For a wait that is given no timeout. */
  defaultWaitMs: s.count,
  /** Those that are on, for tools that know none of them. */
  protocols: s.listOf(
    s.object(
      {
        name: protocol,
        title: s.string,
        accounts: s.listOf(s.string),
        snippets: s.listOf(s.object({ label: s.string, text: s.string })),
        /** The fields that a person may want to give a message. */
        sendFields: s.listOf(s.string),
      },
      { namingHint: s.string, lacksStatus: s.boolean },
    ),
  ),
  ...mainInfo,
};
type MainInfo = s.Infer<MainProtocol["info"]>;
const otherInfo: { [Other in OtherProtocol as Other["name"]]: Other["info"] } = byProtocol(
  ({ info }) => info,
);
const optionalFields = {
  /** Of the sandbox, for people. */
  name: s.string,
  ...otherInfo,
};
export const serverInfo = s.object(serverFields, optionalFields);
export type ServerInfo = s.Infer<typeof serverInfo>;
export const sandboxInfo = s.object(
  { ...serverFields, id: s.string, connectionString: s.string },
  optionalFields,
);
export type SandboxInfo = s.Infer<typeof sandboxInfo>;

export const workerInfo = s.object(
  { id: s.string, name: s.string, connectionString: s.string, ...mainInfo },
  otherInfo,
);
export type WorkerInfo = s.Infer<typeof workerInfo>;

/** It has one of the three. After a result or a failure, the exploration is gone. */
export const nextRun = s.partial({
  run: s.object({ number: s.count, sandbox: sandboxInfo }),
  result: explorationResult,
  failure: explorationFailure,
});
export type NextRun = s.Infer<typeof nextRun>;

export const errorResponse = s.object({
  error: s.object(
    { code: s.oneOf(ERROR_CODES), message: s.string },
    {
      reason: s.oneOf(ERROR_REASONS),
      path: s.string,
      problem: s.string,
      queue: s.string,
      messageId: s.string,
      protocols: s.listOf(protocol),
    },
  ),
});
