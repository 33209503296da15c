import { join } from 'node:path';
import { isObject, type JsonObject, tryParseJson, valueAt } from '../json.ts';
import { writePrivateFile } from '../store/atomic.ts';
import { readIfPresent } from '../store/versioned.ts';
import type { N8n } from './client.ts';
import { fetchDescription, type OpenApi, resolveRef } from './openapi.ts';
import { unsupportedError } from './replies.ts';
import { serverFileName } from './turns.ts';

/** The keys that an object may hold, with the shape of each that is itself closed. Null allows anything. */
export type Shape = { [key: string]: Shape } | null;

interface Route {
  query: string[];
  body: Shape;
}

/** By `METHOD /path/{}`. */
type Routes = Record<string, Route>;

const formatVersion = 1;

interface Cached {
  version: typeof formatVersion;
  source: string;
  etag: string | undefined;
  routes: Routes;
}

const routeKey = (route: string) => route.replace(/\{[^}]*\}/g, '{}');

function shapeOf(document: OpenApi, reference: unknown, depth = 0): Shape {
  const outer = resolveRef(document, reference);
  const schema = outer.type === 'array' ? resolveRef(document, outer.items) : outer;
  if (depth > 2 || schema.additionalProperties !== false || !isObject(schema.properties)) return null;
  const writable = Object.entries(schema.properties).filter(
    ([, value]) => !resolveRef(document, value).readOnly,
  );
  return Object.fromEntries(writable.map(([key, value]) => [key, shapeOf(document, value, depth + 1)]));
}

function routesOf(document: OpenApi): Routes {
  const routes: Routes = {};
  for (const [path, item] of Object.entries(document.paths)) {
    for (const [method, operation] of Object.entries(resolveRef(document, item))) {
      if (!isObject(operation)) continue;
      const parameters = [operation.parameters ?? []]
        .flat()
        .map((parameter) => resolveRef(document, parameter));
      const content = resolveRef(document, operation.requestBody).content as JsonObject | undefined;
      routes[routeKey(`${method.toUpperCase()} ${path}`)] = {
        query: parameters.filter((parameter) => parameter.in === 'query').map(({ name }) => String(name)),
        body: shapeOf(document, valueAt(content?.['application/json'], 'schema')),
      };
    }
  }
  return routes;
}

/** What one server's API takes, by its own description. Routes are written `PUT /workflows/{id}`. */
export interface Capabilities {
  /** False where the server serves no description; then nothing is known, and `has` is false for all. */
  described: boolean;
  has(route: string): boolean;
  takesQuery(route: string, parameter: string): boolean;
  bodyShape(route: string): Shape | undefined;
}

async function loadRoutes(n8n: N8n): Promise<Routes | undefined> {
  const path = join(n8n.caller.stateFolder, 'capabilities', `${serverFileName(n8n.instance.url)}.json`);
  const stored = await (async () => tryParseJson(readIfPresent(path) ?? ''))().catch(() => undefined);
  const cached = valueAt(stored, 'version') === formatVersion ? (stored as Cached) : undefined;

  const served = await fetchDescription(n8n, cached);
  if (!served) return undefined;
  if (served.document === 'unchanged') return cached?.routes;
  const fresh: Cached = {
    version: formatVersion,
    source: served.source,
    etag: served.etag,
    routes: routesOf(served.document),
  };
  // Only a cache: a home that cannot be written costs time, not the command.
  await writePrivateFile(path, JSON.stringify(fresh)).catch(() => {});
  return fresh.routes;
}

const loaded = new WeakMap<object, Promise<Routes | undefined>>();

/** Costs one conditional request for each client. */
export async function capabilitiesOf(n8n: N8n): Promise<Capabilities> {
  const pending = loaded.get(n8n.instance) ?? loadRoutes(n8n);
  loaded.set(n8n.instance, pending);
  const routes = await pending;
  const find = (route: string) => routes?.[routeKey(route)];
  return {
    described: routes !== undefined,
    has: (route) => find(route) !== undefined,
    takesQuery: (route, parameter) => find(route)?.query.includes(parameter) ?? false,
    bodyShape: (route) => find(route)?.body,
  };
}

/** Refuses where the server describes its API and this route is not in it. */
export async function requireRoute(n8n: N8n, route: string, what: string): Promise<void> {
  const capabilities = await capabilitiesOf(n8n);
  if (capabilities.described && !capabilities.has(route)) throw unsupportedError(n8n.instance, what);
}
