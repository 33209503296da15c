import { type BodyInput, splitPair, typedValue } from '../../core/body.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { isObject, type JsonObject, setOwn } from '../../core/json.ts';
import {
  type CredentialSchema,
  isSecretField,
  rememberSecrets,
} from '../../core/resources/credential-data.ts';
import { readUserFile } from '../../core/store/user-files.ts';
import { type Maybe, readObject, refuseOtherKeys } from './handlers.ts';

export interface CredentialInput extends BodyInput {
  name: Maybe;
  type?: Maybe;
  secretEnv: Maybe<string[]>;
  secretStdin: Maybe;
}

const dataPrefix = 'data.';
const writableKeys = ['name', 'type', 'data', 'projectId', 'isGlobal', 'isResolvable'];
const readOnlyKeys = ['shared', 'isManaged', 'resolvableAllowFallback', 'resolverId'];

/** The body without the `--set data.*` fields, which cannot be typed before the schema is known. */
export async function readCredentialBody(input: CredentialInput, ctx: Context): Promise<JsonObject> {
  if (input.file === '-' && input.secretStdin !== undefined) {
    throw new CliError('usage', '--file - and --secret-stdin both read stdin.', 'Use one of them.');
  }
  const set = input.set?.filter((pair) => !pair.startsWith(dataPrefix));
  const body = await readObject({ ...input, set }, ctx, { name: input.name, type: input.type }).catch(
    (error) => {
      // The YAML parser quotes what it stumbled on.
      throw error instanceof CliError
        ? error.retold(error.message.replace(/(valid YAML[^:]*): .*/s, '$1.'))
        : error;
    },
  );
  try {
    refuseOtherKeys(body, writableKeys, [...readOnlyKeys, 'isPartialData']);
  } catch (error) {
    const { message, hint } = error as CliError;
    throw new CliError('usage', message, `${hint} The fields of the type go inside "data".`);
  }
  if (body.data !== undefined && !isObject(body.data)) {
    throw new CliError('usage', '"data" is not an object.', 'Give it the fields of the type as keys.');
  }
  return Object.fromEntries(
    Object.entries(body).filter(([key]) => key === 'id' || writableKeys.includes(key)),
  );
}

export const givesData = (input: CredentialInput, body: JsonObject): boolean =>
  body.data !== undefined ||
  input.secretStdin !== undefined ||
  Boolean(input.secretEnv?.length || input.set?.some((pair) => pair.startsWith(dataPrefix)));

function holdsSecret([name, value]: readonly [string, unknown], schema: CredentialSchema): boolean {
  const isHarmless = value === '' || (typeof value === 'string' && /^=\{\{[^}]*\$secrets\b/.test(value));
  return (
    !isHarmless && Object.hasOwn(schema.properties, name) && isSecretField(name, schema.properties[name])
  );
}

/** A person may accept the risk. A tool call would leave the secret in a model's transcript. */
function objectToInlineSecret(name: string, ctx: Context): void {
  if (ctx.confined) {
    throw new CliError(
      'usage',
      `The field "${name}" may be a secret, and the arguments of a tool call are kept in transcripts.`,
      'Ask the user to put the body in a file, and give that as --file.',
      { code: 'secret_in_argument' },
    );
  }
  ctx.ui.warn(
    `The field "${name}" may be a secret, and arguments show in shell history and process lists. ` +
      `Prefer --secret-env ${name}=VARIABLE, --secret-stdin ${name} or --file.`,
  );
}

async function secretsOf(input: CredentialInput, ctx: Context): Promise<[string, string][]> {
  const secrets = (input.secretEnv ?? []).map((pair): [string, string] => {
    const [name, variable] = splitPair(pair, '--secret-env');
    const value = ctx.env[variable];
    if (value) return [name, value];
    // The variable is not named: it may be the secret itself, given by mistake.
    const message = `The variable that --secret-env names for "${name}" is not set, or empty.`;
    throw new CliError('usage', message, 'Export it, and give its name without a $.');
  });
  const name = input.secretStdin;
  if (name === undefined) return secrets;
  const value = ctx.stdin?.().isTTY
    ? await ctx.ui.askSecret(`Value of ${name}`)
    : (await readUserFile(ctx, '-')).replace(/\r?\n$/, '');
  if (value === '') throw new CliError('usage', `Standard input gave no value for "${name}".`, 'Pipe it in.');
  return [...secrets, [name, value]];
}

/** The data from every source. From here on its secrets are masked in all output. */
export async function readCredentialData(
  input: CredentialInput,
  body: JsonObject,
  schema: CredentialSchema,
  ctx: Context,
): Promise<JsonObject> {
  const data = { ...(body.data as JsonObject | undefined) };
  const settings = (input.set ?? [])
    .filter((pair) => pair.startsWith(dataPrefix))
    .map((pair) => splitPair(pair.slice(dataPrefix.length), '--set'));
  const isFromFile = input.file !== undefined && !input.set?.some((pair) => /^data\s*=/.test(pair));
  const inline = [...(isFromFile ? [] : Object.entries(data)), ...settings];
  const [secretName] = inline.find((field) => holdsSecret(field, schema)) ?? [];
  if (secretName !== undefined) objectToInlineSecret(secretName, ctx);

  for (const [name, text] of [...settings, ...(await secretsOf(input, ctx))]) {
    const type = schema.properties[name]?.type;
    setOwn(data, name, type === 'number' || type === 'boolean' ? typedValue(text) : text);
  }
  rememberSecrets(data, schema);
  return data;
}
