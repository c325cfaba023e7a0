import type { ServerEvent } from "../kit/queues/schemas";

/** Returns a function to feed the event stream's text to, in pieces of any size. */
export function eventReader(listener: (event: ServerEvent) => void): (text: string) => void {
  let unfinished = "";
  return (text) => {
    const blocks = (unfinished + text).split("\n\n");
    unfinished = blocks.pop()!;
    for (const block of blocks) {
      const [, type, data] = /^event: (\w+)\ndata: (.*)$/s.exec(block)!;
      listener({ type, data: JSON.parse(data!) as unknown } as ServerEvent);
    }
  };
}
