import { isSecretHeader } from '../http/headers.ts';
import { isObject, type JsonObject, mapStrings } from '../json.ts';
import { maskMarker } from '../secrets.ts';
import type { Execution } from './types.ts';

const masked = `${maskMarker}header]`;
const standardName =
  /^(accept(-\w+)?|cache-control|connection|content-\w+|date|host|origin|referer|transfer-encoding|user-agent|via|sec-[\w-]+|x-forwarded-\w+|x-real-ip|x-request-id)$/i;
/** Masking a shorter value wherever it occurs would garble ordinary data. */
const shortestCopy = 8;

/** Looks secrets up by how they start, since a run with many responses holds many cookies. */
function copyMasker(secrets: Iterable<string>): (text: string) => string {
  const byStart = new Map<string, string[]>();
  for (const secret of [...secrets].sort((a, b) => b.length - a.length)) {
    const start = secret.slice(0, shortestCopy);
    if (secret.length >= shortestCopy && !byStart.get(start)?.push(secret)) byStart.set(start, [secret]);
  }
  return (text) => {
    let result = '';
    let kept = 0;
    for (let at = 0; byStart.size > 0 && at <= text.length - shortestCopy; at++) {
      const secret = byStart.get(text.slice(at, at + shortestCopy))?.find((one) => text.startsWith(one, at));
      if (!secret) continue;
      result += text.slice(kept, at) + masked;
      kept = at + secret.length;
      at = kept - 1;
    }
    return result + text.slice(kept);
  };
}

/**
 * Gives a function that masks the secret headers in any part of this execution, and their values wherever a
 * node has copied them. n8n stores a webhook's request as it came, with the caller's credentials.
 */
export function headerMasker({ mode, workflowData, data }: Execution): <T>(part: T) => T {
  // A webhook's credential can name any header, and the API does not say which. A sub-workflow may have
  // been handed the request of such a webhook.
  const mayHaveOwnHeader =
    mode === 'integrated' ||
    workflowData?.nodes.some(({ parameters }) => parameters?.authentication === 'headerAuth');
  const secrets = new Set<string>();

  function maskHeaders(headers: JsonObject, isWebhookRequest: boolean): JsonObject {
    const entries = Object.entries(headers).map(([name, value]) => {
      const mayBeOwn = mayHaveOwnHeader && isWebhookRequest && !standardName.test(name);
      if (!mayBeOwn && !isSecretHeader(name)) return [name, value];
      // Also without its scheme, such as "Bearer".
      for (const text of [value].flat().map(String)) secrets.add(text).add(text.replace(/^\w+ /, ''));
      return [name, masked];
    });
    return Object.fromEntries(entries);
  }

  const holdsHeaders = (key: string) => /headers$/i.test(key);

  // Copies nothing, since it goes through all the data of every failure that is reported.
  function learn(value: unknown): void {
    if (Array.isArray(value)) for (const child of value) learn(child);
    if (!isObject(value)) return;
    for (const key in value) {
      const child = value[key];
      if (isObject(child) && holdsHeaders(key)) maskHeaders(child, 'webhookUrl' in value);
      learn(child);
    }
  }

  function mask(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(mask);
    if (!isObject(value)) return value;
    const entries = Object.entries(value).map(([key, child]) => [
      key,
      mask(isObject(child) && holdsHeaders(key) ? maskHeaders(child, 'webhookUrl' in value) : child),
    ]);
    return Object.fromEntries(entries);
  }

  learn(data?.resultData);
  const maskCopies = copyMasker(secrets);
  return <T>(part: T) => mapStrings(mask(part) as T, maskCopies);
}
