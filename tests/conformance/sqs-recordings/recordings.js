// Reads the recordings, and puts the SDK's answers in their form, which is boto3's.
const { readdirSync, readFileSync } = require("node:fs");
const { join } = require("node:path");

/** A test's id ends in `name[client-variant]`, where the client and the variant are each optional. */
const TEST_ID =
  /^.*?::(?:\w+::)?(?<id>(?<name>\w+)(?:\[(?:(?<client>sqs_query|sqs)\b-?)?(?<variant>.*)\])?)$/;

function readRecordings(folder) {
  return readdirSync(folder)
    .filter((file) => file.endsWith(".snapshot.json"))
    .flatMap((file) => Object.entries(JSON.parse(readFileSync(join(folder, file), "utf8"))))
    .map(([key, { "recorded-content": entries }]) => {
      const { client, ...names } = TEST_ID.exec(key).groups;
      Object.values(entries).forEach(dropParserTraces);
      return { ...names, overQuery: client === "sqs_query", entries };
    });
}

/** These depend on boto3's version and on the test, and say nothing about AWS. */
function dropParserTraces(entry) {
  if (!entry.Error) return;
  if (entry.Error.Detail === null) delete entry.Error.Detail;
  if (entry.message === entry.Error.Message) delete entry.message;
}

/** Takes an output or a service error. Any other value, such as one message, is left as it is. */
function inRecordedForm(answer) {
  if (!answer?.$metadata) return answer;
  const { $metadata, ...output } = answer;
  const ResponseMetadata = { HTTPHeaders: {}, HTTPStatusCode: $metadata.httpStatusCode };
  if (!(answer instanceof Error)) return { ...output, ResponseMetadata };
  // Despite its name, boto3's QueryErrorCode is the JSON protocol's type.
  return { Error: { ...answer.Error, QueryErrorCode: answer.__type?.split("#").at(-1) }, ResponseMetadata };
}

/** A few tests recorded only the text of the exception. */
function inRecordedWords(operation, { Error: error }) {
  return (
    error && `An error occurred (${error.Code}) when calling the ${operation} operation: ${error.Message}`
  );
}

module.exports = { readRecordings, inRecordedForm, inRecordedWords };
