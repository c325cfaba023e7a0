import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Expiries } from "../../kit/clock/schemas";
import { describeCounts, describeNextEvent, listExpiries } from "../../kit/history/wording";
import { describeShift } from "../../util/duration";
import { plural } from "../../util/plural";
import { call } from "../api";
import { type ServerState, messageTime } from "../connection";
import { useLoaded } from "../loading";
import { dateAndTime } from "../text";
import { Dialog, FormDialog } from "./dialogs";
import { Field, onSubmit } from "./forms";
import { useTask } from "./task";

const QUICK_STEPS = ["31s", "5m", "1h", "7d"];
const ANSWER_WITHIN_MS = 4000;

type ClockStep = () => Promise<unknown>;

interface ExpiringStep {
  /** Without one, it is to the next event. */
  duration: string | undefined;
  expiries: Expiries;
  step: ClockStep;
}

export function Clock({ server }: { server: ServerState }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button onClick={() => setOpen(true)}>
        Clock <span class="figure muted">{dateAndTime(messageTime(server))}</span>
      </button>
      {isOpen && (
        <Dialog title="Clock" onClose={() => setOpen(false)}>
          {(close) => <Controls server={server} close={close} />}
        </Dialog>
      )}
    </>
  );
}

function Controls({ server, close }: { server: ServerState; close: () => void }): JSX.Element {
  const { status, isBusy, attempt } = useTask("Change the clock");
  const [unconfirmed, setUnconfirmed] = useState<ExpiringStep>();
  const run = useRun();
  const shift = describeShift(server.clock);
  const { frozen } = server.clock;
  const isOff = isBusy || run.isRunning;

  /** Asks before a step that expires messages. The check also keeps the step from a suspended server, which would run it on waking. */
  const take = (duration: string | undefined, step: ClockStep, form?: HTMLFormElement): void =>
    attempt(async () => {
      const expiries = await call("getExpiries", { duration }, AbortSignal.timeout(ANSWER_WITHIN_MS));
      if (expiries.total > 0) setUnconfirmed({ duration, expiries, step });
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
  const { data: upcoming } = useLoaded("next", server.changes, () => call("getNextEvent", {}));
  const next = upcoming?.next;
  return (
    <>
      <p>
        <strong class="figure">{dateAndTime(messageTime(server))}</strong>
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
                inMs: Math.max(0, Math.round(Date.parse(next.time) - messageTime(server))),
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
      {unconfirmed && (
        <ConfirmExpiry server={server} {...unconfirmed} onClose={() => setUnconfirmed(undefined)} />
      )}
    </>
  );
}

function ConfirmExpiry(props: ExpiringStep & { server: ServerState; onClose: () => void }): JSX.Element {
  const { server, duration, step, onClose } = props;
  const { data: expiries = props.expiries } = useLoaded("expiries", server.changes, () =>
    call("getExpiries", { duration }),
  );
  return (
    <FormDialog
      title={`Let ${plural(expiries.total, "message")} expire?`}
      submit="Move the clock"
      isDestructive
      run={step}
      onClose={onClose}
    >
      <p>
        {expiries.total > 0
          ? `This step expires ${listExpiries(expiries)}. Going back to real time does not bring them back.`
          : "This step no longer expires any."}
      </p>
    </FormDialog>
  );
}

/** The server ends a run when its caller hangs up, so Stop does that, and so does closing the dialog. */
function useRun(): {
  isRunning: boolean;
  report: JSX.Element;
  start: (duration: string) => void;
  stop: () => void;
} {
  const { status, isBusy, attempt } = useTask();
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
        setOutcome("The run was stopped. The clock may have moved part of the way.");
      }
    });
  const report = isBusy || outcome ? <p aria-live="polite">{outcome || "Running…"}</p> : status;
  return { isRunning: isBusy, report, start, stop };
}
