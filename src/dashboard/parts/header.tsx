import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { describeEffect } from "../../shapes/fault-words";
import { describeShift } from "../../support/duration";
import { plural } from "../../support/plural";
import { call } from "../api";
import { type Live, messageTime } from "../live";
import { dateAndTime } from "../text";
import { Action, Dialog, Field, onSubmit, useWork } from "./forms";

const SCREENS = { "/": "Queues", "/faults": "Faults", "/requests": "Requests" };
const QUICK_STEPS = ["31s", "5m", "1h", "7d"];

export function Header({ live, path }: { live: Live; path: string }): JSX.Element {
  const [isClockOpen, setClockOpen] = useState(false);
  const current = path in SCREENS ? path : "/";
  return (
    <header>
      <a class="brand" href="#/">
        <img src="/_dashboard/icon.svg" alt="" /> Queuestone
      </a>
      <nav>
        {Object.entries(SCREENS).map(([to, name]) => (
          <a key={to} href={`#${to}`} aria-current={to === current ? "page" : undefined}>
            {name}
          </a>
        ))}
      </nav>
      <div class="buttons">
        <button onClick={() => setClockOpen(true)}>
          Clock <span class="figure muted">{dateAndTime(messageTime(live))}</span>
        </button>
        <Action
          label="Reset"
          title="Reset the server?"
          submit="Reset everything"
          isDestructive
          run={() => call("reset", {})}
        >
          <p>
            This deletes every queue with its messages, removes the fault rules and the log, and sets the
            clock right.
          </p>
        </Action>
      </div>
      {isClockOpen && (
        <Dialog title="Clock" onClose={() => setClockOpen(false)}>
          {(close) => <ClockControls live={live} close={close} />}
        </Dialog>
      )}
    </header>
  );
}

/** What would make a newcomer misread any screen. */
export function Notices({ live, problem }: { live: Live; problem: string | undefined }): JSX.Element {
  const shift = describeShift(live.clock);
  const faults = live.faults.filter((fault) => fault.active);
  return (
    <div class={problem ? "notices lost" : "notices"} role="status">
      {problem && <p>{problem} Reconnecting…</p>}
      {shift && <p>The clock is {shift}.</p>}
      {faults.length > 0 && (
        <p>
          <a href="#/faults">{plural(faults.length, "active fault rule")}</a>:{" "}
          {faults.slice(0, 3).map(describeEffect).join("; ")}
          {faults.length > 3 && "; …"}
        </p>
      )}
    </div>
  );
}

function ClockControls({ live, close }: { live: Live; close: () => void }): JSX.Element {
  const { error, attempt } = useWork();
  const { frozen } = live.clock;
  const advance = (duration: string): void => attempt(() => call("advanceClock", { duration }));
  return (
    <>
      <p>
        <strong class="figure">{dateAndTime(messageTime(live))}</strong>
        <br />
        <span class="muted">
          Message time is {describeShift(live.clock) ?? "real time"}. It moves delays, leases and expiry, and
          only forward.
        </span>
      </p>
      <div class="buttons">
        <button onClick={() => attempt(() => call(frozen ? "resumeClock" : "freezeClock", {}))}>
          {frozen ? "Resume" : "Freeze"}
        </button>
        {QUICK_STEPS.map((step) => (
          <button key={step} onClick={() => advance(step)}>
            +{step}
          </button>
        ))}
        <button onClick={() => attempt(() => call("advanceToNextEvent", {}))}>Next event</button>
      </div>
      <form class="inline" onSubmit={onSubmit((values) => advance(values("duration")!))}>
        <Field label="Another duration">
          <input name="duration" placeholder="1h30m" required />
        </Field>
        <button>Advance</button>
      </form>
      <p class="muted">Messages that expire on the way are gone for good.</p>
      {error}
      <div class="buttons end">
        <button onClick={close}>Close</button>
      </div>
    </>
  );
}
