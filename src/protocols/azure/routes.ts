import type { IncomingMessage } from "node:http";
import type { Express, Request, Response } from "express";
import type { Address } from "./address";
import { type Operation, OPERATIONS, PATHS, selectorOf } from "./operations/table";
import type { AzureRequest } from "./request";

/** A request whose account is known. */
export interface Visit {
  request: AzureRequest;
  address: Address;
}

export interface Handlers {
  /** Undefined if it has refused the request. */
  arrive(incoming: Request, response: Response): Visit | undefined;
  /** Without an operation, it is a preflight or a request that no route takes. */
  serve(visit: Visit, response: Response, operation?: Operation): Promise<void>;
}

/** One Express route for each method of each operation. Their paths start after the account. */
export function addRoutes(app: Express, handlers: Handlers): void {
  const visitOf = (response: Response): Visit => response.locals.visit as Visit;
  app.use((incoming, response, next) => {
    const visit = handlers.arrive(incoming, response);
    if (!visit) return;
    response.locals.visit = visit;
    incoming.url = visit.request.path.slice(visit.address.basePathLength) || "/";
    next();
  });
  for (const operation of OPERATIONS) {
    const [methods, resource, selector] = operation.route;
    for (const method of methods) {
      app[method.toLowerCase() as "get"](PATHS[resource], (incoming, response, next) => {
        const visit = visitOf(response);
        // Express would give a HEAD to a GET's route, and so have it take a message.
        const fits = incoming.method === method && selectorOf(visit.request, resource) === selector;
        return fits ? handlers.serve(visit, response, operation) : next();
      });
    }
  }
  app.use((_, response) => handlers.serve(visitOf(response), response));
}

/** With the account in the host name, /health is also a queue, but every use of a queue is signed. */
export function isForAzure({ url = "", headers }: IncomingMessage): boolean {
  return headers.authorization !== undefined || url.includes("sig=") || url.includes("comp=");
}
