// Message attributes, system attributes, and the filters that select them.
const { first, text } = require("../helpers");

/** Gives a receive that finds the same message every time. */
async function repeatedReceive({ queue }) {
  const q = await queue({ VisibilityTimeout: "0" });
  await q.send("msg", { MessageAttributes: { Foo: text("Bar") } });
  return (input) => q.receive({ WaitTimeSeconds: 5, ...input });
}

const filteringBy = (parameter) => async (stage) => {
  const receive = await repeatedReceive(stage);
  for (const [step, names, MessageAttributeNames = []] of [
    ["all_attributes", ["All"]],
    ["all_system_and_message_attributes", ["All"], ["All"]],
    ["single_attribute", ["SenderId"]],
    ["multiple_attributes", ["SenderId", "SequenceNumber"]],
  ]) {
    await stage.check(step, receive({ [parameter]: names, MessageAttributeNames }));
  }
};

module.exports = {
  test_receive_message_attribute_names_filters: filteringBy("AttributeNames"),
  test_receive_message_message_system_attribute_names_filters: filteringBy("MessageSystemAttributeNames"),

  async test_message_system_attribute_names_with_attribute_names(stage) {
    const receive = await repeatedReceive(stage);
    // Query calls both lists AttributeName.N, and boto3 sends each parameter once: the later list replaced this one.
    const MessageSystemAttributeNames = stage.overQuery ? undefined : ["All"];
    const withAllAnd = (name) => receive({ MessageSystemAttributeNames, AttributeNames: [name] });
    await stage.check("same_values", withAllAnd("All"));
    await stage.check("different_values", withAllAnd("SenderId"));
  },

  async test_receive_message_message_attribute_names_filters({ check, queue }) {
    const q = await queue({ VisibilityTimeout: "0" });
    const MessageAttributes = { "Help.Me": text("Me"), Hello: text("There"), General: text("Kenobi") };
    await check("send_message_response", q.send("msg", { MessageAttributes }));
    for (const [step, MessageAttributeNames, pick] of [
      ["empty_filter", []],
      ["all_name", ["All"]],
      ["all_wildcard_asterisk", ["*"], first],
      ["all_wildcard", [".*"], first],
      ["only_non_existing_names", ["Foo", "Help"], first],
      ["only_existing", ["Hello", "General"], first],
      ["existing_and_non_existing", ["Foo", "Hello"], first],
      ["prefix_filter", ["Hel.*"], first],
      ["illegal_name_1", ["AWS."]],
      ["illegal_name_2", ["..foo"]],
    ]) {
      await check(step, q.receive({ WaitTimeSeconds: 5, MessageAttributeNames }), pick);
    }
  },

  async test_send_message_with_binary_attributes({ check, queue }) {
    const q = await queue();
    const BinaryValue = Buffer.from("traceparent\x1e00-774062d6c37081a5a0b9b5b88e30627c-2d2482211f6489da-01");
    await q.send("test", { MessageAttributes: { attr1: { DataType: "Binary", BinaryValue } } });
    await check("binary-attrs-msg", q.receive({ MessageAttributeNames: ["All"] }));
  },

  async test_send_message_with_empty_string_attribute({ check, queue }) {
    const q = await queue();
    await check("empty-string-attr", q.send("test", { MessageAttributes: { ErrorDetails: text("") } }));
  },

  async test_aws_trace_header_propagation({ check, queue, sqs }) {
    const q = await queue();
    const addHeader = (next) => (args) => {
      args.request.headers["x-amzn-trace-id"] =
        "Root=1-3152b799-8954dae64eda91bc9a23a7e8;Parent=7fa8c0f79203be72;Sampled=1";
      return next(args);
    };
    sqs.middlewareStack.add(addHeader, { step: "build", name: "trace" });
    await q.send("test", {
      MessageAttributes: { timestamp: { DataType: "Number", StringValue: "1493147359900" } },
    });
    sqs.middlewareStack.remove("trace");
    const request = q.receive({
      AttributeNames: ["SentTimestamp", "AWSTraceHeader"],
      MessageAttributeNames: ["All"],
      MaxNumberOfMessages: 1,
      VisibilityTimeout: 2,
      WaitTimeSeconds: 2,
    });
    await check("xray-msg", request, first);
  },
};
