import {
  AccountSASPermissions,
  generateAccountSASQueryParameters,
  generateQueueSASQueryParameters,
  QueueClient,
  QueueSASPermissions,
  SASProtocol,
  StorageSharedKeyCredential,
} from "@azure/storage-queue";
import * as newest from "storage-queue-newest";
import { queueNames, serviceOf, start, startWithQueue, temporaryFolder } from "../support/emulator";
import { DEV_KEY, hmac, OTHER_KEY, raw } from "../support/raw";

const devKey = new StorageSharedKeyCredential("devstoreaccount1", DEV_KEY);
const minutes = (count: number) => new Date(Date.now() + count * 60_000);
const read = QueueSASPermissions.parse("r");
const sasFor = (values = {}) =>
  String(
    generateQueueSASQueryParameters(
      { queueName: "orders", permissions: read, expiresOn: minutes(60), ...values },
      devKey,
    ),
  );
const peekWith = (emulator, sas: string) =>
  raw(emulator.url, "GET", `/orders/messages?peekonly=true&${sas}`, {
    scheme: "none",
    headers: { "x-ms-version": undefined },
  });

describe("SharedKey", () => {
  test("a wrong key is shown the string that the server signed, and the log is shown no signature", async () => {
    const { emulator, log } = await start();
    const reply = await raw(emulator.url, "GET", "/?comp=list", { key: OTHER_KEY });
    const detail = reply.element("AuthenticationErrorDetail");
    expect(reply.outcome).toBe("403 AuthenticationFailed");
    expect(detail).toMatch(
      /string to sign: 'GET\n{12}x-ms-date:.*\/devstoreaccount1\/devstoreaccount1\/\ncomp:list'/s,
    );
    await peekWith(emulator, sasFor({ queueName: "other" }));
    expect(log).toEqual([
      "refusal 127.0.0.1 ListQueues /devstoreaccount1/ 403 AuthenticationFailed: The signature matches no key of account devstoreaccount1.",
      "refusal 127.0.0.1 PeekMessages /devstoreaccount1/orders/messages 403 AuthenticationFailed: The SAS signature does not match.",
    ]);
  });

  test.each(["2011-08-18", "2014-02-14", "2015-02-21"])(
    "an empty body's length is signed as in %s",
    async (version) => {
      const { emulator } = await start();
      expect((await raw(emulator.url, "PUT", "/orders", { version })).outcome).toBe("201");
    },
  );

  test.each([
    [{}, -16, "200"],
    [{ strict: true }, -14, "200"],
    [{ strict: true }, -16, "403 AuthenticationFailed"],
    [{ strict: true }, 16, "403 AuthenticationFailed"],
    [
      { accounts: [{ name: "devstoreaccount1", key: DEV_KEY, secondaryKey: OTHER_KEY }] },
      -16,
      "403 AuthenticationFailed",
    ],
  ])("with %j, a date %i minutes off gives %s", async (options, offset, outcome) => {
    const { emulator } = await start(options);
    const date = minutes(offset).toUTCString();
    for (const headers of [{ "x-ms-date": date }, { "x-ms-date": undefined, date }]) {
      expect((await raw(emulator.url, "GET", "/?comp=list", { headers })).outcome).toBe(outcome);
    }
  });

  test.each([
    [{ headers: { "x-ms-date": undefined } }, "403 AuthenticationFailed"],
    [{ headers: { authorization: "Basic YTpi" } }, "400 InvalidAuthenticationInfo"],
    [{ headers: { authorization: "SharedKey devstoreaccount1:" } }, "403 AuthenticationFailed"],
    [{ scheme: "none", version: "2018-11-09" }, "404 ResourceNotFound"],
  ])("%j gives %s", async (options, outcome) => {
    expect((await raw((await start()).emulator.url, "GET", "/?comp=list", options)).outcome).toBe(outcome);
  });

  test("accounts have separate queues", async () => {
    const accounts = ["one", "two"].map((name) => ({ name, key: OTHER_KEY }));
    const { emulator } = await startWithQueue({ accounts });
    expect(await queueNames(serviceOf(emulator.account("two")))).toEqual([]);
    const reply = await raw(emulator.account("one").url, "DELETE", "/orders", {
      account: "two",
      key: OTHER_KEY,
    });
    expect(reply.outcome).toBe("403 AuthenticationFailed");
  });
});

