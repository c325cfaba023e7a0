import { countOf, peekTexts, queueNames, start, startWithQueue } from "../support/emulator";
import { messageXml, openSocket, raw, requestHead } from "../support/raw";

const RECEIPT = "popreceipt=AgAAAAMAAAAAAAAA";
const acl = (identifiers: string) => ({ body: `<SignedIdentifiers>${identifiers}</SignedIdentifiers>` });
const policy = (fields: string, id = "p") =>
  `<SignedIdentifier><Id>${id}</Id><AccessPolicy>${fields}</AccessPolicy></SignedIdentifier>`;

test.each([
  ["GET", "/orders/messages?numofmessages=0", {}, "400 OutOfRangeQueryParameterValue"],
  ["GET", "/orders/messages?numofmessages=33", {}, "400 OutOfRangeQueryParameterValue"],
  ["GET", "/orders/messages?numofmessages=two", {}, "400 InvalidQueryParameterValue"],
  ["GET", "/orders/messages?numofmessages=1&numofmessages=2", {}, "400 InvalidQueryParameterValue"],
  ["GET", "/orders/messages?numofmessages=%01%3C", {}, "400 InvalidQueryParameterValue"],
  ["GET", "/orders/messages?visibilitytimeout=0", {}, "400 OutOfRangeQueryParameterValue"],
  ["GET", "/orders/messages?visibilitytimeout=604801", {}, "400 OutOfRangeQueryParameterValue"],
  ["GET", "/orders/messages?peekonly=yes", {}, "400 InvalidQueryParameterValue"],
  ["GET", "/?comp=list&maxresults=0", {}, "400 OutOfRangeQueryParameterValue"],
  ["GET", "/?comp=list&marker=garbage", {}, "400 OutOfRangeInput"],
  ["GET", "/?comp=list&include=acl", {}, "400 InvalidQueryParameterValue"],
  ["GET", "/?comp=properties", {}, "400 MissingRequiredQueryParameter"],
  ["GET", "/%zz", {}, "400 InvalidUri"],
  ["POST", "/orders/messages", { body: "hello" }, "400 InvalidXmlDocument"],
  ["POST", "/orders/messages", { body: "" }, "400 InvalidXmlDocument"],
  ["POST", "/orders/messages", { body: "<QueueMessage />" }, "400 InvalidXmlDocument"],
  [
    "POST",
    "/orders/messages",
    { body: "<Other><MessageText>a</MessageText></Other>" },
    "400 InvalidXmlDocument",
  ],
  ["POST", "/orders/messages", { body: messageXml("a<b>c</b>") }, "400 InvalidXmlDocument"],
  ["POST", "/orders/messages", { body: messageXml("\u0001") }, "400 InvalidXmlDocument"],
  [
    "POST",
    "/orders/messages",
    { body: `<?xml version="1.1"?>${messageXml("&#1;")}` },
    "400 InvalidXmlDocument",
  ],
  ["POST", "/orders/messages", { body: messageXml("&#xD800;") }, "400 InvalidXmlDocument"],
  ["POST", "/orders/messages", { body: Buffer.from(messageXml("é"), "latin1") }, "400 InvalidXmlDocument"],
  ["POST", "/orders/messages?messagettl=0", { body: messageXml("a") }, "400 OutOfRangeQueryParameterValue"],
  [
    "POST",
    "/orders/messages?messagettl=5&visibilitytimeout=5",
    { body: messageXml("a") },
    "400 InvalidQueryParameterValue",
  ],
  ["DELETE", "/orders/messages/id", {}, "400 MissingRequiredQueryParameter"],
  ["DELETE", "/orders/messages/id?popreceipt=invalid", {}, "400 InvalidQueryParameterValue"],
  ["DELETE", `/orders/messages/id?${RECEIPT}`, {}, "404 MessageNotFound"],
  ["PUT", `/orders/messages/id?${RECEIPT}`, {}, "400 MissingRequiredQueryParameter"],
  ["PUT", "/Orders", {}, "400 InvalidResourceName"],
  ["PUT", "/-orders", {}, "400 InvalidResourceName"],
  ["PUT", "/a%2Fb", {}, "400 InvalidResourceName"],
  ["PUT", `/${"a".repeat(64)}`, {}, "400 OutOfRangeInput"],
  ["PUT", "/fresh", { headers: { "x-ms-meta-1st": "x" } }, "400 InvalidMetadata"],
  ["PUT", "/orders?comp=metadata", { headers: { "x-ms-meta-a-b": "x" } }, "400 InvalidMetadata"],
  ["PUT", "/orders?comp=metadata", { headers: { "x-ms-meta-a": "x".repeat(8192) } }, "400 MetadataTooLarge"],
  ["PUT", "/orders?comp=acl", acl(policy("<Permission>rw</Permission>")), "400 InvalidXmlDocument"],
  ["PUT", "/orders?comp=acl", acl(policy("<Expiry>2030-02-30</Expiry>")), "400 InvalidXmlDocument"],
  ["PUT", "/orders?comp=acl", acl(policy("<Expires>2030-02-01</Expires>")), "400 InvalidXmlDocument"],
  ["PUT", "/orders?comp=acl", acl(policy("", "")), "400 InvalidXmlDocument"],
  ["PUT", "/orders?comp=acl", acl(policy("") + policy("")), "400 InvalidXmlDocument"],
  // Near misses, each a slip away from something destructive.
  ["DELETE", "/orders?comp=metadata", {}, "405 UnsupportedHttpVerb"],
  ["DELETE", "/orders?comp=bogus", {}, "400 InvalidQueryParameterValue"],
  ["DELETE", "/orders?restype=container", {}, "400 InvalidQueryParameterValue"],
  ["DELETE", "/orders/message", {}, "400 InvalidUri"],
  ["DELETE", "/orders//", {}, "400 InvalidUri"],
  ["DELETE", `/orders/messages/?${RECEIPT}`, {}, "400 InvalidUri"],
  ["DELETE", "/orders/messages?peekonly=true", {}, "405 UnsupportedHttpVerb"],
  ["HEAD", "/orders/messages", {}, "405"],
  ["POST", "/orders/bogus", { body: messageXml("a") }, "400 InvalidUri"],
  ["POST", "/orders/messages/id/more", { body: messageXml("a") }, "400 InvalidUri"],
])("%s %s (case %#) is refused and changes nothing", async (method, path, options, outcome) => {
  const { emulator, service, queue } = await startWithQueue();
  await queue.sendMessage("kept");
  await queue.setMetadata({ kept: "yes" });
  expect((await raw(emulator.url, method, path, options)).outcome).toBe(outcome);
  expect(await queueNames(service)).toEqual(["orders"]);
  expect(await peekTexts(queue)).toEqual(["kept"]);
  expect(await queue.getProperties()).toMatchObject({
    approximateMessagesCount: 1,
    metadata: { kept: "yes" },
  });
  expect((await queue.getAccessPolicy()).signedIdentifiers).toEqual([]);
});

