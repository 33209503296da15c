import { createHmac, hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isObject } from '../../json.ts';
import { isSameSecret } from '../../serving.ts';
import type { WebhookSource } from '../config/types.ts';
import { hashBytes, type Key } from '../ledger/keys.ts';

const deliveryHeaders = ['x-github-delivery', 'x-gitlab-event-uuid', 'x-delivery-id', 'idempotency-key'];

export const isSigned = (source: WebhookSource): boolean => Boolean(source.secret ?? source.secretEnv);

export function hasToken(headers: IncomingHttpHeaders, query: string, token: string): boolean {
  // Node reads a header as Latin-1, while curl sends it as it was typed, in UTF-8.
  const isInHeader = (text = '') =>
    isSameSecret(text, token) || isSameSecret(Buffer.from(text, 'latin1').toString(), token);
  const sent = headers['x-trigger-token']?.toString();
  if (sent !== undefined) return isInHeader(sent);
  // A base64 token is often pasted with its "+", which a query would read as a space.
  const inQuery = [query, query.replaceAll('+', '%2B')].map((text) => new URLSearchParams(text).get('token'));
  const bearer = /^Bearer (.+)/i.exec(headers.authorization ?? '')?.[1];
  return isInHeader(bearer) || inQuery.some((candidate) => candidate && isSameSecret(candidate, token));
}

export function hasSignature(headers: IncomingHttpHeaders, body: Buffer, secret: string): boolean {
  const wanted = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  return isSameSecret(String(headers['x-hub-signature-256']).toLowerCase(), wanted);
}

/** The sender's name for this delivery. A header comes first, since a body's `id` may only name its subject. */
function identityOf(headers: IncomingHttpHeaders, value: unknown, text: string): string | undefined {
  for (const name of deliveryHeaders) if (headers[name]) return String(headers[name]);
  if (!isObject(value)) return undefined;
  for (const id of [value.id, value.delivery, value.key]) {
    if (typeof id === 'string' && id !== '') return id;
    // Parsing has rounded a long number, and two deliveries must not become one by that.
    if (typeof id === 'number') return Number.isSafeInteger(id) ? String(id) : text;
  }
  return undefined;
}

export function keyOf(source: WebhookSource, headers: IncomingHttpHeaders, value: unknown, text: string) {
  const identity = source.dedupeWindowMs > 0 ? identityOf(headers, value, text) : undefined;
  if (identity === undefined) return undefined;
  const digest = hash('sha256', `${source.id}\n${identity}`, 'hex').slice(0, 2 * hashBytes);
  return [digest, Date.now() + source.dedupeWindowMs] satisfies Key;
}
