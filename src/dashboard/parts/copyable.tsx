import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";

interface Props {
  label: string;
  text: string;
  isColumned?: boolean;
}

export function Copyable({ label, text, isColumned }: Props): JSX.Element {
  const block = useRef<HTMLPreElement>(null);
  const [outcome, setOutcome] = useState("");
  const copy = async (): Promise<void> => {
    // A page that is neither local nor HTTPS has no clipboard, and then selecting is the most that can be done.
    getSelection()?.selectAllChildren(block.current!);
    setOutcome(
      await (navigator.clipboard?.writeText(text).then(
        () => "Copied",
        () => "Selected",
      ) ?? "Selected"),
    );
    setTimeout(() => setOutcome(""), 2000);
  };
  return (
    <section class="copyable">
      <div class="title-row">
        <h3>{label}</h3>
        <button class="small" aria-label={`Copy ${label}`} onClick={() => void copy()}>
          {outcome || "Copy"}
        </button>
      </div>
      <pre ref={block} class={isColumned ? "columned" : undefined}>
        {text}
      </pre>
    </section>
  );
}
