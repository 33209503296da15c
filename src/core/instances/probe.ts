import { headerOf } from '../http/transport.ts';
import { isObject, tryParseJson } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { gather } from '../streams.ts';
import { keyExpiry } from './instance.ts';

export interface Probe {
  alias: string;
  url: string;
  ok: true;
  latencyMs: number;
  /** For display only: n8n makes no promise about where it is found. */
  version: string | null;
  keyExpiresAt: string | null;
}

async function displayedVersion(n8n: N8n): Promise<string | null> {
  const { url, headers } = n8n.instance;
  const request = { url: new URL(`${url}/`), method: 'GET', headers: { ...headers, accept: 'text/html' } };
  const reply = await n8n.sendWithoutKey({ ...request, timeoutMs: 2000 }).catch(() => undefined);
  if (!reply || !headerOf(reply, 'content-type')?.includes('html')) return null;
  const encoded = /name="n8n:config:sentry" content="([^"]*)"/.exec(reply.body.toString())?.[1] ?? '';
  const config = tryParseJson(Buffer.from(encoded, 'base64').toString());
  return isObject(config) && typeof config.release === 'string' ? config.release.replace('n8n@', '') : null;
}

/** Makes one real API call. A failure is thrown as the error that names its cause. */
export async function probeInstance(n8n: N8n): Promise<Probe> {
  const started = performance.now();
  await gather(n8n.list('/workflows', {}, { limit: 1 }));
  const latencyMs = Math.round(performance.now() - started);
  const { alias, url, apiKey } = n8n.instance;
  const keyExpiresAt = keyExpiry(apiKey)?.toJSON() ?? null;
  return { alias, url, ok: true, latencyMs, version: await displayedVersion(n8n), keyExpiresAt };
}
