import { MIB } from "../../../util/units";
import { invalid } from "../../../util/control-error";

export const PIECE_BYTES = MIB;

export function* piecesOf(bytes: Buffer): Generator<Buffer, void> {
  for (let start = 0; start < bytes.length; start += PIECE_BYTES)
    yield bytes.subarray(start, start + PIECE_BYTES);
}

export function* decodeUtf8(pieces: Iterable<Buffer>): Generator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const decode = (piece?: Buffer): string => {
    try {
      return decoder.decode(piece, { stream: piece !== undefined });
    } catch {
      throw invalid("", "it is not UTF-8. Save it again in that encoding.");
    }
  };
  for (const piece of pieces) yield decode(piece);
  yield decode();
}
