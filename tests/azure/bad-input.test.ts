// The real command, with its heap capped, so that running out of memory would show.
import { AccountSASPermissions } from "@azure/storage-queue";
import fc from "fast-check";
import { connect } from "../../src";
import { startBin } from "../support/bin";
import { countOf, eventually, peekTexts, queueNames } from "../support/emulator";
import { DEV_KEY, messageXml, openSocket, raw, requestHead } from "../support/raw";

const SEED = 20_260_101;

async function startCapped(args = []) {
  const server = await startBin(["--silent", ...args], { env: { NODE_OPTIONS: "--max-old-space-size=256" } });
  await server.queue.create();
  return server;
}

const escapeXml = (text: string) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const unescapeXml = (xml = "") =>
  xml.replace(/&(lt|gt|amp);/g, (_, name) => ({ lt: "<", gt: ">", amp: "&" })[name]);
const awkward = fc.constantFrom("&amp;", "&#10;", "<", "]]>", "<![CDATA[", "'", '"', " ", "\t", "$&");

test("any legal text makes the round trip", async () => {
  const { url } = await startCapped();
  const codePoints = [
    [9, 10],
    [13, 13],
    [0x20, 0x7f],
    [0x80, 0xd7ff],
    [0xe000, 0xfffd],
    [0x10000, 0x10ffff],
  ];
  const characters = codePoints.map(([min, max]) =>
    fc.integer({ min, max }).map((code) => String.fromCodePoint(code)),
  );
  const texts = fc.string({ unit: fc.oneof(awkward, ...characters), maxLength: 60, size: "max" });
  const property = fc.asyncProperty(texts, async (text) => {
    await raw(url, "POST", "/orders/messages", { body: messageXml(escapeXml(text)) });
    expect(unescapeXml((await raw(url, "GET", "/orders/messages")).element("MessageText"))).toBe(text);
  });
  await fc.assert(property, { seed: SEED, numRuns: 200 });
});

test("a message in the form that SDKs send is read as it is in any other form", async () => {
  const { url } = await startCapped();
  const prologs = fc.constantFrom(
    "",
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>',
    '\ufeff<?xml version="1.0" encoding="utf-8"?>',
    "<?xml version='1.0' encoding='utf-8'?>\n",
    "<?xml version='1.0\" encoding='utf-8'?>",
  );
  const plain = fc.constantFrom(
    ..."a é 😀 &quot; &apos; &lt; &gt; &amp; lt; quot; ]] > \n \u0085".split(" "),
  );
  const other = fc.constantFrom("&", "&nbsp;", "&#65;", "<", "<b/>", "<!---->", "\r", "\u0001", "\uffff");
  const contents = fc.string({ unit: fc.oneof({ arbitrary: plain, weight: 8 }, other), maxLength: 8 });
  const outcomeOf = async (body: string) => {
    const { status } = await raw(url, "POST", "/orders/messages", { body });
    return [status, (await raw(url, "GET", "/orders/messages")).element("MessageText")];
  };
  const property = fc.asyncProperty(prologs, contents, async (prolog, content) => {
    const usual = prolog + messageXml(content);
    expect(await outcomeOf(usual)).toEqual(await outcomeOf(`${usual}<!-- -->`));
  });
  const examples = ["&amp;lt;", "]]>", "a\r\nb"].map((content) => ["", content]);
  await fc.assert(property, { seed: SEED, numRuns: 300, examples });
});

test("any legal metadata makes the round trip", async () => {
  const { url } = await startCapped();
  const bytes = [
    [0x21, 0x7e],
    [0xa1, 0xff],
  ].map(([min, max]) => fc.integer({ min, max }).map((code) => String.fromCharCode(code)));
  const values = fc.string({ unit: fc.oneof(awkward, ...bytes) }).map((value) => value.trim());
  const entry = fc.tuple(fc.stringMatching(/^[A-Za-z_]\w{0,9}$/), values);
  const property = fc.asyncProperty(
    fc.uniqueArray(entry, { selector: ([name]) => name.toLowerCase() }),
    async (metadata) => {
      const headers = metadata.map(([name, value]) => [`x-ms-meta-${name}`, value]);
      await raw(url, "PUT", "/orders?comp=metadata", { headers: Object.fromEntries(headers) });
      const { rawHeaders } = await raw(url, "GET", "/orders?comp=metadata");
      expect(rawHeaders.filter((_, index) => rawHeaders[index & ~1].startsWith("x-ms-meta-"))).toEqual(
        headers.flat(),
      );
      const listing = await raw(url, "GET", "/?comp=list&include=metadata");
      const [, xml = ""] = /<Metadata>(.*)<\/Metadata>/s.exec(listing.body) ?? [];
      const listed = [...xml.matchAll(/<(\w+)(?: \/>|>([^<]*)<)/g)].map(([, name, value]) => [
        name,
        unescapeXml(value),
      ]);
      expect(listed).toEqual(metadata);
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 100 });
});

