// Every operation with every kind of credential, allowed and refused. The SDK makes the tokens.
import { newPipeline, QueueServiceClient, StorageSharedKeyCredential } from "@azure/storage-queue";
import * as sdk from "storage-queue-newest";
import { startEmulator } from "../../src";
import { OPERATIONS as SERVED } from "../../src/protocols/azure/operations/table";
import { serviceOf } from "../support/emulator";
import { OTHER_KEY, signedHeaders } from "../support/raw";

const [KEY, SECOND_KEY] = ["Zmlyc3Q=", "c2Vjb25k"];
const inAnHour = () => new Date(Date.now() + 3_600_000);

/** What Azure's documentation asks of each kind of SAS: the resource type, and any one of the letters. */
// prettier-ignore
const OPERATIONS = [
  { name: "ListQueues", type: "s", account: "l", run: ({ service }) => service.listQueues().next() },
  { name: "GetServiceProperties", type: "s", account: "r", run: ({ service }) => service.getProperties() },
  { name: "SetServiceProperties", type: "s", account: "w", run: ({ service }) => service.setProperties({ cors: [] }) },
  { name: "GetServiceStats", type: "s", account: "r", run: ({ secondary }) => secondary.getStatistics() },
  { name: "GetUserDelegationKey", type: "s", bearerOnly: true, run: ({ service }) => service.getUserDelegationKey(new Date(), inAnHour()) },
  { name: "CreateQueue", type: "c", account: "cw", run: ({ queue }) => queue.create() },
  { name: "DeleteQueue", type: "c", account: "d", run: ({ queue }) => queue.delete() },
  { name: "GetQueueMetadata", type: "c", account: "r", service: "r", run: ({ queue }) => queue.getProperties() },
  { name: "SetQueueMetadata", type: "c", account: "w", run: ({ queue }) => queue.setMetadata({ a: "1" }) },
  { name: "GetQueueAcl", type: "c", run: ({ queue }) => queue.getAccessPolicy() },
  { name: "SetQueueAcl", type: "c", run: ({ queue }) => queue.setAccessPolicy([]) },
  { name: "PutMessage", type: "o", account: "a", service: "a", run: ({ queue }) => queue.sendMessage("a") },
  { name: "PeekMessages", type: "o", account: "r", service: "r", run: ({ queue }) => queue.peekMessages() },
  { name: "GetMessages", type: "o", account: "p", service: "p", run: ({ queue }) => queue.receiveMessages() },
  { name: "UpdateMessage", type: "o", account: "u", service: "u", run: ({ queue, sent }) => queue.updateMessage(sent.messageId, sent.popReceipt, "b", 0) },
  { name: "DeleteMessage", type: "o", account: "p", service: "p", run: ({ queue, sent }) => queue.deleteMessage(sent.messageId, sent.popReceipt) },
  { name: "ClearMessages", type: "o", account: "d", run: ({ queue }) => queue.clearMessages() },
];

let emulator;
let delegationKey;

beforeAll(async () => {
  const accounts = [
    { name: "mine", key: KEY, secondaryKey: SECOND_KEY },
    { name: "theirs", key: OTHER_KEY },
  ];
  emulator = await startEmulator({ accounts, oauth: true });
  const service = new sdk.QueueServiceClient(emulator.url, emulator.credential, emulator.clientOptions);
  delegationKey = await service.getUserDelegationKey(new Date(), inAnHour());
});
afterAll(() => emulator.stop());

const keyOf = (key: string, account = "mine") => new sdk.StorageSharedKeyCredential(account, key);
const except = (all: string, letters = "") => [...all].filter((letter) => !letters.includes(letter)).join("");

function accountSas(letters: string, resourceTypes: string, { services = "q", key = keyOf(KEY) } = {}) {
  const permissions = sdk.AccountSASPermissions.parse(letters);
  return {
    sas: sdk.generateAccountSASQueryParameters(
      { permissions, resourceTypes, services, expiresOn: inAnHour() },
      key,
    ),
  };
}

const QUEUE_SAS = {
  "a service SAS": (values) => sdk.generateQueueSASQueryParameters(values, keyOf(SECOND_KEY)),
  "a delegation SAS": (values) => sdk.generateQueueSASQueryParameters(values, delegationKey, "mine"),
  "a stored policy": ({ queueName, permissions }) =>
    sdk.generateQueueSASQueryParameters({ queueName, identifier: String(permissions) }, keyOf(KEY)),
};

