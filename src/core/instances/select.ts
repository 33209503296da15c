import { readFileSync } from 'node:fs';
import type { Context } from '../context.ts';
import { CliError, fileError } from '../errors.ts';
import { rememberSecret } from '../secrets.ts';
import { cleanKey, type Instance, normaliseUrl, type StoredInstance } from './instance.ts';
import { findInstance, readRegistry } from './registry.ts';

type Surroundings = Pick<Context, 'env' | 'folders' | 'ui' | 'signal'>;

export const chosenAlias = (given: string | undefined, env: Context['env']) =>
  given ?? (env.N8NCTL_INSTANCE || undefined);

/** In order: the alias given, N8NCTL_INSTANCE, N8N_URL with N8N_API_KEY, the default instance. */
export async function selectInstance(alias: string | undefined, ctx: Surroundings): Promise<Instance> {
  const named = chosenAlias(alias, ctx.env);
  if (named === undefined && ctx.env.N8N_URL) return fromEnvironment(ctx.env.N8N_URL, ctx);

  const registry = await readRegistry(ctx);
  const chosen = named ?? registry.default ?? registry.instances[0]?.alias;
  if (chosen === undefined) throw noInstance();
  return openInstance(findInstance(registry, chosen), ctx);
}

export const noInstance = () =>
  new CliError(
    'usage',
    'No n8n instance is set up.',
    'Run `n8nctl instances add ALIAS --url URL`, or set N8N_URL and N8N_API_KEY, or try `n8nctl sandbox up`.',
    { code: 'no_instance' },
  );

async function fromEnvironment(text: string, ctx: Surroundings): Promise<Instance> {
  if (!ctx.env.N8N_API_KEY) {
    const hint = 'Set N8N_API_KEY too, or choose a registered instance with -i.';
    throw new CliError('usage', 'N8N_URL is set but N8N_API_KEY is not.', hint);
  }
  const url = normaliseUrl(text, 'N8N_URL');
  const instance = await openInstance({ alias: new URL(url).host, url, key: { env: 'N8N_API_KEY' } }, ctx);
  return { ...instance, registered: false };
}

/** Fetches the key and the CA file of a stored instance. */
async function openInstance(stored: StoredInstance, ctx: Surroundings): Promise<Instance> {
  const { key: _, ...settings } = stored;
  const apiKey = await fetchKey(stored, ctx);
  rememberSecret(apiKey);
  return { ...settings, apiKey, ca: stored.caFile && readCa(stored.caFile), registered: true };
}

function readCa(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw fileError(error, `read the CA file ${path}`);
  }
}

async function fetchKey({ key, alias }: StoredInstance, ctx: Surroundings): Promise<string> {
  if ('value' in key) return key.value;
  const unavailable = (cause: string, hint: string) =>
    new CliError('denied', `The key of "${alias}" ${cause}.`, hint, { code: 'no_key' });

  if ('env' in key) {
    const value = ctx.env[key.env];
    if (value) return cleanKey(value, key.env);
    throw unavailable(
      `comes from ${key.env}, which is not set`,
      `Set it, or store the key with \`n8nctl instances update ${alias} --api-key-stdin\`.`,
    );
  }

  const { exec } = await import('node:child_process');
  return new Promise<string>((resolve, reject) => {
    // Long enough to unlock a password manager.
    const child = exec(
      key.command,
      { env: ctx.env, signal: ctx.signal, timeout: 120_000 },
      (error, stdout) => {
        if (!error) resolve(stdout);
        else if (ctx.signal.aborted) reject(error);
        else {
          const cause = `comes from a command, which failed (${error.signal ?? `exit ${error.code}`})`;
          reject(unavailable(cause, 'Run the key command by itself to see why.'));
        }
      },
    );
    child.stdin?.end();
  }).then((output) => cleanKey(output, 'The key command'));
}
