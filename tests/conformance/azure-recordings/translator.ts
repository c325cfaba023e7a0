// Ids, receipts, markers and times are the server's to choose, so ours differ from the recorded ones.
import type { Field } from "./fields";
import type { RecordedRequest } from "./recordings";

/** Azure's times are whole seconds, and come from machines whose clocks differ a little. */
const TOLERANCE_MS = 2000;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const ERROR_TRAILER = /\nRequestId:[\da-f-]{36}\nTime:\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z$/;

export interface ResponseContext {
  /** The URL of our account, with a slash at its end. */
  endpoint: string;
  /** How far our clock is ahead of the recording's. */
  shiftMs: number;
  /** When each send so far was made, by our clock. */
  sendTimes: string[];
}

/** Translates one recording's values into ours, as it learns them from the responses. */
export class Translator {
  /** By what each is and its recorded value, such as "id 3216191f-...". */
  private readonly fixed = new Map<string, string>();
  private readonly markers = new Map<string, string>();
  /** Newest first. Azure may give several messages the same receipt. */
  private readonly receipts: { messageId: string; recorded: string; ours: string }[] = [];
  /** The recorded id of the message that the request names, or that is being read from the response. */
  private messageId = "";
  /** How much later we inserted that message. Its time to live and its first delay count from then, exactly. */
  private insertionShiftMs = 0;
  private isSend = false;
  private query = new URLSearchParams();

  /** The path and query to send. */
  targetOf({ method, path, query }: RecordedRequest): string {
    this.isSend = method === "POST";
    this.messageId = /\/messages\/([^/]+)/.exec(path)?.[1] ?? "";
    const ourId = this.fixed.get(`id ${this.messageId}`);
    // Not through URLSearchParams, which would change how the other parameters were encoded.
    const ourQuery = query.replace(/(?<=^|&)(marker|popreceipt)=([^&]+)/g, (_, name, encoded) => {
      const value = decodeURIComponent(encoded);
      const ours = name === "marker" ? (this.markers.get(value) ?? value) : this.receiptFor(value);
      return `${name}=${encodeURIComponent(ours)}`;
    });
    this.query = new URLSearchParams(ourQuery);
    return (ourId ? path.replace(this.messageId, ourId) : path) + (ourQuery && `?${ourQuery}`);
  }

  /** The fields that our response should have. */
  expected(recorded: Field[], ours: Field[], context: ResponseContext): Field[] {
    const unread = [...ours];
    return recorded.map(([name, value]) => {
      const index = unread.findIndex(([other]) => other === name);
      const ourValue = index < 0 ? "" : unread.splice(index, 1)[0][1];
      if (name !== "/Error/QueryParameterValue")
        return [name, this.translate(name, value, ourValue, context)];
      const [, parameter] = recorded.find(([other]) => other === "/Error/QueryParameterName")!;
      return [name, this.query.get(parameter) ?? value];
    });
  }

  private translate(name: string, recorded: string, ours: string, context: ResponseContext): string {
    const { endpoint, shiftMs } = context;
    const oursIf = (isRight: boolean, wanted: string): string => (isRight ? ours : `(${wanted})`);
    const shifted = (): string => {
      const time = Date.parse(recorded) + shiftMs;
      return oursIf(
        Math.abs(Date.parse(ours) - time) <= TOLERANCE_MS,
        `about ${new Date(time).toUTCString()}`,
      );
    };
    const fromInsertion = (): string => new Date(Date.parse(recorded) + this.insertionShiftMs).toUTCString();
    if (name.includes("/Metadata/")) return recorded;
    switch (name.split("/").at(-1)) {
      case "header date":
      case "LastSyncTime":
        return oursIf(new Date(ours).toUTCString() === ours, "a date");
      case "header x-ms-request-id":
        return oursIf(UUID.test(ours), "a UUID");
      case "MessageId":
        this.messageId = recorded;
        return this.keep(`id ${recorded}`, oursIf(UUID.test(ours), "a UUID"));
      case "PopReceipt":
      case "header x-ms-popreceipt":
        this.receipts.unshift({ messageId: this.messageId, recorded, ours });
        return oursIf(ours !== "", "a receipt");
      case "InsertionTime":
        this.insertionShiftMs = Date.parse(ours) - Date.parse(recorded);
        return this.keep(
          `insertion ${this.messageId}`,
          oursIf(this.isInsertionTime(ours, context), "the time of the send"),
        );
      case "ExpirationTime":
        return recorded.includes(" 9999 ") ? recorded : fromInsertion();
      case "TimeNextVisible":
      case "header x-ms-time-next-visible":
        return this.isSend ? fromInsertion() : shifted();
      case "NextMarker":
        this.markers.set(recorded, ours);
        return recorded && oursIf(ours !== "", "a marker");
      case "Marker":
        return this.markers.get(recorded) ?? recorded;
      case "Url":
      case "@ServiceEndpoint":
      case "@AccountName":
        return recorded.replace(/^https?:\/\/[^/]+\//, endpoint);
      case "Message":
        return recorded.replace(ERROR_TRAILER, ERROR_TRAILER.exec(ours)?.[0] ?? "(a request id and a time)");
      default:
        return recorded;
    }
  }

  private isInsertionTime(time: string, { sendTimes }: ResponseContext): boolean {
    return this.isSend ? time === sendTimes.at(-1) : sendTimes.includes(time);
  }

  /** For a value that must never change once it has been given. */
  private keep(key: string, value: string): string {
    if (!this.fixed.has(key)) this.fixed.set(key, value);
    return this.fixed.get(key)!;
  }

  /** Some tests spoil a receipt by adding to its end. */
  private receiptFor(sent: string): string {
    const known = this.receipts.find(
      ({ messageId, recorded }) => messageId === this.messageId && sent.startsWith(recorded),
    );
    return known ? known.ours + sent.slice(known.recorded.length) : sent;
  }
}
