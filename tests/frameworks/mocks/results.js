/** What the library returns and throws must be of the test's own classes. */
async function checkResults(expect, emulator, { explore, ExploreError }) {
  const orders = emulator.queue("orders");
  await orders.clear();
  await orders.send({ json: { lines: [{ id: 42 }] } });
  expect((await orders.messages())[0].json).toStrictEqual({ lines: [{ id: 42 }] });
  expect(await orders.counts()).toStrictEqual({ ...(await orders.counts()) });
  expect(emulator.clientOptions).toStrictEqual(JSON.parse(JSON.stringify(emulator.clientOptions)));
  expect(orders.counts()).toBeInstanceOf(Promise);
  await expect(emulator.queue("missing").counts()).rejects.toThrow("There is no queue");
  await expect(emulator.queue("missing").counts()).rejects.toBeInstanceOf(Error);
  const failure = await explore(() => Promise.reject(new Error("mine"))).catch((error) => error);
  expect(failure).toBeInstanceOf(ExploreError);
  expect(failure).toBeInstanceOf(Error);
}

module.exports = { checkResults };
