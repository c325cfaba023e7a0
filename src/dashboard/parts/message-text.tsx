// A message's text, as a line and in full.
import type { JSX } from "preact";
import type { MessageInfo } from "../../kit/queues/schemas";
import { bytesOf, fromBase64 } from "../../util/base64";
import { payloadOf } from "../../util/decoding";
import { plural } from "../../util/plural";
import { setParams } from "../route";
import { hexDump, hexOf, prettyJson } from "../text";
import { Copyable } from "./copyable";
import { Checkbox } from "./forms";

interface Props {
  message: Pick<MessageInfo, "text" | "truncated" | "binary" | "match">;
  isRaw?: boolean;
}

const PREVIEW_BYTES = 64;

export function DecodeSwitch({ isRaw }: { isRaw: boolean }): JSX.Element {
  return <Checkbox label="Decode" checked={!isRaw} onChange={() => setParams({ raw: isRaw ? "" : "1" })} />;
}

export function Preview({ message: { text, truncated, binary, match }, isRaw }: Props): JSX.Element {
  if (text.trim() === "") return <em class="muted">{text === "" ? "empty" : "white space"}</em>;
  if (binary)
    return (
      <>
        <span class="tag">binary</span>
        {isRaw ? text : hexOf(bytesOf(text).subarray(0, PREVIEW_BYTES))}
      </>
    );
  const decoded = isRaw ? undefined : fromBase64(text, truncated);
  return (
    <>
      {decoded !== undefined && <span class="tag">base64</span>}
      {match?.field === "text" && !isRaw ? <MarkedMatch match={match} /> : (decoded ?? text)}
    </>
  );
}

/** A match that the preview does not show. */
export function OtherMatch({ message: { match, binary }, isRaw }: Props): JSX.Element | null {
  if (!match || (match.field === "text" && !isRaw && !binary)) return null;
  return (
    <div class="muted">
      <span class="tag">{match.field}</span>
      <MarkedMatch match={match} />
    </div>
  );
}

export function FullText({ message: { text, binary, truncated }, isRaw }: Props): JSX.Element {
  if (binary) {
    const bytes = bytesOf(text);
    const label = `Binary, ${truncated ? "the first " : ""}${plural(bytes.length, "byte")}, in ${isRaw ? "base64" : "hexadecimal"}`;
    return <Copyable label={label} text={isRaw ? text : hexDump(bytes)} isColumned={!isRaw} />;
  }
  const name = truncated ? "Start of the text" : "Text";
  return isRaw ? (
    <Copyable label={name} text={text} />
  ) : (
    <Decoded name={name} text={text} isCutShort={truncated} />
  );
}

function Decoded({
  name,
  text,
  isCutShort,
}: {
  name: string;
  text: string;
  isCutShort?: boolean;
}): JSX.Element {
  const decoded = fromBase64(text, isCutShort);
  const plain = decoded ?? text;
  const pretty = prettyJson(plain);
  const payload = payloadOf(plain);
  const words = [name, decoded !== undefined && "decoded from base64", pretty !== undefined && "indented"];
  return (
    <>
      <Copyable label={words.filter(Boolean).join(", ")} text={pretty ?? plain} />
      {payload && <Decoded name={`Inside the ${payload.envelope} envelope`} text={payload.text} />}
    </>
  );
}

function MarkedMatch({ match }: { match: NonNullable<MessageInfo["match"]> }): JSX.Element {
  return (
    <>
      {match.before}
      <mark>{match.found}</mark>
      {match.after}
    </>
  );
}
