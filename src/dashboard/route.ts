// Everything that chooses what is shown lives in the URL's fragment, so a link survives a reload.
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";

export interface Route {
  /** Empty for the server's own queues. */
  sandbox: string;
  path: string;
  params: URLSearchParams;
}

/** What `read` gives, read again whenever `target` fires the event. */
export function useBrowserValue<Value>(target: EventTarget, event: string, read: () => Value): Value {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = (): void => setValue(read());
    target.addEventListener(event, update);
    return () => target.removeEventListener(event, update);
  }, []);
  return value;
}

/** A screen, by default of the sandbox that is shown. An empty parameter is left out. */
export function hrefTo(
  path: string,
  params: Record<string, string> = {},
  sandbox = currentRoute().sandbox,
): string {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return `#${sandbox && `/sandboxes/${sandbox}`}${path}${query && `?${query}`}`;
}

/** The present screen with some parameters changed. */
export function hrefWith(changes: Record<string, string>): string {
  const { path, params } = currentRoute();
  return hrefTo(path, { ...Object.fromEntries(params), ...changes });
}

/** Changes the URL without adding a step to the browser's history. */
export function setParams(changes: Record<string, string>): void {
  location.replace(hrefWith(changes));
}

/** A link to another screen begins at its top. Back and Forward are left to the browser, which remembers the place. */
export function scrollUpOnNewScreens(): void {
  const markSeen = (): void => history.replaceState("seen", "");
  let { path } = currentRoute();
  markSeen();
  addEventListener("hashchange", () => {
    if (history.state === null && currentRoute().path !== path) scrollTo(0, 0);
    ({ path } = currentRoute());
    markSeen();
  });
}

export const SandboxName = createContext<string | undefined>(undefined);

export function useTitle(screen: string): void {
  const title = [screen, useContext(SandboxName) ?? currentRoute().sandbox, "Queuestone"]
    .filter(Boolean)
    .join(" · ");
  useEffect(() => void (document.title = title), [title]);
}

export function currentRoute(): Route {
  const [, sandbox = "", path, query] = /^#?(?:\/sandboxes\/(\w+))?([^?]*)\??(.*)/s.exec(location.hash)!;
  return { sandbox, path: path || "/", params: new URLSearchParams(query) };
}
