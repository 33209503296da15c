import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { type HeaderFlags, readHeaderFlags } from '../../core/http/headers.ts';
import {
  cleanKey,
  type KeySource,
  normaliseUrl,
  type StoredInstance,
} from '../../core/instances/instance.ts';
import { rememberSecret } from '../../core/secrets.ts';
import { readUserFile } from '../../core/store/user-files.ts';

export interface SettingsInput extends HeaderFlags {
  alias: string;
  apiKeyStdin: boolean | undefined;
  apiKeyEnv: string | undefined;
  apiKeyCommand: string | undefined;
  description: string | undefined;
  caFile: string | undefined;
  webhookUrl: string | undefined;
  policy: StoredInstance['policy'] | 'none';
  default: boolean | undefined;
}

const keyFlags = '--api-key-stdin, --api-key-env NAME or --api-key-command CMD';

function storedKey(text: string, origin: string): KeySource {
  const value = cleanKey(text, origin);
  rememberSecret(value);
  return { value };
}

/** The key that the flags name, if they name one. */
export async function keyFromFlags(input: SettingsInput, ctx: Context): Promise<KeySource | undefined> {
  const { apiKeyStdin, apiKeyEnv, apiKeyCommand } = input;
  if ([apiKeyStdin, apiKeyEnv, apiKeyCommand].filter((flag) => flag !== undefined).length > 1) {
    throw new CliError('usage', 'More than one source of the key is named.', `Use one of ${keyFlags}.`);
  }
  if (apiKeyEnv !== undefined) {
    if (!/^[A-Za-z_]\w{0,127}$/.test(apiKeyEnv) || apiKeyEnv.startsWith('n8n_api_')) {
      const hint = 'Write the name with no $ before it, such as --api-key-env PROD_N8N_KEY.';
      throw new CliError('usage', '--api-key-env takes the name of a variable, not its value.', hint);
    }
    if (!ctx.env[apiKeyEnv])
      ctx.ui.warn('That variable is not set now. It must be whenever the instance is used.');
    return { env: apiKeyEnv };
  }
  if (apiKeyCommand) return { command: apiKeyCommand };
  if (!apiKeyStdin) return undefined;
  // Typing into a plain read would echo the key.
  if (ctx.ui.interactive) return askForKey(input.alias, ctx);
  return storedKey(await readUserFile(ctx, '-', 1024 * 1024), 'Standard input');
}

export async function askForKey(
  alias: string,
  ctx: Context,
  reason = 'No API key was given.',
): Promise<KeySource> {
  if (!ctx.ui.interactive)
    throw new CliError('usage', reason, `Give it with ${keyFlags}.`, { code: 'no_key' });
  return storedKey(await ctx.ui.askSecret(`API key of ${alias} (Settings > n8n API)`), 'The prompt');
}

function readHeaders(input: SettingsInput, ctx: Context): [string, string][] {
  const headers = readHeaderFlags(input, ctx.env);
  if (headers.some(([name]) => name === 'x-n8n-api-key')) {
    throw new CliError('usage', 'The API key cannot be given as a header.', `Use ${keyFlags}.`);
  }
  for (const [, value] of headers) rememberSecret(value);
  return headers;
}

async function readCaPath(path: string, ctx: Context): Promise<string> {
  if (!(await readUserFile(ctx, path)).includes('-----BEGIN CERTIFICATE-----')) {
    throw new CliError(
      'usage',
      `${path} holds no PEM certificate.`,
      'Convert it with `openssl x509 -outform pem`.',
    );
  }
  return ctx.userPath(path, 'read');
}

/** Checks the optional settings, and gives the function that lays them over an instance. */
export async function readSettings(
  input: SettingsInput,
  ctx: Context,
): Promise<(instance: StoredInstance) => void> {
  const headers = readHeaders(input, ctx);
  const texts = {
    description: input.description,
    caFile: input.caFile && (await readCaPath(input.caFile, ctx)),
    webhookUrl: input.webhookUrl && normaliseUrl(input.webhookUrl, '--webhook-url', /\/webhook$/),
  };
  return (instance) => {
    for (const key of ['description', 'caFile', 'webhookUrl'] as const) {
      if (texts[key] !== undefined) instance[key] = texts[key] || undefined;
    }
    if (input.policy) instance.policy = input.policy === 'none' ? undefined : input.policy;
    const kept = Object.entries({ ...instance.headers, ...Object.fromEntries(headers) }).filter(
      ([, value]) => value,
    );
    instance.headers = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  };
}
