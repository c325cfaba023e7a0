import type { JSX } from "preact";
import { call, setToken } from "../api";
import { Field, onSubmit } from "../parts/forms";
import { useTask } from "../parts/task";
import { useTitle } from "../route";

export function TokenScreen({ onEntered }: { onEntered: () => void }): JSX.Element {
  useTitle("Token");
  const { status, attempt } = useTask();
  const enter = (token: string): void => {
    setToken(token.trim());
    attempt(() => call("getInfo", {}).then(onEntered));
  };
  return (
    <main>
      <form class="card padded sign-in" onSubmit={onSubmit((values) => enter(values("token")!))}>
        <h1>This server needs its token</h1>
        <p class="muted">
          It is the value of <code>--token</code>, or is in the file that the server named when it started.
        </p>
        <Field label="Token">
          <input name="token" type="password" pattern=" *[!-~]+ *" autocomplete="off" required autofocus />
        </Field>
        {status}
        <div class="buttons end">
          <button class="primary">Open</button>
        </div>
      </form>
    </main>
  );
}
