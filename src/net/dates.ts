const MAX_CACHED = 64;
const cache = new Map<number, string>();

/** The RFC 1123 form. Replies repeat the same few seconds, and formatting is measurably slow. */
export function httpDate(time: number): string {
  const second = Math.floor(time / 1000);
  let text = cache.get(second);
  if (text === undefined) {
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(second, (text = new Date(time).toUTCString()));
  }
  return text;
}
