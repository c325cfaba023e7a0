export function withPort(origin: string, port: number): string {
  return `${origin.replace(/:\d+$/, "")}:${port}`;
}
