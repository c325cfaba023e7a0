import type { Schema as JsonSchema } from "@cfworker/json-schema";
import { count, listOf, object, refined, string } from "../util/schema/schema";
import { VERSION } from "../util/version";
import { NAMED_SCHEMAS } from "./named-schemas";
import { errorResponse } from "./schemas";
import { OPERATIONS } from "./operations";
import { hasBody, type OperationName, ROUTES } from "./routes";
import { messageDescription, seed } from "../kit/seeds/schemas";
import { watchOptions } from "../kit/queues/schemas";

type Route = readonly [method: string, path: string, summary: string];

const json = (schema: JsonSchema): object => ({ "application/json": { schema } });

const exportPage = object({ messages: listOf(messageDescription) }, { end: object({ damaged: count }) });
const exportLines = refined(listOf({ anyOf: [object({ outline: seed }), exportPage] }), {
  description:
    "With records=true, one item a line: the outline, and then pages that fill each of its empty lists of messages in turn. A queue's last page has an end.",
});

export function openApi(): object {
  const components = new NamedSchemas();
  for (const { name, schema, description } of NAMED_SCHEMAS) components.add(name, schema, description);
  const paths: Record<string, Record<string, object>> = {};
  const add = (id: string, [method, template, summary]: Route, input: JsonSchema, content: object): void => {
    const path = template.replace(/:(\w+)/g, "{$1}");
    const { parameters, body } = splitInput(method, path, input);
    if (body) components.add(`${id}Request`, body, `The input of ${id}. ${summary}.`);
    (paths[path] ??= {})[method.toLowerCase()] = {
      operationId: id,
      summary,
      parameters,
      requestBody: body && { required: body.required!.length > 0, content: json(body) },
      responses: {
        200: { description: "Done", content },
        default: { description: "Refused", content: json(errorResponse) },
      },
    };
  };
  for (const [name, { input, output }] of Object.entries(OPERATIONS)) {
    const route = ROUTES[name as OperationName];
    const isList = output.type === "array";
    const result = isList ? (output.items as JsonSchema) : output;
    const isAnonymous = Object.keys(result.properties ?? {}).length > 0 && !components.has(result);
    // A copy, since operations share such schemas and each is to have a name of its own.
    const own = isAnonymous ? { ...result } : result;
    if (isAnonymous) components.add(name + (isList ? "Item" : "Response"), own, `From ${name}. ${route[2]}.`);
    add(name, route, input, {
      ...json(isList ? listOf(own) : own),
      ...(name === "exportSeed" && { "application/jsonl": { schema: exportLines } }),
    });
  }
  const summary = "Server-sent events: clock, faults, queues, requests and, for the given queue, message";
  add("watch", ["GET", "/events", summary], watchOptions, { "text/event-stream": { schema: string } });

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
    components: {
      schemas: components.definitions(),
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
    paths: components.withReferences(paths),
  };
}

function splitInput(
  method: string,
  path: string,
  input: JsonSchema,
): { parameters: object[]; body?: JsonSchema } {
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
  return { parameters, body: { ...input, properties: Object.fromEntries(inBody), required } };
}

/** Knows schemas by identity, so that the rest of the code needs no references. */
class NamedSchemas {
  private readonly bySchema = new Map<unknown, { name: string; description: string }>();

  add(name: string, schema: JsonSchema, description: string): void {
    this.bySchema.set(schema, { name: name[0]!.toUpperCase() + name.slice(1), description });
  }

  has(schema: JsonSchema): boolean {
    return this.bySchema.has(schema);
  }

  definitions(): unknown {
    const entries = [...this.bySchema].map(([schema, { name, description }]) => [
      name,
      { ...(schema as object), description },
    ]);
    return this.withReferences(Object.fromEntries(entries));
  }

  withReferences(part: unknown): unknown {
    const text = JSON.stringify(part, (key, value: JsonSchema | undefined) => {
      const named = this.bySchema.get(value);
      if (named) return { $ref: `#/components/schemas/${named.name}` };
      // Our titles are the ends of error messages, and generators would name types after them.
      if (key === "title" && typeof value === "string") return undefined;
      return value?.enum ? { type: "string", ...value } : value;
    });
    return JSON.parse(text);
  }
}
