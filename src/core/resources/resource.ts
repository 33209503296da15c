import { CliError } from '../errors.ts';
import { apiPath, encode, type Query } from '../http/query.ts';
import { valueAt } from '../json.ts';
import { capabilitiesOf, requireRoute } from '../n8n/capabilities.ts';
import type { N8n, Operation } from '../n8n/client.ts';
import { type Kind, label, type Named, pickNamed } from '../n8n/named.ts';
import { fetchDescription, resolveRef } from '../n8n/openapi.ts';
import { unsupportedError } from '../n8n/replies.ts';
import { gather } from '../streams.ts';

export interface Route {
  method: string;
  path: string;
  /** As the server's description names it: `GET /tags/{}`. */
  template: string;
}

/** A tag for routes: route`PUT /tags/${id}`. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): Route {
  const [method = '', path = ''] = apiPath(parts, ...values).split(' ');
  return { method, path, template: parts.join('{}') };
}

const isRefusal = (error: unknown, statuses: readonly number[]): error is CliError =>
  error instanceof CliError && statuses.includes(error.status ?? 0);

/** A route that n8n lacks gives 404, 405, or another route's 400, so these are held against its description. */
async function explained(n8n: N8n, { template }: Route, feature: string, error: unknown): Promise<unknown> {
  if (!isRefusal(error, [400, 404, 405])) return error;
  const { described, has } = await capabilitiesOf(n8n);
  const isMissing = described
    ? !has(template)
    : error.status === 405 || (error.status === 404 && !template.includes('{}'));
  return isMissing ? unsupportedError(n8n.instance, feature, error.status) : error;
}

/** A GET of a route that not every n8n has. `feature` completes "has no API for". */
export async function read<T>(n8n: N8n, feature: string, target: Route, query?: Query): Promise<T> {
  try {
    return await n8n.get<T>(target.path, query);
  } catch (error) {
    throw await explained(n8n, target, feature, error);
  }
}

export interface Listing {
  query?: Query | undefined;
  limit?: number | undefined;
}

export async function* readPages<T>(n8n: N8n, feature: string, target: Route, listing: Listing = {}) {
  try {
    yield* n8n.list<T>(target.path, listing.query, listing);
  } catch (error) {
    throw await explained(n8n, target, feature, error);
  }
}

/** An operation on a route that not every n8n has. */
export async function perform<T>(n8n: N8n, feature: string, operation: Operation & Route): Promise<T> {
  // A dry run gets no reply to learn from.
  if (n8n.caller.dryRun) await requireRoute(n8n, operation.template, feature);
  try {
    return await n8n.perform<T>(operation);
  } catch (error) {
    throw await explained(n8n, operation, feature, error);
  }
}

export const looksLikeId = (reference: string): boolean => /^([A-Za-z\d]{16}|[\da-f-]{36})$/.test(reference);

export interface Identified {
  id: string;
}

/** A collection of n8n's that is listed in pages at `/<noun>`, and whose items have an id and a name. */
export interface Resource<T extends Identified> extends Kind {
  /** Completes "has no API for", where that is not the plural. */
  feature?: string;
  /** Sent with every list request. */
  query?: Query;
  /** Whether `/<noun>/<reference>` may be this item, with all that the list says of it. */
  isKey?(reference: string): boolean;
  nameOf(item: T): string;
}

const featureOf = <T extends Identified>({ feature, singular }: Resource<T>) => feature ?? `${singular}s`;

export const namedAs = <T extends Identified>(resource: Resource<T>, item: T): Named => ({
  id: item.id,
  name: resource.nameOf(item),
});

export function listResource<T extends Identified>(n8n: N8n, resource: Resource<T>, listing: Listing = {}) {
  const target = { method: 'GET', path: `/${resource.noun}`, template: `GET /${resource.noun}` };
  const query = { ...resource.query, ...listing.query };
  return readPages<T>(n8n, featureOf(resource), target, { ...listing, query });
}