describe("SAS", () => {
  test.each([
    [{ startsOn: minutes(-1), protocol: SASProtocol.HttpsAndHttp }, "200"],
    [{ startsOn: minutes(30) }, "403 AuthenticationFailed"],
    [{ expiresOn: minutes(-1) }, "403 AuthenticationFailed"],
    [{ ipRange: { start: "127.0.0.1" } }, "200"],
    [{ ipRange: { start: "126.0.0.9", end: "127.0.0.200" } }, "200"],
    [{ ipRange: { start: "127.0.0.2", end: "127.0.0.9" } }, "403 AuthorizationSourceIPMismatch"],
    [{ protocol: SASProtocol.Https }, "403 AuthorizationProtocolMismatch"],
    [{ identifier: "absent" }, "403 AuthenticationFailed"],
  ])("a service or account SAS with %j gives %s", async (values, outcome) => {
    const { emulator } = await startWithQueue();
    expect((await peekWith(emulator, sasFor(values))).outcome).toBe(outcome);
    for (const version of "identifier" in values ? [] : ["2015-04-05", "2020-12-06"]) {
      const grant = {
        permissions: AccountSASPermissions.parse("r"),
        resourceTypes: "o",
        services: "q",
        version,
      };
      const sas = generateAccountSASQueryParameters({ ...grant, expiresOn: minutes(60), ...values }, devKey);
      expect((await peekWith(emulator, String(sas))).outcome).toBe(outcome);
    }
  });

  test.each([
    ["2012-02-12", "/devstoreaccount1/orders"],
    ["2014-02-14", "/devstoreaccount1/orders"],
    ["2015-02-21", "/queue/devstoreaccount1/orders"],
  ])("a service SAS of %s signs %s, and sets the answer's version", async (sv, resource) => {
    const { emulator } = await startWithQueue();
    const sig = hmac(DEV_KEY, ["r", "", "2090-01-01", resource, "", sv].join("\n"));
    const reply = await peekWith(
      emulator,
      String(new URLSearchParams({ sv, sp: "r", se: "2090-01-01", sig })),
    );
    expect([reply.status, reply.headers["x-ms-version"]]).toEqual([200, sv]);
  });

  test.each(["read", "ar", "rr", "rw"])("a service SAS with sp=%s is malformed", async (sp) => {
    const { emulator } = await startWithQueue();
    const [sv, se] = ["2015-02-21", "2090-01-01"];
    const sig = hmac(DEV_KEY, [sp, "", se, "/queue/devstoreaccount1/orders", "", sv].join("\n"));
    const reply = await peekWith(emulator, String(new URLSearchParams({ sv, sp, se, sig })));
    expect(reply.outcome).toBe("403 AuthenticationFailed");
    expect(reply.element("AuthenticationErrorDetail")).toContain("raup");
  });

  test("a token and its stored policy each give a part, and removing the policy revokes it", async () => {
    const { emulator, queue } = await startWithQueue();
    await queue.setAccessPolicy([{ id: "p", accessPolicy: { permissions: "r" } }]);
    const sas = sasFor({ identifier: "p", permissions: undefined });
    expect((await peekWith(emulator, sas)).outcome).toBe("200");
    expect((await peekWith(emulator, sasFor({ identifier: "p" }))).outcome).toBe(
      "400 InvalidQueryParameterValue",
    );
    const withoutExpiry = sasFor({ identifier: "p", permissions: undefined, expiresOn: undefined });
    expect((await peekWith(emulator, withoutExpiry)).outcome).toBe("403 AuthenticationFailed");
    await queue.setAccessPolicy([]);
    expect((await peekWith(emulator, sas)).outcome).toBe("403 AuthenticationFailed");
  });

  test("it lasts by real time, and cannot be widened", async () => {
    const { emulator } = await startWithQueue();
    await emulator.clock.advance("7d");
    expect((await peekWith(emulator, sasFor())).outcome).toBe("200");
    expect((await peekWith(emulator, sasFor().replace("sp=r", "sp=raup"))).outcome).toBe(
      "403 AuthenticationFailed",
    );
  });

  test("a delegation SAS outlives a restart, and keeps to its key's period and its user", async () => {
    const options = { location: temporaryFolder(), oauth: true };
    const first = (await startWithQueue(options)).emulator;
    const service = new newest.QueueServiceClient(first.url, first.credential, first.clientOptions);
    const [key, futureKey] = [
      await service.getUserDelegationKey(minutes(-1), minutes(60)),
      await service.getUserDelegationKey(minutes(30), minutes(60)),
    ];
    await expect(service.getUserDelegationKey(minutes(0), minutes(8 * 24 * 60))).rejects.toMatchObject({
      statusCode: 400,
    });
    await first.stop();

    const { emulator } = await start(options);
    const peek = (signingKey, values = {}, credential = undefined) => {
      const grant = { queueName: "orders", permissions: read, expiresOn: minutes(60), ...values };
      const sas = newest.generateQueueSASQueryParameters(grant, signingKey, "devstoreaccount1");
      return new QueueClient(
        `${emulator.url}/orders?${sas}`,
        credential,
        emulator.clientOptions,
      ).peekMessages();
    };
    await peek(key);
    await peek(key, { delegatedUserObjectId: key.signedObjectId }, emulator.credential);
    await expect(peek(key, { delegatedUserObjectId: key.signedObjectId })).rejects.toMatchObject({
      statusCode: 403,
    });
    await expect(peek(futureKey)).rejects.toMatchObject({ statusCode: 403 });
    await expect(peek({ ...futureKey, signedStartsOn: key.signedStartsOn })).rejects.toMatchObject({
      statusCode: 403,
    });
  });
});

