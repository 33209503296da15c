import { CliError } from '../errors.ts';
import { isOk, send } from '../http/transport.ts';
import { isObject, tryParseJson } from '../json.ts';

export interface Owner {
  email: string;
  password: string;
}

/** The editor's own API, which is the only way to the first user and key of a new n8n. */
async function callEditorApi(url: string, path: string, signal: AbortSignal, cookie = '', body?: object) {
  const reply = await send({
    url: new URL(`${url}/rest/${path}`),
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json', cookie },
    body: body && JSON.stringify(body),
    timeoutMs: 60_000,
    signal,
    route: { env: {} },
  });
  const json = tryParseJson(reply.body.toString());
  if (!isOk(reply) || !isObject(json)) {
    const message = `The sandbox answered /rest/${path} with HTTP ${reply.status}.`;
    throw new CliError('unreachable', message, 'Try a tested n8n version: leave --n8n-version out.');
  }
  return { data: json.data, cookie: [reply.headers['set-cookie'] ?? []].flat()[0]?.split(';')[0] };
}

/** Creates the owner, and gives an API key with every scope. */
export async function setUpOwner(url: string, owner: Owner, signal: AbortSignal): Promise<string> {
  const names = { firstName: 'Sandbox', lastName: 'Owner' };
  const { cookie } = await callEditorApi(url, 'owner/setup', signal, '', { ...owner, ...names });
  const { data: scopes } = await callEditorApi(url, 'api-keys/scopes', signal, cookie);
  const { data } = await callEditorApi(url, 'api-keys', signal, cookie, {
    label: 'n8nctl',
    expiresAt: null,
    scopes,
  });
  return (data as { rawApiKey: string }).rawApiKey;
}

/** Whether every route is in place. 1.x reports itself ready some seconds before that. */
export async function isServing(url: string, signal: AbortSignal): Promise<boolean> {
  const ask = (path: string) =>
    send({ url: new URL(url + path), method: 'GET', timeoutMs: 10_000, signal, route: { env: {} } }).catch(
      () => undefined,
    );
  if ((await ask('/api/v1/workflows'))?.status !== 401) return false;
  const settings = await ask('/rest/settings');
  return (
    isObject(tryParseJson(settings?.body.toString() ?? '')) &&
    (await ask('/healthz/readiness'))?.status === 200
  );
}
