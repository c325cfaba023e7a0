import type { JSX } from "preact";
import { call } from "../api";
import type { ServerState } from "../connection";
import { useLoaded } from "../loading";
import { hrefTo, type Route } from "../route";
import { Clock } from "./clock";
import { Action } from "./dialogs";

const SCREENS = { "/": "Queues", "/trace": "Trace", "/faults": "Faults", "/requests": "Requests" };
/** Polled, since the server sends no event for a new sandbox. */
const SANDBOXES_EVERY_MS = 2000;

export function Header({
  server,
  route: { path, sandbox },
}: {
  server: ServerState;
  route: Route;
}): JSX.Element {
  // Only an explored run has one.
  const { data: hasTimeline } = useLoaded(
    "timeline",
    server.connectedAt,
    async () => (await call("getTimeline", {})).length > 0,
  );
  const screens = hasTimeline || path === "/timeline" ? { "/timeline": "Timeline", ...SCREENS } : SCREENS;
  const current = path in screens ? path : "/";
  return (
    <header>
      <a class="brand" href={hrefTo("/")}>
        <img src="/_dashboard/icon.svg" alt="" /> Queuestone
      </a>
      <nav>
        {Object.entries(screens).map(([to, name]) => (
          <a key={to} href={hrefTo(to)} aria-current={to === current ? "page" : undefined}>
            {name}
          </a>
        ))}
      </nav>
      <div class="buttons">
        <SandboxSwitch sandbox={sandbox} path={current} />
        <Clock server={server} />
        <Action
          label="Reset"
          title={sandbox ? "Reset this sandbox?" : "Reset the server?"}
          submit="Reset everything"
          isDestructive
          run={() => call("reset", {})}
        >
          <p>
            This deletes every queue with its messages, removes the fault rules and the log, and sets the
            clock right. {sandbox ? "The server and other sandboxes" : "Sandboxes"} stay as they are.
          </p>
        </Action>
      </div>
    </header>
  );
}

function SandboxSwitch({ sandbox, path }: { sandbox: string; path: string }): JSX.Element | null {
  const tick = document.hidden ? 0 : Math.floor(performance.now() / SANDBOXES_EVERY_MS);
  const { data: [ids, names] = [[], {}] } = useLoaded("sandboxes", tick, () =>
    Promise.all([call("listSandboxes", {}), call("getSandboxNames", {})]),
  );
  if (ids.length === 0 && !sandbox) return null;
  const labelOf = (id: string): string => {
    const name = names[id] ?? id;
    return ids.some((other) => other !== id && names[other] === name) ? `${name} (${id})` : name;
  };
  return (
    <select
      aria-label="Sandbox"
      title={names[sandbox]}
      value={sandbox}
      onChange={(event) => (location.hash = hrefTo(path, {}, event.currentTarget.value))}
    >
      <option value="">The server's own queues</option>
      {(sandbox && !ids.includes(sandbox) ? [...ids, sandbox] : ids).map((id) => (
        <option key={id} value={id}>
          {labelOf(id)}
        </option>
      ))}
    </select>
  );
}
