import { CliError } from '../errors.ts';
import { isObject, tryParseJson } from '../json.ts';

/** Where a key comes from: stored as it is, or fetched for each use. */
export type KeySource = { value: string } | { env: string } | { command: string };

/** An entry of the registry. */
export interface StoredInstance {
  alias: string;
  url: string;
  key: KeySource;
  description?: string | undefined;
  /** For access gateways. The values are secrets. */
  headers?: Record<string, string> | undefined;
  caFile?: string | undefined;
  /** Where webhooks are served, if not at `url`. */
  webhookUrl?: string | undefined;
  policy?: 'read-only' | 'no-destructive' | undefined;
  /** Managed by `n8nctl sandbox`, and never reached through a proxy. */
  sandbox?: true | undefined;
}

/** An instance that is ready to be called. */
export interface Instance extends Omit<StoredInstance, 'key'> {
  apiKey: string;
  /** The text of `caFile`. */
  ca?: string | undefined;
  /** False for the one that N8N_URL names. */
  registered: boolean;
}

export function checkAlias(alias: string): void {
  if (!/^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/.test(alias)) {
    throw new CliError(
      'usage',
      'That is not a valid alias.',
      'Start with a letter or digit, go on with letters, digits, ".", "_" or "-", and use 64 characters at most.',
    );
  }
}

/** What follows the base in a URL that was copied from the API's docs or from the editor's address bar. */
const pageEnding = /\/(api\/v1(\/docs)?|home\/workflows|settings\/api|workflow\/[A-Za-z0-9]{16})$/;

/** The base URL, without a trailing slash or the given ending. */
export function normaliseUrl(text: string, label: string, ending = pageEnding): string {
  const example = 'Write it like https://n8n.example.com or http://localhost:5678.';
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new CliError('usage', `${label} must be a URL that starts with http:// or https://.`, example);
  }
  if (url.username || url.password) {
    const hint = "Pass the gateway's credentials with --header-env Authorization=VARIABLE.";
    throw new CliError('usage', `${label} must not hold a user name or password.`, hint);
  }
  if (url.search || url.hash) throw new CliError('usage', `${label} must not have a query or a #.`, example);
  return url.origin + url.pathname.replace(/\/+$/, '').replace(ending, '');
}

/** The key without the line end that pipes and files add. */
export function cleanKey(text: string, origin: string): string {
  const key = text.trim();
  if (/^[\x21-\x7e]{1,8192}$/.test(key)) return key;
  throw new CliError(
    'usage',
    key === '' ? `${origin} gave no API key.` : `${origin} gave text that cannot be an API key.`,
    'Create a key in n8n under Settings > n8n API. It is one word with no spaces.',
  );
}

/** When the key expires. n8n's keys are JWTs, so this needs no request. */
export function keyExpiry(key: string): Date | undefined {
  const claims = tryParseJson(Buffer.from(key.split('.')[1] ?? '', 'base64url').toString());
  return isObject(claims) && typeof claims.exp === 'number' ? new Date(claims.exp * 1000) : undefined;
}
