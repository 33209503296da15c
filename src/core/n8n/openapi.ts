import { isOk } from '../http/transport.ts';
import { isObject, type JsonObject, tryParseJson } from '../json.ts';
import type { N8n } from './client.ts';
import { isStartingPage, replyError } from './replies.ts';
import { isPassingFault } from './retry.ts';

export interface OpenApi extends JsonObject {
  paths: Record<string, Record<string, JsonObject>>;
}

export interface ServedDescription {
  /** `unchanged` where the server still has the one that `known` names. */
  document: OpenApi | 'unchanged';
  source: string;
  etag: string | undefined;
}

function fromPlaygroundScript(text: string): unknown {
  const start = text.indexOf('"swaggerDoc": {');
  const end = text.indexOf('\n  }', start);
  return start < 0
    ? undefined
    : tryParseJson(text.slice(start + '"swaggerDoc":'.length, end + '\n  }'.length));
}

async function fromYaml(text: string): Promise<unknown> {
  const { parse } = await import('yaml');
  try {
    return parse(text, { logLevel: 'error', maxAliasCount: 10_000, uniqueKeys: false });
  } catch {
    return undefined;
  }
}

// Either may be missing: the playground can be switched off, and n8n fails to serve the file when it is
// installed below a folder whose name starts with a dot. The script's JSON parses far faster.
const sources = [
  { path: '/docs/swagger-ui-init.js', read: fromPlaygroundScript },
  { path: '/openapi.yml', read: fromYaml },
];

/** The description of its API that the server itself gives; undefined where it gives none. */
export async function fetchDescription(
  n8n: N8n,
  known?: { source: string; etag: string | undefined },
): Promise<ServedDescription | undefined> {
  const ordered = sources.toSorted(
    (a, b) => Number(b.path === known?.source) - Number(a.path === known?.source),
  );
  for (const { path, read } of ordered) {
    const condition = path === known?.source && known.etag ? { 'if-none-match': known.etag } : undefined;
    const reply = await n8n.getRaw({ path, headers: { accept: '*/*', ...condition } });
    if (reply.status === 304) return { document: 'unchanged', source: path, etag: known?.etag };
    // Taking a passing fault for a server without a description would change what is sent to it.
    if (isPassingFault(reply) || isStartingPage(reply))
      throw replyError(reply, { instance: n8n.instance, method: 'GET', path });
    const document = isOk(reply) ? await read(reply.body.toString()) : undefined;
    if (isObject(document) && isObject(document.paths)) {
      return { document: document as OpenApi, source: path, etag: reply.headers.etag?.toString() };
    }
  }
  return undefined;
}

/** The schema that a `$ref` names, or the schema itself. */
export function resolveRef(document: OpenApi, schema: unknown): JsonObject {
  if (!isObject(schema)) return {};
  if (typeof schema.$ref !== 'string') return schema;
  const step = (value: unknown, key: string) =>
    (value as JsonObject | undefined)?.[decodeURIComponent(key).replaceAll('~1', '/').replaceAll('~0', '~')];
  return resolveRef(document, schema.$ref.split('/').slice(1).reduce(step, document));
}
