import { CliError } from '../errors.ts';
import type { JsonObject } from '../json.ts';
import { rememberSecret } from '../secrets.ts';
import { didYouMean } from '../suggest.ts';

interface FieldSchema {
  /** A JSON Schema type, or one of n8n's own such as `json` and `notice`. */
  type?: string;
  enum?: unknown[];
}

export interface CredentialSchema extends JsonObject {
  properties: Record<string, FieldSchema>;
  required?: string[];
  allOf?: { if?: { properties?: JsonObject; required?: string[] } }[];
}

const addressesAndNames =
  /^(db|database|schema|region|login|account|server|role|warehouse|brokers|tenant|port)$|(host|url|endpoint|domains?|name|user|email|scopes?|(?<!app|external|keyS)id)$/i;

/** The schema does not say which fields are secret, so all free text is, but for addresses and names. */
export function isSecretField(name: string, field: FieldSchema = {}): boolean {
  const isFreeText = !field.enum && field.type !== 'number' && field.type !== 'boolean';
  return isFreeText && !addressesAndNames.test(name);
}

export function rememberSecrets(data: JsonObject, schema: CredentialSchema): void {
  for (const [name, value] of Object.entries(data)) {
    if (typeof value === 'string' && isSecretField(name, schema.properties[name])) rememberSecret(value);
  }
}

function problemWith(value: unknown, field: FieldSchema): string | undefined {
  if (field.enum && !field.enum.includes(value)) return `must be one of ${field.enum.join(', ')}`;
  const wanted = { string: 'text, in quotes', number: 'a number', boolean: 'true or false' }[
    field.type ?? ''
  ];
  return wanted && typeof value !== field.type ? `must be ${wanted}` : undefined;
}

/** n8n's own refusal does not name the field. No value is repeated here. */
export function checkCredentialData(
  data: JsonObject,
  schema: CredentialSchema,
  type: string,
  isWhole: boolean,
) {
  const refuse = (message: string, advice = '') =>
    new CliError('usage', message, `${advice}See \`n8nctl credentials schema ${type}\`.`, {
      code: 'invalid_credential',
    });
  for (const [name, value] of Object.entries(data)) {
    if (!Object.hasOwn(schema.properties, name)) {
      throw refuse(
        `The type ${type} has no field "${name}".`,
        didYouMean(name, Object.keys(schema.properties)),
      );
    }
    const problem = problemWith(value, schema.properties[name] as FieldSchema);
    if (problem) throw refuse(`The field "${name}" of ${type} ${problem}.`);
  }
  const missing = isWhole ? (schema.required ?? []).filter((name) => !Object.hasOwn(data, name)) : [];
  if (missing.length > 0) throw refuse(`The type ${type} also needs: ${missing.join(', ')}.`);
}

/** Older n8n takes a switch that is left out, such as `sshTunnel`, as on, and then demands its fields. */
export function explainSwitches(error: unknown, data: JsonObject, schema: CredentialSchema): never {
  const switches = (schema.allOf ?? [])
    .flatMap(({ if: condition }) => (condition?.required ? [] : Object.keys(condition?.properties ?? {})))
    .filter((name) => !Object.hasOwn(data, name));
  if (!(error instanceof CliError && error.status === 400) || switches.length === 0) throw error;
  const missing = new Set(
    Array.from(error.message.matchAll(/requires property "(\w+)"/g), ([, name]) => name),
  );
  throw error.retold(
    missing.size > 0 ? `n8n refused the data, and asks for: ${[...missing].join(', ')}.` : error.message,
    `First set the fields that decide which others apply: ${[...new Set(switches)].join(', ')}.`,
  );
}
