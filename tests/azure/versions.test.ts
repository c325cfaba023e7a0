import { startWithQueue } from "../support/emulator";
import { messageXml, raw } from "../support/raw";

const elementsOf = (xml: string) => [...xml.matchAll(/<(\w+)/g)].map(([, name]) => name).join(" ");

async function startAt(version: string) {
  const { emulator } = await startWithQueue();
  return (method, path, options = {}) => raw(emulator.url, method, path, { version, ...options });
}

test("a version from next year is served with the newest behaviour", async () => {
  const version = `${new Date().getFullYear() + 1}-11-05`;
  const reply = await (await startAt(version))("POST", "/orders/messages", { body: messageXml("a") });
  expect([reply.status, reply.headers["x-ms-version"]]).toEqual([201, version]);
  expect(reply.element("PopReceipt")).toMatch(/^AgAAAAMAAAAAAAAA.{12}$/);
});

test.each(["3025-05-06", "latest", "2020-13-01", "2021-02-31", "1999-01-01", "2020-2-2"])(
  "%s is not a version",
  async (version) => {
    const reply = await (await startAt(version))("GET", "/?comp=list");
    expect([reply.outcome, reply.element("HeaderValue")]).toEqual(["400 InvalidHeaderValue", version]);
    expect(reply.headers["x-ms-version"]).toBeUndefined();
  },
);

test("a signed request must name its version", async () => {
  const reply = await (
    await startAt("2020-02-10")
  )("GET", "/?comp=list", { headers: { "x-ms-version": undefined } });
  expect(reply.outcome).toBe("400 MissingRequiredHeader");
});

test.each([
  ["2011-08-18", "", "DequeueCount PopReceipt TimeNextVisible"],
  ["2015-12-11", "", "DequeueCount PopReceipt TimeNextVisible"],
  ["2016-05-31", "QueueMessagesList", "PopReceipt TimeNextVisible DequeueCount"],
])("messages in %s", async (version, putRoot, middle) => {
  const send = await startAt(version);
  const put = await send("POST", "/orders/messages", { body: messageXml("a") });
  expect(elementsOf(put.body).split(" ")[0]).toBe(putRoot);
  expect(elementsOf((await send("GET", "/orders/messages")).body)).toBe(
    `QueueMessagesList QueueMessage MessageId InsertionTime ExpirationTime ${middle} MessageText`,
  );
});

test.each([
  [
    "2012-02-12",
    /AccountName="[^"]+\/devstoreaccount1\/".*<Url>http[^<]+\/orders<\/Url>/,
    /<\/Logging><Metrics>/,
  ],
  [
    "2013-08-15",
    /ServiceEndpoint="[^"]+\/devstoreaccount1\/".*<\/Name><\/Queue>/,
    /<\/MinuteMetrics><Cors \/>/,
  ],
])("listing and properties in %s", async (version, listing, properties) => {
  const send = await startAt(version);
  expect((await send("GET", "/?comp=list")).body).toMatch(listing);
  expect((await send("GET", "/?restype=service&comp=properties")).body).toMatch(properties);
});

test.each([
  ["2017-04-17", undefined, undefined, 400],
  ["2017-07-29", "QueueNotFound", undefined, 201],
  ["2019-02-02", "QueueNotFound", "mine", 201],
])("headers and time to live in %s", async (version, code, echo, unlimitedStatus) => {
  const send = await startAt(version);
  const { headers } = await send("DELETE", "/missing", { headers: { "x-ms-client-request-id": "mine" } });
  expect([headers["x-ms-error-code"], headers["x-ms-client-request-id"]]).toEqual([code, echo]);
  for (const ttl of [-1, 604_801]) {
    expect((await send("POST", `/orders/messages?messagettl=${ttl}`, { body: messageXml("a") })).status).toBe(
      unlimitedStatus,
    );
  }
});

test("an operation is refused before its first version", async () => {
  expect((await (await startAt("2011-08-18"))("GET", "/orders?comp=acl")).outcome).toBe(
    "400 InvalidHeaderValue",
  );
});