describe("bearer tokens", () => {
  const now = Math.floor(Date.now() / 1000);
  const jwt = (claims = {}) => {
    const all = {
      aud: "https://storage.azure.com",
      iss: "https://sts.windows.net/tenant/",
      exp: now + 3600,
      ...claims,
    };
    return `e30.${Buffer.from(JSON.stringify(all)).toString("base64url")}.c2ln`;
  };
  const createWith = (emulator, token: string) => {
    const credential = { getToken: async () => ({ token, expiresOnTimestamp: Date.now() + 3_600_000 }) };
    return new QueueClient(`${emulator.url}/orders`, credential, emulator.clientOptions).create();
  };
  const refusal = (detail: RegExp) => ({
    statusCode: 401,
    details: { authenticationErrorDetail: expect.stringMatching(detail) },
  });

  test("their claims are checked", async () => {
    const { emulator } = await start({ oauth: true });
    await createWith(emulator, jwt());
    await expect(createWith(emulator, jwt({ exp: now - 1 }))).rejects.toMatchObject(refusal(/expired/));
    await expect(createWith(emulator, jwt({ nbf: now + 3000 }))).rejects.toMatchObject(
      refusal(/not yet valid/),
    );
    await expect(createWith(emulator, jwt({ aud: "https://vault.azure.net" }))).rejects.toMatchObject(
      refusal(/Audience/),
    );
    await expect(createWith(emulator, jwt({ iss: "https://example.com/" }))).rejects.toMatchObject(
      refusal(/Issuer/),
    );
    await expect(createWith(emulator, "garbage")).rejects.toMatchObject(refusal(/not a JWT/));
  });

  test("they need --oauth and HTTPS", async () => {
    await expect(createWith((await start({ https: true })).emulator, jwt())).rejects.toMatchObject(
      refusal(/--oauth/),
    );
    const { emulator } = await start({ oauth: true, https: false });
    const reply = await raw(emulator.url, "PUT", "/orders", {
      headers: { authorization: `Bearer ${jwt()}` },
    });
    expect(reply.element("AuthenticationErrorDetail")).toContain("not allowed with HTTP");
  });
});
