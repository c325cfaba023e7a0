import type { JSX } from "preact";
import type { ServerInfo } from "../../api/schemas";
import { Copyable } from "./copyable";

export function Connecting({ info }: { info: ServerInfo }): JSX.Element {
  return (
    <>{info.protocols.flatMap(({ snippets }) => snippets.map((snippet) => <Copyable {...snippet} />))}</>
  );
}
