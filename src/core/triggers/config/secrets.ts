import type { Context } from '../../context.ts';
import { registryFile } from '../../folders.ts';
import { rememberStoredKeys } from '../../instances/registry.ts';
import { redact } from '../../secrets.ts';
import { stampOf } from '../../store/stamp.ts';
import type { Env } from '../../surroundings.ts';
import { mapTokens } from '../tokens.ts';
import { type Config, type Source, sinksOf, type WebhookSource } from './types.ts';

const mask = '[masked]';
/** A value with such a name is hidden from sinks too, so GIT_AUTHOR_NAME, KEYWORDS and BYPASS must not match. */
const secretName =
  /auth(?!or(?!i[sz]))|token|keys?(?![a-z])|secret|(?<!by)pass(?![a-z])|passw|passphrase|cookie|signature/i;

/** The token or signing secret of a webhook. Undefined where its variable is unset or blank. */
export const hookSecret = (source: WebhookSource, env: Env): string | undefined =>
  (source.token ?? source.secret ?? env[source.tokenEnv ?? source.secretEnv ?? ''])?.trim() || undefined;

/** The variables that a source reads its secrets from. */
export function secretVariables(source: Source): string[] {
  const own = source.kind === 'webhook' ? (source.tokenEnv ?? source.secretEnv ?? []) : [];
  const sent = sinksOf(source).flatMap((sink) =>
    sink.kind === 'http' ? Object.values(sink.headersEnv ?? {}) : [],
  );
  return sent.concat(own);
}

function secretsOf(source: Source, env: Env): (string | undefined)[] {
  const named = sinksOf(source).flatMap((sink) => {
    if (sink.kind === 'procedure') return Object.entries(sink.env ?? {});
    if (sink.kind !== 'http') return [];
    return [...Object.entries(sink.headers ?? {}), ...new URL(sink.url).searchParams];
  });
  return [
    source.kind === 'webhook' ? hookSecret(source, env) : undefined,
    ...secretVariables(source).map((name) => env[name]),
    ...named.filter(([name]) => secretName.test(name)).map(([, value]) => value),
  ];
}

export interface Masks {
  text(text: string): string;
  /** Leaves the JSON valid. Sinks get what the ledger holds, so a secret that may be a plain word stays. */
  payload(json: string): string;
}

export function masksFor(config: Config, { env, folders }: Pick<Context, 'env' | 'folders'>): Masks {
  const secrets = [...config.sources.values()]
    .flatMap((source) => secretsOf(source, env))
    .concat(env.N8N_API_KEY)
    .map((secret = '') => secret.trim().replace(/^(Bearer|Basic|Token) +/i, ''))
    .filter((secret) => secret.length >= 4)
    .sort((a, b) => b.length - a.length);
  const escaped = (secret: string) => JSON.stringify(secret).slice(1, -1);
  const inText = [...new Set(secrets.flatMap((secret) => [secret, escaped(secret)]))];
  const inJson = [...new Set(secrets.filter((secret) => secret.length >= 8))];
  const hide = (text: string, hidden: string[]) =>
    hidden.reduce((rest, secret) => rest.replaceAll(secret, mask), text);

  function hideInLiteral(literal: string): string {
    if (!literal.startsWith('"')) return literal;
    const text = JSON.parse(literal);
    const hidden = hide(text, inJson);
    return hidden === text ? literal : JSON.stringify(hidden);
  }

  let registryStamp = '';

  return {
    text(text) {
      // A program may print the key of any instance, also of one that was added a moment ago.
      const stamp = stampOf(registryFile(folders));
      if (stamp !== registryStamp) rememberStoredKeys(folders);
      registryStamp = stamp;
      return redact(hide(text, inText));
    },
    payload: (json) =>
      // JSON has many spellings of one text: PHP writes "/" as "\/", and Python "é" as "\u00e9".
      inJson.some((secret) => json.includes(secret) || json.includes('\\'))
        ? mapTokens(json, hideInLiteral)
        : json,
  };
}
