import { createHmac } from "node:crypto";
import fc from "fast-check";
import { sign } from "../../src/azure/auth/signature";

test("signing agrees with Node's HMAC for any key and text", () => {
  const keys = fc.oneof(
    fc.uint8Array({ maxLength: 200, size: "max" }),
    fc.uint8Array({ minLength: 63, maxLength: 65 }),
  );
  const property = fc.property(keys, fc.string({ unit: "binary", size: "medium" }), (key, text) => {
    expect(sign(Buffer.from(key), text)).toBe(createHmac("sha256", key).update(text).digest("base64"));
  });
  fc.assert(property, { seed: 20_260_101, numRuns: 500 });
});