test("an error has Azure's form", async () => {
  const { emulator } = await start();
  const reply = await raw(emulator.url, "GET", "/missing/messages", {
    headers: { "x-ms-client-request-id": "mine" },
  });
  expect(reply.statusText).toBe("The specified queue does not exist.");
  expect(reply.headers).toMatchObject({
    "content-type": "application/xml",
    "x-ms-error-code": "QueueNotFound",
    "x-ms-client-request-id": "mine",
    "x-ms-version": "2025-01-05",
  });
  expect(reply.body.replace(/Time:[\d-]+T[\d:]+\.\d{7}Z/, "Time:T")).toBe(
    '\ufeff<?xml version="1.0" encoding="utf-8"?><Error><Code>QueueNotFound</Code><Message>' +
      `The specified queue does not exist.\nRequestId:${reply.headers["x-ms-request-id"]}\nTime:T</Message></Error>`,
  );
});

test("a metadata name given twice is refused, whatever its case", async () => {
  const { emulator } = await start();
  const { socket, nextData } = await openSocket(emulator.url);
  const head = requestHead(emulator.url, "PUT", "/orders", { headers: { "x-ms-meta-a": "1, 2" } });
  socket.write(head.replace("x-ms-meta-a: 1, 2", "x-ms-meta-a: 1\r\nx-ms-meta-A: 2"));
  expect(await nextData()).toContain("<Code>InvalidMetadata</Code>");
});

test("metadata keeps the case of its names, and may have thousands", async () => {
  const { emulator } = await start();
  const names = ["__proto__", "MixedCase", ...Array.from({ length: 2100 }, (_, i) => `_${i.toString(36)}`)];
  const headers = Object.fromEntries(names.map((name) => [`x-ms-meta-${name}`, ""]));
  expect((await raw(emulator.url, "PUT", "/orders", { headers })).outcome).toBe("201");
  const { body } = await raw(emulator.url, "GET", "/?comp=list&include=metadata");
  expect(body).toContain(`<Metadata>${names.map((name) => `<${name} />`).join("")}</Metadata>`);
});

