const { ReceiveMessageCommand } = require("@aws-sdk/client-sqs");
const { click, expect, rows, sqsOf, sqsRoute, test, texts, withSqs } = require("./support");

const FIFO = withSqs({ "jobs.fifo": { attributes: { ContentBasedDeduplication: true } } });

async function fillIn(page, fields) {
  for (const [label, value] of Object.entries(fields))
    await page.getByLabel(label, { exact: true }).last().fill(value);
}

test("a FIFO queue's duplicate is told, and an id of its own gets it through", async ({ page, open }) => {
  const { emulator } = await open(sqsRoute("jobs.fifo"), FIFO);
  for (let time = 0; time < 2; time++) {
    await click(page, "Send message");
    await fillIn(page, { Text: "same", Group: "g" });
    await click(page, "Send");
    await expect(rows(page, "Messages")).toHaveCount(1);
  }
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("It was dropped as a duplicate");
  await expect(page.getByLabel("Delay")).toHaveCount(0);
  await fillIn(page, { "Deduplication id": "second", Copies: "3" });
  await click(page, "Send");
  await expect(page.getByRole("alert")).toContainText("Sent 1 message, and 2 were dropped as duplicates");
  expect(await texts(emulator, "jobs.fifo")).toEqual(["same", "same"]);
  await click(page, "Close");
  await expect(rows(page, "Messages")).toHaveCount(2);
  await page.getByRole("link", { name: "same" }).last().click();
  await expect(page.getByRole("dialog")).toContainText("Deduplication idsecond");
});

for (const name of ["jobs", "jobs.fifo"]) {
  test(`attributes sent to ${name} reach the SDK`, async ({ page, open }) => {
    const { emulator } = await open(sqsRoute(name), withSqs([name]));
    await click(page, "Send message");
    await fillIn(page, { Text: "a", Group: "g" });
    await expect(page.getByLabel("Deduplication id")).toHaveCount(name === "jobs" ? 0 : 1);
    for (const [attribute, type, value] of [
      ["dropped", "String", "x"],
      ["kind", "String", "gift"],
      ["size", "Number", "2"],
      ["kind", "Binary", "AQI="],
    ]) {
      await click(page, "Add attribute");
      await fillIn(page, { "Attribute name": attribute, "Attribute value": value });
      await page.getByLabel("Attribute type").last().selectOption(type);
    }
    await page.getByRole("button", { name: "Remove attribute" }).first().click();
    await click(page, "Send");
    await expect(page.getByRole("alert")).toHaveText('Two attributes are named "kind".');
    await fillIn(page, { "Attribute name": "bytes" });
    await click(page, "Send");
    await expect(page.getByRole("status")).toContainText(`Sent 1 message to ${name}.`);
    const input = { QueueUrl: emulator.queue(name).url, MessageAttributeNames: ["All"] };
    const { Messages } = await sqsOf(emulator).send(new ReceiveMessageCommand(input));
    expect(Messages[0].MessageAttributes).toEqual({
      kind: { DataType: "String", StringValue: "gift" },
      size: { DataType: "Number", StringValue: "2" },
      bytes: { DataType: "Binary", BinaryValue: new Uint8Array([1, 2]) },
    });
  });
}
