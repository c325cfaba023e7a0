// The dashboard: a browser client of the control API.
/*! Includes Preact. Its licence is in THIRD-PARTY.txt, one folder up. */
import { type JSX, render } from "preact";
import { useState } from "preact/hooks";
import { type Live, useHistory, useLink } from "./live";
import { Header, Notices } from "./parts/header";
import { useRoute } from "./route";
import { FaultsScreen } from "./screens/faults";
import { QueueScreen } from "./screens/queue";
import { QueuesScreen } from "./screens/queues";
import { RequestsScreen } from "./screens/requests";
import { TokenScreen } from "./screens/token";

function App(): JSX.Element {
  const [attempt, setAttempt] = useState(0);
  const { live, problem } = useLink(attempt);
  if (problem?.needsToken) return <TokenScreen onEntered={() => setAttempt(attempt + 1)} />;
  if (live) return <Connected live={live} problem={problem?.message} />;
  return (
    <main>
      <p class="empty" role="status">
        {problem ? `${problem.message} Trying again…` : "Connecting…"}
      </p>
    </main>
  );
}

function Connected({ live, problem }: { live: Live; problem: string | undefined }): JSX.Element {
  const { path, params } = useRoute();
  const history = useHistory(live.queues);
  const named = /^\/queues\/(.+)/.exec(path)?.[1];
  // A link may leave out the region.
  const queueKey =
    named && ([...live.queues.keys()].find((key) => `${key}/`.startsWith(`${named}/`)) ?? named);
  const screen = (): JSX.Element => {
    if (queueKey)
      return <QueueScreen key={queueKey} live={live} history={history} queueKey={queueKey} params={params} />;
    if (path === "/faults") return <FaultsScreen live={live} />;
    if (path === "/requests") return <RequestsScreen live={live} params={params} />;
    return <QueuesScreen live={live} history={history} params={params} />;
  };
  return (
    <>
      <Header live={live} path={path} />
      <Notices live={live} problem={problem} />
      <main class={problem ? "stale" : undefined}>{screen()}</main>
    </>
  );
}

render(<App />, document.getElementById("app")!);
