// The schemas of what a server and a sandbox say about themselves.
import { protocol } from "../kit/queues/schemas";
import { byProtocol, MAIN, type MainProtocol, type OtherProtocol } from "../protocols/parts";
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
