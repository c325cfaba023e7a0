// The dashboard: a browser client of the control API.
/*! Includes Preact. Its licence is in THIRD-PARTY.txt, one folder up. */
import { type JSX, render } from "preact";
import { useState } from "preact/hooks";
import { keepFocus } from "./focus";
import { Samples, useSamples } from "./samples";
import { ConnectedAt, type Connection, type ServerState, useConnection } from "./connection";
import { Header } from "./parts/header";
import { Notices } from "./parts/notices";
import {
  currentRoute,
  hrefTo,
  type Route,
  SandboxName,
  scrollUpOnNewScreens,
  useBrowserValue,
} from "./route";
import { FaultsScreen } from "./screens/faults";
import { QueueScreen } from "./screens/queue";
import { QueuesScreen } from "./screens/queues";
import { RequestsScreen } from "./screens/requests";
import { RunScreen } from "./screens/run";
import { TokenScreen } from "./screens/token";
import { TraceScreen } from "./screens/trace";

function App(): JSX.Element {
  const route = useBrowserValue(window, "hashchange", currentRoute);
  // The key drops all state when another sandbox is chosen.
  return <Sandbox key={route.sandbox} route={route} />;
}

function Sandbox({ route }: { route: Route }): JSX.Element {
  const [attempt, setAttempt] = useState(0);
  const connection = useConnection(attempt);
  const { server, problem } = connection;
  if (problem?.code === "Unauthorized") return <TokenScreen onEntered={() => setAttempt(attempt + 1)} />;
  if (problem?.code === "NotFound" && route.sandbox)
    return (
      <main>
        <p class="card empty" role="status">
          The sandbox {server?.info.name ? `"${server.info.name}"` : route.sandbox} is gone.{" "}
          <a href={hrefTo("/", {}, "")}>See the server's own queues</a>
        </p>
      </main>
    );
  if (server) return <Connected server={server} connection={connection} route={route} />;
  return (
    <main>
      <p class="empty" role="status">
        {problem ? `${problem.message} Trying again…` : "Connecting…"}
      </p>
    </main>
  );
}

function Connected({
  server,
  connection,
  route,
}: {
  server: ServerState;
  connection: Connection;
  route: Route;
}): JSX.Element {
  const { path, params } = route;
  const history = useSamples(server, connection.isFollowing ?? false);
  const queueKey = /^\/queues\/(.+)/.exec(path)?.[1];
  const screen = (): JSX.Element => {
    if (queueKey) return <QueueScreen key={queueKey} server={server} queueKey={queueKey} params={params} />;
    if (path === "/trace") return <TraceScreen server={server} params={params} />;
    if (path === "/timeline") return <RunScreen server={server} />;
    if (path === "/faults") return <FaultsScreen server={server} />;
    if (path === "/requests") return <RequestsScreen server={server} params={params} />;
    return <QueuesScreen server={server} params={params} />;
  };
  return (
    <ConnectedAt.Provider value={server.connectedAt}>
      <Header server={server} route={route} />
      <Notices server={server} connection={connection} />
      <main class={connection.problem ? "stale" : undefined} tabIndex={-1}>
        <SandboxName.Provider value={server.info.name}>
          <Samples.Provider value={history}>{screen()}</Samples.Provider>
        </SandboxName.Provider>
      </main>
    </ConnectedAt.Provider>
  );
}

const root = document.getElementById("app")!;
keepFocus(root);
scrollUpOnNewScreens();
render(<App />, root);