export function pickResource<T extends Identified>(
  n8n: N8n,
  resource: Resource<T>,
  items: readonly T[],
  reference: string,
): T {
  const named = items.map((item) => ({ ...namedAs(resource, item), item }));
  return pickNamed(named, reference, resource, n8n.instance.alias).item;
}

/** The one with this id or exact name. */
export async function findResource<T extends Identified>(n8n: N8n, resource: Resource<T>, reference: string) {
  if (resource.isKey?.(reference)) {
    // It may also be a name that looks like an id, or the key may lack the scope. The list then decides.
    const found = await n8n
      .get<T>(`/${resource.noun}/${encode(reference)}`, resource.query)
      .catch((error) => (isRefusal(error, [400, 403, 404, 405]) ? undefined : Promise.reject(error)));
    if (found) return found;
  }
  return pickResource(n8n, resource, await gather(listResource(n8n, resource)), reference);
}

/** Whether a list failed because the server, its licence or the key does not offer it. */
export const isUnlistable = (error: unknown): error is CliError =>
  error instanceof CliError && (error.status === 403 || error.code === 'unsupported');

export const unlessUnlistable = <T>(list: Promise<T>): Promise<T | undefined> =>
  list.catch((error) => (isUnlistable(error) ? undefined : Promise.reject(error)));

/**
 * Like `findResource`, for a step that needs only the id. Where there is no list, a reference in the form of
 * n8n's ids is taken as one.
 */
export async function identify<T extends Identified>(
  n8n: N8n,
  resource: Resource<T>,
  reference: string,
): Promise<Named & Partial<T>> {
  try {
    const item = await findResource(n8n, resource, reference);
    return { ...item, ...namedAs(resource, item) };
  } catch (error) {
    if (!isUnlistable(error)) throw error;
    if (looksLikeId(reference) || /^\d+$/.test(reference)) {
      return { id: reference, name: reference } as Named & Partial<T>;
    }
    throw error.retold(error.message, `${error.hint} An id needs no list, and works in place of a name.`);
  }
}

/** `consequence` continues the summary: `, with all its rows`. */
export async function deleteResource(n8n: N8n, kind: Kind, item: Named, consequence = ''): Promise<void> {
  await n8n.perform({
    effect: 'destructive',
    summary: `delete the ${kind.singular} ${label(item)}${consequence}`,
    method: 'DELETE',
    path: `/${kind.noun}/${encode(item.id)}`,
  });
}

/** For a write that n8n acknowledges with a bare status, and whose result then cannot be found. */
export const unconfirmed = (n8n: N8n, kind: Kind, name: string) =>
  new CliError(
    'unknown',
    `${n8n.instance.alias} accepted the ${kind.singular} "${name}", but does not list it.`,
    `Look at \`n8nctl ${kind.noun} list\` before you repeat this.`,
    { code: 'outcome_unknown' },
  );

/** Whether the server's description has this key in the route's body; undefined where it serves none. */
export async function takesBodyKey(n8n: N8n, template: string, key: string): Promise<boolean | undefined> {
  const document = (await fetchDescription(n8n))?.document;
  if (typeof document !== 'object') return undefined;
  const [method = '', path = ''] = template.split(' ');
  const operation = resolveRef(document, document.paths[path])[method.toLowerCase()];
  const body = resolveRef(document, valueAt(operation, 'requestBody'));
  const schema = resolveRef(document, valueAt(body, 'content.application/json.schema'));
  const property = valueAt(schema.properties, key);
  return property !== undefined && !resolveRef(document, property).readOnly;
}

/** For bodies in which an older n8n accepts an unknown key, and ignores it. */
export async function requireBodyKey(
  n8n: N8n,
  template: string,
  key: string,
  feature: string,
): Promise<void> {
  if ((await takesBodyKey(n8n, template, key)) === false) throw unsupportedError(n8n.instance, feature);
}
