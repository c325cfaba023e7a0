import type { IncomingMessage } from "node:http";
import type { Express, Request, Response } from "express";
import type { Address, Resource } from "./address";
import { type Operation, OPERATIONS, PATHS, selectorOf } from "./operations/table";
import type { AzureRequest } from "./request";

/** A request whose account is known. */
export interface AddressedRequest {
  request: AzureRequest;
  address: Address;
}

export interface RouteHandlers {
  /** Undefined if it has refused the request. */
  findAccount(incoming: Request, response: Response): AddressedRequest | undefined;
  /** Without an operation, it is a preflight or a request that no route takes. */
  serve(addressed: AddressedRequest, response: Response, operation?: Operation): Promise<void>;
}

/** One Express route for each resource, with a handler for each operation. Their paths start after the account. */
export function addRoutes(app: Express, handlers: RouteHandlers): void {
  const addressedOf = (response: Response): AddressedRequest => response.locals.addressed as AddressedRequest;
  app.use((incoming, response, next) => {
    const addressed = handlers.findAccount(incoming, response);
    if (!addressed) return;
    response.locals.addressed = addressed;
    incoming.url = addressed.request.path.slice(addressed.address.basePathLength) || "/";
    next();
  });
  for (const [resource, path] of Object.entries(PATHS) as [Resource, string][]) {
    const route = app.route(path);
    for (const operation of OPERATIONS.filter((one) => one.route[1] === resource)) {
      const [methods, , selector] = operation.route;
      for (const method of methods) {
        route[method.toLowerCase() as "get"]((incoming, response, next) => {
          const addressed = addressedOf(response);
          // Express would give a HEAD to a GET's handler, and so have it take a message.
          const fits = incoming.method === method && selectorOf(addressed.request, resource) === selector;
          return fits ? handlers.serve(addressed, response, operation) : next();
        });
      }
    }
  }
  app.use((_, response) => handlers.serve(addressedOf(response), response));
}

/** With the account in the host name, /health is also a queue, but every use of a queue is signed. */
export function isForAzure({ url = "", headers }: IncomingMessage): boolean {
  return headers.authorization !== undefined || url.includes("sig=") || url.includes("comp=");
}
