// Everything that chooses what is shown lives in the URL's fragment, so a link survives a reload.
import { useEffect, useState } from "preact/hooks";

export interface Route {
  path: string;
  params: URLSearchParams;
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

/** The present screen with some parameters changed. An empty value removes one. */
export function hrefWith(changes: Record<string, string>): string {
  const { path, params } = currentRoute();
  for (const [name, value] of Object.entries(changes)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  return params.size > 0 ? `#${path}?${params.toString()}` : `#${path}`;
}

/** Without a step in the history. */
export function setParams(changes: Record<string, string>): void {
  location.replace(hrefWith(changes));
}

function currentRoute(): Route {
  const [path, query] = location.hash.slice(1).split("?");
  return { path: path || "/", params: new URLSearchParams(query) };
}
