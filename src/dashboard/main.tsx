// The dashboard: a browser client of the control API.
/*! Includes Preact. Its licence is in THIRD-PARTY.txt, one folder up. */
import { type JSX, render } from "preact";
import { useState } from "preact/hooks";
import { keepFocus } from "./focus";
import { useHistory } from "./history";
import { Connection, type Link, type Live, useLink } from "./live";
import { Header } from "./parts/header";
import { Notices } from "./parts/notices";
import { hrefTo, type Route, useRoute } from "./route";
import { FaultsScreen } from "./screens/faults";
import { QueueScreen } from "./screens/queue";
import { QueuesScreen } from "./screens/queues";
import { RequestsScreen } from "./screens/requests";
import { TokenScreen } from "./screens/token";
import { TraceScreen } from "./screens/trace";

function App(): JSX.Element {
  const route = useRoute();
  // The key sees to it that nothing of one sandbox is shown as another's.
  return <Sandbox key={route.sandbox} route={route} />;
}

function Sandbox({ route }: { route: Route }): JSX.Element {
  const [attempt, setAttempt] = useState(0);
  const link = useLink(attempt);
  const { live, problem } = link;
  if (problem?.code === "Unauthorized") return <TokenScreen onEntered={() => setAttempt(attempt + 1)} />;
  if (problem?.code === "NotFound" && route.sandbox)
    return (
      <main>
        <p class="card empty" role="status">
          The sandbox {route.sandbox} is gone. <a href={hrefTo("/", {}, "")}>See the server's own queues</a>
        </p>
      </main>
    );
  if (live) return <Connected live={live} link={link} route={route} />;
  return (
    <main>
      <p class="empty" role="status">
        {problem ? `${problem.message} Trying again…` : "Connecting…"}
      </p>
    </main>
  );
}

function Connected({ live, link, route }: { live: Live; link: Link; route: Route }): JSX.Element {
  const { path, params } = route;
  const history = useHistory(live, link.isFollowing ?? false);
  const queueKey = /^\/queues\/(.+)/.exec(path)?.[1];
  const screen = (): JSX.Element => {
    if (queueKey)
      return <QueueScreen key={queueKey} live={live} history={history} queueKey={queueKey} params={params} />;
    if (path === "/trace") return <TraceScreen live={live} params={params} />;
    if (path === "/faults") return <FaultsScreen live={live} />;
    if (path === "/requests") return <RequestsScreen live={live} params={params} />;
    return <QueuesScreen live={live} history={history} params={params} />;
  };
  return (
    <Connection.Provider value={live.connectedAt}>
      <Header live={live} route={route} />
      <Notices live={live} link={link} />
      <main class={link.problem ? "stale" : undefined} tabIndex={-1}>
        {screen()}
      </main>
    </Connection.Provider>
  );
}

const root = document.getElementById("app")!;
keepFocus(root);
render(<App />, root);