test("a mutated request never causes a 500 or a hang, and a refused one changes nothing", async () => {
  const { url, service } = await startCapped();
  const sas = new URL(
    service.generateAccountSasUrl(new Date("2090-01-01"), AccountSASPermissions.parse("rwdlacup"), "sco"),
  ).search.slice(1);
  const policy =
    "<SignedIdentifier><Id>p</Id><AccessPolicy><Start>2030-01-01</Start><Permission>r</Permission></AccessPolicy></SignedIdentifier>";
  const metrics = "<HourMetrics><Enabled>true</Enabled><IncludeAPIs>true</IncludeAPIs></HourMetrics>";
  const originals = ({ messageId, popReceipt }) => {
    const message = `/orders/messages/${messageId}?popreceipt=${encodeURIComponent(popReceipt)}`;
    return [
      {
        method: "POST",
        path: "/orders/messages?messagettl=600&visibilitytimeout=0",
        body: messageXml("a&amp;<![CDATA[b]]>"),
      },
      { method: "GET", path: "/orders/messages?numofmessages=2&visibilitytimeout=600" },
      { method: "PUT", path: `${message}&visibilitytimeout=0`, body: messageXml("b") },
      { method: "DELETE", path: message },
      { method: "GET", path: "/?comp=list&maxresults=1&include=metadata&marker=/devstoreaccount1/orders" },
      { method: "PUT", path: "/orders?comp=acl", body: `<SignedIdentifiers>${policy}</SignedIdentifiers>` },
      { method: "PUT", path: "/orders?comp=metadata", header: "x-ms-meta-name: value" },
      { method: "PUT", path: "/orders?comp=metadata", header: "x-ms-version: 2020-02-10" },
      {
        method: "DELETE",
        path: "/orders/messages",
        header: `authorization: SharedKey devstoreaccount1:${DEV_KEY}`,
      },
      {
        method: "PUT",
        path: "/?restype=service&comp=properties",
        body: `<StorageServiceProperties>${metrics}</StorageServiceProperties>`,
      },
      { method: "DELETE", path: `/orders/messages?${sas}`, scheme: "none" },
    ];
  };
  const state = async () => {
    const reads = [
      "/?comp=list&include=metadata",
      "/orders?comp=acl",
      "/?restype=service&comp=properties",
      "/orders/messages?peekonly=true&numofmessages=32",
    ];
    return Promise.all(reads.map(async (path) => (await raw(url, "GET", path)).body));
  };
  const junk = fc.oneof(
    fc.constantFrom(
      "",
      "%00",
      "%ff",
      "%",
      "&",
      "=",
      "/",
      "-1",
      "9".repeat(30),
      "<",
      "&#0;",
      "<a>",
      "</a>",
      "__proto__",
      "+",
    ),
    fc.stringMatching(/^[!-~]{1,3}$/),
  );
  const edits = fc.array(fc.record({ at: fc.nat(1000), cut: fc.nat(6), junk }), {
    minLength: 1,
    maxLength: 3,
  });
  const statuses = new Set();

  const property = fc.asyncProperty(fc.nat(10), fc.nat(1), edits, async (choice, partChoice, changes) => {
    await raw(url, "PUT", "/orders");
    await raw(url, "DELETE", "/orders/messages");
    const { element } = await raw(url, "POST", "/orders/messages", { body: messageXml("kept") });
    const request = originals({ messageId: element("MessageId"), popReceipt: element("PopReceipt") })[choice];
    const part = (partChoice && ["body", "header"].find((name) => name in request)) || "path";
    for (const { at, cut, junk } of changes) {
      const start = 1 + (at % request[part].length);
      request[part] = request[part].slice(0, start) + junk + request[part].slice(start + cut);
    }
    const [name, value = ""] = request.header?.split(": ") ?? [];
    const headers = { connection: "close", ...(name && { [name]: value }) };

    const before = await state();
    const { socket } = await openSocket(url);
    socket.write(
      requestHead(url, request.method, request.path, { ...request, headers } as object) +
        (request.body ?? ""),
    );
    const reply = Buffer.concat(await socket.toArray()).toString();
    statuses.add(reply.slice(9, 12));
    expect(reply).toMatch(/^HTTP\/1.1 [24]/);
    if (reply.startsWith("HTTP/1.1 2")) return;
    expect(reply).toContain("<Error><Code>");
    expect(await state()).toEqual(before);
  });
  await fc.assert(property, { seed: SEED, numRuns: 500 });
  expect([...statuses]).toEqual(expect.arrayContaining(["201", "400", "403", "404"]));
});

