import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { EventCounts } from "../../kit/history/schemas";
import type { Expiries } from "../../kit/clock/schemas";
import { describeNextEvent, listExpiries } from "../../kit/history/wording";
import { describeShift } from "../../util/duration";
import { plural } from "../../util/plural";
import { call } from "../api";
import { type Live, messageTime } from "../live";
import { useLoaded } from "../loading";
import { dateAndTime, number } from "../text";
import { Dialog, Question } from "./dialogs";
import { Field, onSubmit } from "./forms";
import { useWork } from "./work";

const QUICK_STEPS = ["31s", "5m", "1h", "7d"];
const ANSWER_WITHIN_MS = 4000;

type Step = () => Promise<unknown>;

export function Clock({ live }: { live: Live }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button onClick={() => setOpen(true)}>
        Clock <span class="figure muted">{dateAndTime(messageTime(live))}</span>
      </button>
      {isOpen && (
        <Dialog title="Clock" onClose={() => setOpen(false)}>
          {(close) => <Controls live={live} close={close} />}
        </Dialog>
      )}
    </>
  );
}

function Controls({ live, close }: { live: Live; close: () => void }): JSX.Element {
  const { status, isBusy, attempt } = useWork();
  const [costly, setCostly] = useState<{ expiries: Expiries; step: Step }>();
  const run = useRun();
  const shift = describeShift(live.clock);
  const { frozen } = live.clock;
  const isOff = isBusy || run.isRunning;

  /** Asking first also means that a step is never left with a suspended server, to happen when that wakes. */
  const take = (duration: string | undefined, step: Step, form?: HTMLFormElement): void =>
    attempt(async () => {
      const expiries = await call("getExpiries", { duration }, AbortSignal.timeout(ANSWER_WITHIN_MS));
      if (expiries.total > 0) setCostly({ expiries, step });
      else await step();
    }, form);
  const advance = (duration: string, form?: HTMLFormElement): void =>
    take(duration, () => call("advanceClock", { duration }), form);
  const startRun = (form: HTMLFormElement): void => {
    const duration = new FormData(form).get("duration") as string;
    if (form.reportValidity()) take(duration, () => Promise.resolve(run.start(duration)), form);
  };
  const button = (label: string, act: () => void, isUseless = false): JSX.Element => (
    <button aria-disabled={isOff || isUseless} onClick={() => isOff || isUseless || act()}>
      {label}
    </button>
  );
  const { data: upcoming } = useLoaded("next", live.changes, () => call("getNextEvent", {}));
  const next = upcoming?.next;
  return (
    <>
      <p>
        <strong class="figure">{dateAndTime(messageTime(live))}</strong>
        <br />
        <span class="muted">Message time is {shift ?? "real time"}. It moves delays, leases and expiry.</span>
      </p>
      <div class="buttons">
        {button(frozen ? "Resume" : "Freeze", () =>
          attempt(() => call(frozen ? "resumeClock" : "freezeClock", {})),
        )}
        {button("Back to real time", () => attempt(() => call("returnToRealTime", {})), !shift)}
      </div>
      <div class="buttons"> {QUICK_STEPS.map((step) => button(`+${step}`, () => advance(step)))}</div>
      <div class="inline centered">
        {button("Next event", () => take(undefined, () => call("advanceToNextEvent", {})), upcoming && !next)}
        <span class="muted">
          {next
            ? describeNextEvent({
                ...next,
                inMs: Math.max(0, Math.round(Date.parse(next.time) - messageTime(live))),
              })
            : upcoming && "Nothing is due."}
        </span>
      </div>
      <form class="inline" onSubmit={onSubmit((values, form) => isOff || advance(values("duration")!, form))}>
        <Field label="Another duration">
          <input name="duration" placeholder="1h30m" required />
        </Field>
        <button aria-disabled={isOff}>Advance</button>
        <button
          type="button"
          aria-disabled={isBusy}
          onClick={({ currentTarget }) => (run.isRunning ? run.stop() : startRun(currentTarget.form!))}
        >
          {run.isRunning ? "Stop" : "Run"}
        </button>
      </form>
      <p class="muted">Advance jumps. Run goes from event to event, and lets the workers react at each.</p>
      {run.report}
      {status}
      <div class="buttons end">
        <button onClick={close}>Close</button>
      </div>
      {costly && <ExpiryQuestion {...costly} onClose={() => setCostly(undefined)} />}
    </>
  );
}

function ExpiryQuestion({
  expiries,
  step,
  onClose,
}: {
  expiries: Expiries;
  step: Step;
  onClose: () => void;
}): JSX.Element {
  return (
    <Question
      title={`Let ${plural(expiries.total, "message")} expire?`}
      submit="Move the clock"
      isDestructive
      run={step}
      onClose={onClose}
    >
      <p>This step expires {listExpiries(expiries)}. Going back to real time does not bring them back.</p>
    </Question>
  );
}

/** The server ends a run when its caller hangs up, so Stop does that, and so does closing the dialog. */
function useRun(): {
  isRunning: boolean;
  report: JSX.Element;
  start: (duration: string) => void;
  stop: () => void;
} {
  const { status, isBusy, attempt } = useWork();
  const [outcome, setOutcome] = useState("");
  const running = useRef<AbortController>();
  const stop = (): void => running.current?.abort();
  useEffect(() => stop, []);
  const start = (duration: string): void =>
    attempt(async () => {
      const { signal } = (running.current = new AbortController());
      setOutcome("");
      try {
        setOutcome(`Ran ${duration}: ${describeCounts(await call("runClock", { duration }, signal))}.`);
      } catch (error) {
        if (!signal.aborted) throw error;
        setOutcome("The run was stopped.");
      }
    });
  const report = isBusy || outcome ? <p aria-live="polite">{outcome || "Running…"}</p> : status;
  return { isRunning: isBusy, report, start, stop };
}

function describeCounts(counts: EventCounts): string {
  const happened = Object.entries(counts).filter(([, count]) => count > 0);
  return happened.map(([type, count]) => `${number(count)} ${type}`).join(", ") || "nothing happened";
}
