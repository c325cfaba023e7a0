// The schemas of what a server and a sandbox say about themselves, and of errors.
import { protocol } from "../kit/queues/schemas";
import { byProtocol, MAIN, type MainProtocol, type OtherProtocol } from "../protocols/parts";
import { ERROR_CODES, ERROR_REASONS } from "../util/control-error";
import * as s from "../util/schema/schema";

const serverFields = {
  version: s.string,
  strict: s.boolean,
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
      { namingHint: s.string },
    ),
  ),
  ...(MAIN.info.properties as { [Name in keyof MainInfo]: s.Schema<MainInfo[Name]> }),
};
type MainInfo = s.Infer<MainProtocol["info"]>;
const otherInfo: { [Other in OtherProtocol as Other["name"]]: Other["info"] } = byProtocol(
  ({ info }) => info,
);
export const serverInfo = s.object(serverFields, otherInfo);
export type ServerInfo = s.Infer<typeof serverInfo>;
export const sandboxInfo = s.object({ ...serverFields, id: s.string, connectionString: s.string }, otherInfo);
export type SandboxInfo = s.Infer<typeof sandboxInfo>;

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
