import { QueueServiceClient } from "@azure/storage-queue";
import { Throttle } from "../../src/protocols/azure/throttle";
import { peekTexts, start, startWithQueue } from "../support/emulator";
import { raw } from "../support/raw";

const rule = (changes = {}) => ({
  allowedOrigins: "https://app.test,https://*.team.test",
  allowedMethods: "GET,PUT",
  allowedHeaders: "x-ms-*,content-type",
  exposedHeaders: "x-ms-request-id,x-ms-meta-*",
  maxAgeInSeconds: 60,
  ...changes,
});

describe("access policies", () => {
  test("come back in Azure's form", async () => {
    const { emulator } = await startWithQueue();
    const body =
      "<SignedIdentifiers><SignedIdentifier><Id>p</Id><AccessPolicy /></SignedIdentifier><SignedIdentifier><AccessPolicy>" +
      "<Permission>pr</Permission><Start>2030-01-02</Start><Expiry>2030-01-02T03:04:05.1234567+01:00</Expiry>" +
      "</AccessPolicy><Id>a&amp;amp;b</Id></SignedIdentifier></SignedIdentifiers>";
    expect((await raw(emulator.url, "PUT", "/orders?comp=acl", { body })).outcome).toBe("204");
    expect((await raw(emulator.url, "GET", "/orders?comp=acl")).body).toContain(
      "<SignedIdentifier><Id>p</Id></SignedIdentifier><SignedIdentifier><Id>a&amp;amp;b</Id><AccessPolicy>" +
        "<Start>2030-01-02T00:00:00.0000000Z</Start><Expiry>2030-01-02T02:04:05.1234567Z</Expiry><Permission>rp</Permission>",
    );
    await raw(emulator.url, "PUT", "/orders?comp=acl");
    expect((await raw(emulator.url, "GET", "/orders?comp=acl")).body).toMatch(/<SignedIdentifiers \/>$/);
  });
});

describe("service properties", () => {
  test("logging has a version 2.0, and metrics do not", async () => {
    const { service } = await start();
    const off = { version: "2.0", retentionPolicy: { enabled: false } };
    await service.setProperties({
      queueAnalyticsLogging: { ...off, read: false, write: false, deleteProperty: false },
    });
    await expect(service.setProperties({ hourMetrics: { ...off, enabled: false } })).rejects.toMatchObject({
      code: "InvalidXmlDocument",
    });
  });

  test("sections that a request leaves out are kept", async () => {
    const { service } = await start();
    const hourMetrics = {
      version: "1.0",
      enabled: true,
      includeAPIs: true,
      retentionPolicy: { enabled: true, days: 3 },
    };
    await service.setProperties({ hourMetrics });
    await service.setProperties({ cors: [rule()] });
    expect(await service.getProperties()).toMatchObject({
      hourMetrics,
      cors: [rule()],
      minuteMetrics: { enabled: false },
    });
    await service.setProperties({ cors: [] });
    expect(await service.getProperties()).toMatchObject({ hourMetrics, cors: [] });
  });

  test.each([
    { cors: Array(6).fill(rule()) },
    { cors: [rule({ allowedMethods: "FETCH" })] },
    { cors: [rule({ allowedOrigins: "" })] },
    { cors: [rule({ allowedOrigins: "a,".repeat(65) })] },
    { cors: [rule({ allowedHeaders: "a*,b*,c*" })] },
    { cors: [rule({ exposedHeaders: "a".repeat(257) })] },
    { cors: [rule({ allowedOrigins: `${"a".repeat(250)},`.repeat(9) })] },
    { hourMetrics: { enabled: true, includeAPIs: true, retentionPolicy: { enabled: true, days: 366 } } },
    { hourMetrics: { enabled: true } },
  ])("case %# is past a limit, and changes nothing", async (properties) => {
    const { service } = await start();
    await expect(service.setProperties(properties)).rejects.toMatchObject({ statusCode: 400 });
    expect(await service.getProperties()).toMatchObject({ cors: [], hourMetrics: { enabled: false } });
  });
});