/** No JavaScript SDK signs with SharedKeyLite, so this signs the SDK's requests on their way out. */
function sharedKeyLite(key: string) {
  const create = (next) => ({
    sendRequest(request) {
      const { pathname, search } = new URL(request.url);
      const headers = request.headers.toJson();
      const signed = signedHeaders(request.method, pathname + search, {
        scheme: "SharedKeyLite",
        account: "mine",
        key,
        headers,
      });
      for (const name of ["authorization", "x-ms-date"]) request.headers.set(name, signed[name]);
      return next.sendRequest(request);
    },
  });
  const pipeline = newPipeline(undefined, emulator.clientOptions);
  pipeline.factories.push({ create });
  return { credential: pipeline };
}

async function attempt(operation, { credential = undefined, sas = undefined, policy = "r" }) {
  const owner = serviceOf(emulator).getQueueClient("orders");
  await owner.deleteIfExists();
  await owner.create();
  await owner.setAccessPolicy([{ id: policy, accessPolicy: { permissions: policy, expiresOn: inAnHour() } }]);
  const sent = await owner.sendMessage("a");
  const [service, secondary] = ["", "-secondary"].map((suffix) => {
    // Only the newest SDK has this operation, and only the older one is declared to run on Node 20.
    const Client = operation.bearerOnly ? sdk.QueueServiceClient : QueueServiceClient;
    return new Client(`${emulator.url}${suffix}${sas ? `?${sas}` : ""}`, credential, emulator.clientOptions);
  });
  const queue = service.getQueueClient("orders");
  return operation.run({ service, secondary, queue, sent }).then(
    () => "allowed",
    (error) => `${error.statusCode} ${error.response?.headers.get("x-ms-error-code") ?? error.message}`,
  );
}

const [ALLOWED, FAILED, NEVER] = ["allowed", "403 AuthenticationFailed", "403 AuthorizationFailure"];
const WRONG_PERMISSION = "403 AuthorizationPermissionMismatch";

test("the table covers every operation", () => {
  expect(OPERATIONS.map(({ name }) => name).sort()).toEqual(SERVED.map(({ name }) => name).sort());
});

describe.each(OPERATIONS)("$name", (operation) => {
  const { type, account, service, bearerOnly } = operation;
  const withKey = bearerOnly ? FAILED : ALLOWED;

  test("with SharedKey", async () => {
    const withCredential = (name, key) =>
      attempt(operation, {
        credential: bearerOnly ? keyOf(key, name) : new StorageSharedKeyCredential(name, key),
      });
    expect(await withCredential("mine", KEY)).toBe(withKey);
    expect(await withCredential("mine", SECOND_KEY)).toBe(withKey);
    expect(await withCredential("mine", OTHER_KEY)).toBe(FAILED);
    expect(await withCredential("theirs", OTHER_KEY)).toBe(FAILED);
  });

  test("with SharedKeyLite", async () => {
    expect(await attempt(operation, sharedKeyLite(KEY))).toBe(withKey);
    expect(await attempt(operation, sharedKeyLite(OTHER_KEY))).toBe(FAILED);
  });

  test("with a bearer token, or nothing", async () => {
    expect(await attempt(operation, { credential: emulator.credential })).toBe(ALLOWED);
    expect(await attempt(operation, { credential: emulator.account("theirs").credential })).toBe(
      "401 InvalidAuthenticationInfo",
    );
    expect(await attempt(operation, {})).toBe("401 NoAuthenticationInformation");
  });

  test("with an account SAS", async () => {
    const all = "rwdlacup";
    expect(await attempt(operation, accountSas(all, "sco", { key: keyOf(OTHER_KEY, "theirs") }))).toBe(
      FAILED,
    );
    expect(await attempt(operation, accountSas(all, "sco", { services: "bft" }))).toBe(
      "403 AuthorizationServiceMismatch",
    );
    expect(await attempt(operation, accountSas(except(all, account), "sco"))).toBe(
      account ? WRONG_PERMISSION : NEVER,
    );
    for (const letter of account ?? "") {
      expect(await attempt(operation, accountSas(letter, type))).toBe(ALLOWED);
      expect(await attempt(operation, accountSas(all, except("sco", type)))).toBe(
        "403 AuthorizationResourceTypeMismatch",
      );
    }
  });

  test.each(Object.keys(QUEUE_SAS))("with %s", async (kind) => {
    const withSas = (letters: string, queueName = "orders") => {
      const permissions = sdk.QueueSASPermissions.parse(letters);
      return attempt(operation, {
        sas: QUEUE_SAS[kind]({ queueName, permissions, expiresOn: inAnHour() }),
        policy: letters,
      });
    };
    expect(await withSas("raup", "another")).toBe(FAILED);
    expect(await withSas(except("raup", service))).toBe(
      type === "s" ? FAILED : service ? WRONG_PERMISSION : NEVER,
    );
    if (service) expect(await withSas(service)).toBe(ALLOWED);
  });
});
