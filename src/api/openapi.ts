import type { Schema as JsonSchema } from "@cfworker/json-schema";
import { count, listOf, object, refined, string } from "../util/schema/schema";
import { VERSION } from "../util/version";
import { OPERATIONS } from "./operations";
import { hasBody, type OperationName, ROUTES } from "./routes";
import { messageDescription, seed } from "../kit/seeds/schemas";
import { watchOptions } from "../kit/queues/schemas";

const failure = object({ error: object({ code: string, message: string }) });
const json = (schema: JsonSchema): object => ({ "application/json": { schema } });

const exportPage = object({ messages: listOf(messageDescription) }, { end: object({ damaged: count }) });
const exportLines = refined(listOf({ anyOf: [object({ outline: seed }), exportPage] }), {
  description:
    "With records=true, one item a line: the outline, and then pages that fill each of its empty lists of messages in turn. A queue's last page has an end.",
});

export function openApi(): object {
  const paths: Record<string, Record<string, object>> = {};
  const add = (
    id: string,
    [method, template, summary]: readonly [string, string, string],
    input: JsonSchema,
    content: object,
  ): void => {
    const path = template.replace(/:(\w+)/g, "{$1}");
    const responses = {
      200: { description: "Done", content },
      default: { description: "Refused", content: json(failure) },
    };
    (paths[path] ??= {})[method.toLowerCase()] = {
      operationId: id,
      summary,
      ...describeInput(method, path, input),
      responses,
    };
  };
  for (const [name, { input, output }] of Object.entries(OPERATIONS))
    add(name, ROUTES[name as OperationName], input, {
      ...json(output),
      ...(name === "exportSeed" && { "application/jsonl": { schema: exportLines } }),
    });
  const summary = "Server-sent events: clock, faults, queues, requests and, for the given queue, message";
  add("watch", ["GET", "/events", summary], watchOptions, {
    "text/event-stream": { schema: { type: "string" } },
  });

  return {
    openapi: "3.1.0",
    info: { title: "Queuestone control API", version: VERSION },
    servers: [
      { url: "/_api", description: "The server's own queues" },
      {
        url: "/_api/sandboxes/{sandbox}",
        description: "One sandbox",
        variables: { sandbox: { default: "ID" } },
      },
    ],
    security: [{}, { token: [] }],
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    paths,
  };
}

function describeInput(method: string, path: string, input: JsonSchema): object {
  const fields = Object.entries(input.properties ?? {});
  const isInPath = (name: string): boolean => path.includes(`{${name}}`);
  const parameters = fields
    .filter(([name]) => isInPath(name) || !hasBody(method))
    .map(([name, schema]) => ({
      name,
      in: isInPath(name) ? "path" : "query",
      required: input.required?.includes(name),
      schema,
    }));
  const inBody = fields.filter(([name]) => !isInPath(name));
  if (!hasBody(method) || inBody.length === 0) return { parameters };
  const required = input.required?.filter((name) => !isInPath(name)) ?? [];
  const content = json({ ...input, properties: Object.fromEntries(inBody), required });
  return { parameters, requestBody: { required: required.length > 0, content } };
}