describe("CORS", () => {
  const preflight = (emulator, origin, method, names = undefined) => {
    const headers = {
      origin,
      "access-control-request-method": method,
      "access-control-request-headers": names,
    };
    return raw(emulator.url, "OPTIONS", "/orders/messages", { scheme: "none", headers });
  };

  test("a preflight needs no credential, only a rule that fits", async () => {
    const { emulator, service } = await start();
    expect((await preflight(emulator, "https://app.test", "GET")).outcome).toBe("403 CorsPreflightFailure");
    await service.setProperties({ cors: [rule()] });
    expect(
      (await preflight(emulator, "https://a.team.test", "PUT", "X-MS-Date, content-type")).headers,
    ).toMatchObject({
      "access-control-allow-origin": "https://a.team.test",
      "access-control-allow-methods": "PUT",
      "access-control-allow-headers": "X-MS-Date,content-type",
      "access-control-allow-credentials": "true",
      "access-control-max-age": "60",
    });
    expect((await preflight(emulator, "https://app.test.evil", "GET")).status).toBe(403);
    expect((await preflight(emulator, "https://app.test", "DELETE")).status).toBe(403);
    expect((await preflight(emulator, "https://app.test", "GET", "cookie")).status).toBe(403);
    expect((await preflight(emulator, undefined, "GET")).status).toBe(400);
    expect((await preflight(emulator, "https://app.test", undefined)).status).toBe(400);
  });

  test("answers and errors carry the headers of the rule that fits", async () => {
    const { emulator, service, queue } = await startWithQueue();
    await queue.setMetadata({ a: "1" });
    await service.setProperties({ cors: [rule()] });
    const headersFor = async (origin, name = "orders") =>
      (await raw(emulator.url, "GET", `/${name}?comp=metadata`, { headers: { origin } })).headers;
    expect(await headersFor("https://app.test")).toMatchObject({
      "access-control-allow-origin": "https://app.test",
      "access-control-expose-headers": "x-ms-request-id,x-ms-meta-a",
      vary: "Origin",
    });
    expect(await headersFor("https://app.test", "missing")).toHaveProperty("access-control-allow-origin");
    expect(await headersFor("https://other.test")).not.toHaveProperty("access-control-allow-origin");
    await service.setProperties({ cors: [rule({ allowedOrigins: "*" })] });
    expect(await headersFor(undefined)).toMatchObject({ "access-control-allow-origin": "*" });
  });
});

test("the secondary endpoint reads, has the stats, and changes nothing", async () => {
  const { emulator, service, queue } = await startWithQueue();
  await queue.sendMessage("a");
  const secondary = new QueueServiceClient(`${emulator.url}-secondary`, service.credential);
  const mirror = secondary.getQueueClient("orders");
  expect((await secondary.getStatistics()).geoReplication.status).toBe("live");
  await expect(service.getStatistics()).rejects.toMatchObject({ code: "InvalidQueryParameterValue" });
  for (const write of [
    () => mirror.receiveMessages(),
    () => mirror.sendMessage("b"),
    () => mirror.delete(),
  ]) {
    await expect(write()).rejects.toMatchObject({ statusCode: 403, code: "InsufficientAccountPermissions" });
  }
  expect(await peekTexts(mirror)).toEqual(["a"]);
});

describe("--strict", () => {
  test("a deleted queue's name is blocked for 30 s", async () => {
    const { emulator, queue } = await startWithQueue({ strict: true });
    await queue.delete();
    await emulator.clock.advance("25s");
    await expect(queue.create()).rejects.toMatchObject({ statusCode: 409, code: "QueueBeingDeleted" });
    await emulator.clock.advance("5s");
    expect((await queue.create())._response.status).toBe(201);
  });

  test.each([
    [true, ["200", "503 ServerBusy"]],
    [false, ["200"]],
  ])("with strict %s, a burst of 9,600 messages gets %j", async (strict, expected) => {
    const { emulator, queue } = await startWithQueue({ strict });
    await Promise.all(Array.from({ length: 32 }, () => queue.sendMessage("a")));
    const peek = () => raw(emulator.url, "GET", "/orders/messages?peekonly=true&numofmessages=32");
    const replies = await Promise.all(Array.from({ length: 300 }, peek));
    expect([...new Set(replies.map((reply) => reply.outcome))].sort()).toEqual(expected);
  });

  test("the limits are 2,000 a queue and 20,000 an account, each second", () => {
    let now = 0;
    const throttle = new Throttle(() => now);
    for (let queue = 0; queue < 10; queue++) {
      for (let message = 0; message < 2000; message++) throttle.admit("a", `q${queue}`);
      expect(() => throttle.admit("a", `q${queue}`)).toThrow();
    }
    expect(() => throttle.admit("a", "fresh")).toThrow();
    expect(() => throttle.admit("b", "q0")).not.toThrow();
    now = 1000;
    expect(() => throttle.admit("a", "q0")).not.toThrow();
  });
});

test("an update may hide a message past its expiry, which still ends it", async () => {
  const { emulator, queue } = await startWithQueue();
  const { messageId, popReceipt } = await queue.sendMessage("a", { messageTimeToLive: 60 });
  await queue.updateMessage(messageId, popReceipt, "b", 80);
  await emulator.clock.advance("61s");
  expect((await queue.getProperties()).approximateMessagesCount).toBe(0);
});

test("a time to live beyond 32 bits is invalid rather than out of range", async () => {
  const { queue } = await startWithQueue();
  await queue.sendMessage("a", { messageTimeToLive: 2 ** 31 - 1 });
  await expect(queue.sendMessage("a", { messageTimeToLive: 2 ** 31 })).rejects.toMatchObject({
    code: "InvalidQueryParameterValue",
  });
});