test.each([
  "?comp=list&include=",
  "/?comp=list&prefix=&marker=&timeout=30",
  "/?COMP=List&include=Metadata,",
  "/orders/?comp=metadata",
  "/orders/messages/?peekonly=True",
])("the harmless habit in GET %s is accepted", async (path) => {
  const { emulator, queue } = await startWithQueue();
  await queue.sendMessage("a");
  expect((await raw(emulator.url, "GET", path)).outcome).toBe("200");
  expect(await peekTexts(queue)).toEqual(["a"]);
});

test.each([
  [
    `\ufeff<?xml version='1.0'?>\r\n<QueueMessage>\r\n  <MessageText>a</MessageText>\r\n</QueueMessage>\r\n`,
    "a",
  ],
  [messageXml("<![CDATA[<a>\r\n]]>&#x20AC;<!-- no -->"), "&lt;a&gt;\r\n€"],
  [messageXml("a\r\nb\rc"), "a\r\nb\rc"],
  [messageXml("a&#13;\nb"), "a&#xD;\nb"],
])("the body %j keeps its text", async (body, returned) => {
  const { emulator } = await startWithQueue();
  await raw(emulator.url, "POST", "/orders/messages", { body });
  expect((await raw(emulator.url, "GET", "/orders/messages")).element("MessageText")).toBe(returned);
});

test("a body cut between packets inside a character arrives whole", async () => {
  const { emulator, queue } = await startWithQueue();
  const body = Buffer.from(messageXml("€"));
  const cut = body.indexOf("€") + 1;
  const { socket, nextData } = await openSocket(emulator.url);
  socket.write(requestHead(emulator.url, "POST", "/orders/messages", { body }));
  socket.write(body.subarray(0, cut));
  expect(await countOf(queue)).toBe(0);
  socket.write(body.subarray(cut));
  expect(await nextData()).toMatch(/^HTTP\/1.1 201/);
  expect(await peekTexts(queue)).toEqual(["€"]);
});

test("keep-alive outlasts the SDKs' pools", async () => {
  const { emulator } = await start();
  expect((await raw(emulator.url, "GET", "/?comp=list")).headers["keep-alive"]).toBe("timeout=600");
});

describe("URL forms", () => {
  test.each([
    ["queues.default.svc.cluster.local:10001", "/devstoreaccount1/orders"],
    ["[::1]:10001", "/devstoreaccount1/orders"],
    ["devstoreaccount1:10001", "/devstoreaccount1/orders"],
    ["devstoreaccount1:10001", "/orders"],
    ["DevStoreAccount1.queue.localhost:10001", "/orders"],
    ["devstoreaccount1-secondary.queue.localhost", "/orders"],
  ])("Host %s with %s", async (host, path) => {
    const { emulator } = await startWithQueue();
    const reply = await raw(new URL(emulator.url).origin, "GET", `${path}?comp=metadata`, {
      headers: { host },
    });
    expect(reply.outcome).toBe("200");
  });

  test("pathStyleOnly never reads the host", async () => {
    const { emulator } = await start({ pathStyleOnly: true });
    const headers = { host: "devstoreaccount1.default.svc.cluster.local" };
    expect((await raw(emulator.url, "PUT", "/orders", { headers })).outcome).toBe("201");
  });

  test("a SAS that ends up in the path is not logged", async () => {
    const { emulator, log } = await start();
    await raw(emulator.url, "GET", "/orders&sv=1&sig=SECRET/messages", { scheme: "none" });
    expect(JSON.stringify([log, await emulator.requests()]).match(/sig=./g)).toEqual(["sig=…", "sig=…"]);
  });

  test("a queue named health is a queue when the host names the account", async () => {
    const { emulator, service } = await start();
    await raw(new URL(emulator.url).origin, "PUT", "/health", {
      headers: { host: "devstoreaccount1.queue.localhost" },
    });
    expect(await queueNames(service)).toEqual(["health"]);
  });

  test("a URL with no account is told the forms", async () => {
    const { emulator } = await start();
    const reply = await raw(new URL(emulator.url).origin, "PUT", "/myqueue");
    expect(reply.outcome).toBe("400 InvalidUri");
    expect(reply.element("Message")).toMatch(/first in the path.*first in the host name/);
  });
});
