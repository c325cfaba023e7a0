import type { Delivery } from "../engine/message";
import type { Queue } from "../engine/queue";
import { textHas } from "../support/search";
import type { Injection, Struck } from "./faults";
import type { Realm } from "./realm";
import { type MessageCall, readMentions, type Subject } from "./subject";

/** Asks a realm's fault rules about one request, as more of it becomes known. */
export class Injector {
  /** What is to be done to the request as a whole. */
  injection: Injection | undefined;
  /** The last rule that hit it. */
  struck: Struck | undefined;
  private texts: string[] = [];
  private hasMetMessages = false;

  constructor(
    private readonly realm: Realm,
    private readonly subject: Subject,
  ) {}

  atArrival(): Injection | undefined {
    const { faults, observer } = this.realm;
    const mentioned = faults.needTexts || observer ? readMentions(this.subject) : undefined;
    const { queue, messages = [] } = mentioned ?? {};
    this.texts = messages.map(({ text, id = "" }) => {
      const message = queue!.find(id);
      return text ?? (message && queue!.read([message])[0]?.body.text) ?? "";
    });
    const partial = this.subject.mentions?.isBatch ?? false;
    const isOpenTo = { duplicate: false, reorder: false, partial };
    const call = queue && messages.length > 0 ? { queue, isOpenTo } : undefined;
    return this.ask("arrival", call);
  }

  /** For a receive, which learns its messages only now. They have not been leased yet. */
  atDelivery(queue: Queue, deliveries: Delivery[]): Injection | undefined {
    if (this.hasMetMessages) return undefined;
    this.hasMetMessages = true;
    this.texts = deliveries.map(({ body }) => body.text);
    const { duplicates } = this.realm.engine;
    const isLoose = queue.policy.ordering !== "group";
    const duplicate = isLoose && deliveries.some(({ message }) => duplicates.isFresh(message));
    const reorder = isLoose && queue.counts().ready > 1;
    return this.ask("delivery", { queue, isOpenTo: { duplicate, reorder, partial: false } });
  }

  wants(fault: "duplicate" | "reorder", text?: string): boolean {
    const texts = text === undefined ? this.texts : [text];
    const struck = this.realm.faults.strike(fault, this.subject, texts, this.struck);
    this.struck = struck ?? this.struck;
    return struck !== undefined;
  }

  /** The entries whose text fits the rule, or else the last. */
  failsEntry(index: number, count: number): boolean {
    const { partial, text } = this.injection ?? {};
    if (!partial) return false;
    return text ? textHas(this.texts[index] ?? "", text) : index === count - 1;
  }

  private ask(
    stage: "arrival" | "delivery",
    call: Omit<MessageCall, "subject"> | undefined,
  ): Injection | undefined {
    const { realm, subject } = this;
    let injection = realm.faults.injectionFor(subject, this.texts, stage);
    const isUntouched = !injection && !this.injection;
    if (call && isUntouched && realm.observer?.meet(realm, { subject, ...call }))
      injection = realm.faults.injectionFor(subject, this.texts, stage);
    this.injection = injection ?? this.injection;
    this.struck = injection ?? this.struck;
    return injection;
  }
}
