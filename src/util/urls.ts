export function withPort(origin: string, port: number): string {
  return `${origin.replace(/:\d+$/, "")}:${port}`;
}

/** The query has no question mark. */
export function splitUrl(url: string): { path: string; query: string } {
  const start = url.indexOf("?");
  return start < 0 ? { path: url, query: "" } : { path: url.slice(0, start), query: url.slice(start + 1) };
}
