// Sends each recording's requests to an emulator of its own, whose clock moves as Azure's did.
import { once } from "node:events";
import http from "node:http";
import { start, temporaryFolder } from "../../support/emulator";
import { signedHeaders } from "../../support/raw";
import { recordingsFolder } from "../support";
import { fieldsOf } from "./fields";
import { type HttpResponse, readRecordings, type RecordedRequest } from "./recordings";
import { Translator } from "./translator";

const recordings = readRecordings(recordingsFolder("azure-recordings"));

test("no recording is missing", () => expect(recordings).toHaveLength(564));

test.each(recordings.map(({ name, steps }) => [name, steps] as const))("%s", async (_, steps) => {
  const { emulator } = await start({ strict: true, location: temporaryFolder() });
  const { origin } = new URL(emulator.url);
  const translator = new Translator();
  let recordedNow = Date.parse(steps[0].at);
  const frozenAt = new Date((await emulator.clock.freeze()).now);
  const shiftMs = frozenAt.setUTCMilliseconds(0) - recordedNow;
  const sendTimes: string[] = [];

  for (const [index, { at, request, response }] of steps.entries()) {
    if (Date.parse(at) > recordedNow) {
      await emulator.clock.advance(Date.parse(at) - recordedNow);
      recordedNow = Date.parse(at);
    }
    if (request.method === "POST") sendTimes.push(new Date(recordedNow + shiftMs).toUTCString());
    const account = request.secondary ? "/devstoreaccount1-secondary" : "/devstoreaccount1";
    const ours = fieldsOf(await send(origin, account + translator.targetOf(request), request), response);
    const context = { endpoint: `${origin}${account}/`, shiftMs, sendTimes };
    const expected = translator.expected(fieldsOf(response, response), ours, context);
    const step = `${index + 1}: ${request.method} ${request.path}?${request.query}`;
    expect({ [step]: ours }).toEqual({ [step]: expected });
  }
});

async function send(
  origin: string,
  path: string,
  { method, headers, body = "" }: RecordedRequest,
): Promise<HttpResponse> {
  const version = headers["x-ms-version"];
  const signed = signedHeaders(method, path, {
    version,
    body,
    headers: { "x-ms-version": version, ...headers },
  });
  const [response] = await once(
    http.request(origin, { method, path, headers: signed }).end(body),
    "response",
  );
  return {
    status: response.statusCode,
    statusText: response.statusMessage,
    headers: response.headers,
    body: Buffer.concat(await response.toArray()).toString(),
  };
}
