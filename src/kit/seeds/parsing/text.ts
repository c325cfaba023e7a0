import { MIB } from "../../../util/units";
import { invalid } from "../../../util/control-error";

export const CHUNK_BYTES = MIB;

export function* chunksOf(bytes: Buffer): Generator<Buffer, void> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
    yield bytes.subarray(start, start + CHUNK_BYTES);
}

export function* decodeUtf8(chunks: Iterable<Buffer>): Generator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const decode = (chunk?: Buffer): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw invalid("", "it is not UTF-8. Save it again in that encoding.");
    }
  };
  for (const chunk of chunks) yield decode(chunk);
  yield decode();
}
