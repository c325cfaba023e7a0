export function withPort(origin: string, port: number): string {
  return `${origin.replace(/:\d+$/, "")}:${port}`;
}

/** The query has no question mark. */
export function splitUrl(url: string): { path: string; query: string } {
  const mark = url.indexOf("?");
  return mark < 0 ? { path: url, query: "" } : { path: url.slice(0, mark), query: url.slice(mark + 1) };
}