test.each([
  [
    "a DOCTYPE",
    { body: `<!DOCTYPE a [<!ENTITY e SYSTEM "missing.txt">]>${messageXml("a")}` },
    "400 InvalidXmlDocument",
  ],
  ["deep nesting", { body: "<QueueMessage>".repeat(70_000) }, "400 InvalidXmlDocument"],
  ["many elements", { body: messageXml("<a/>".repeat(200_000)) }, "400 InvalidXmlDocument"],
  ["many references", { body: messageXml("&#65;\r".repeat(170_000)) }, "413 RequestBodyTooLarge"],
  ["a huge body", { body: Buffer.alloc(20_000_000) }, "413 RequestBodyTooLarge"],
  [
    "a huge chunked body",
    {
      body: Buffer.alloc(20_000_000),
      headers: { "content-length": undefined, "transfer-encoding": "chunked" },
    },
    "413 RequestBodyTooLarge",
  ],
  ["huge headers", { headers: { "x-ms-meta-a": "a".repeat(100_000) } }, "400 InvalidInput"],
])("%s is refused in Azure's form", async (_, options, outcome) => {
  const { url, queue } = await startCapped();
  expect((await raw(url, "POST", "/orders/messages", options)).outcome).toBe(outcome);
  expect(await countOf(queue)).toBe(0);
});

test("bytes that are not HTTP are refused in Azure's form", async () => {
  const { socket, nextData } = await openSocket((await startCapped()).url);
  socket.write("\u0016\u0003\u0001 hello\r\n\r\n");
  expect(await nextData()).toMatch(/^HTTP\/1.1 400 .*<Code>InvalidInput<\/Code>/s);
});

test("half-sent bodies fill the room for requests in flight, and give it back when they abort", async () => {
  const { url, queue } = await startCapped();
  const body = Buffer.from(messageXml("a") + " ".repeat(1_000_000));
  const stalled = await Promise.all(Array.from({ length: 400 }, () => openSocket(url)));
  const firstReply = Promise.race(stalled.map(({ nextData }) => nextData()));
  for (const { socket } of stalled) {
    socket.write(requestHead(url, "POST", "/orders/messages", { body }));
    socket.write(body.subarray(0, -1));
  }
  expect(await firstReply).toContain("<Code>ServerBusy</Code>");
  for (const { socket } of stalled) socket.destroy();
  await eventually(async () =>
    expect((await raw(url, "POST", "/orders/messages", { body })).outcome).toBe("201"),
  );
  expect(await peekTexts(queue)).toEqual(["a"]);
});

test("huge replies that nobody reads do not pile up", async () => {
  const { url, queue, service } = await startCapped();
  await Promise.all(Array.from({ length: 32 }, () => queue.sendMessage("a".repeat(65_536))));
  const peeks = requestHead(url, "GET", "/orders/messages?peekonly=true&numofmessages=32").repeat(20);
  const deaf = await Promise.all(Array.from({ length: 100 }, () => openSocket(url)));
  for (const { socket } of deaf) socket.pause().write(peeks);
  const control = await connect(url);
  await eventually(async () =>
    expect(await control.requests({ refused: true })).toContainEqual(
      expect.objectContaining({ outcome: "ServerBusy" }),
    ),
  );
  for (const { socket } of deaf) socket.destroy();
  await eventually(async () => expect(await queueNames(service)).toEqual(["orders"]));
});

test("at the limit of stored messages a put is refused, and the rest still works", async () => {
  const { url, queue } = await startCapped(["--in-memory"]);
  const put = async () =>
    (await raw(url, "POST", "/orders/messages", { body: messageXml("a".repeat(65_536)) })).outcome;
  let stored = 0;
  while (stored < 10_000 && (await put()) === "201") stored++;
  expect(stored).toBeGreaterThan(1000);
  expect([await put(), await countOf(queue)]).toEqual(["503 ServerBusy", stored]);
  const [{ messageId, popReceipt }] = (await queue.receiveMessages()).receivedMessageItems;
  await queue.deleteMessage(messageId, popReceipt);
  expect(await put()).toBe("201");
});
