import { CliError, isError } from '../errors.ts';
import type { JsonObject } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { label, type Named } from '../n8n/named.ts';
import { gather } from '../streams.ts';
import type { CredentialSchema } from './credential-data.ts';
import { findResource, listResource, perform, type Resource, read, route } from './resource.ts';

/** n8n never returns the secret `data`. */
export interface Credential extends Named {
  type: string;
  createdAt?: string;
  updatedAt?: string;
  /** The projects that have it; only in lists. */
  shared?: (Named & { role: string })[];
}

interface NewCredential extends JsonObject {
  name: string;
  type: string;
  data: JsonObject;
}

export const credentials: Resource<Credential> = {
  singular: 'credential',
  noun: 'credentials',
  feature: 'listing credentials',
  nameOf: ({ name }) => name,
};

/** Fails with the code `unsupported` on n8n 1.x, and `forbidden` for a key that is not an admin's. */
export const allCredentials = (n8n: N8n): Promise<Credential[]> => gather(listResource(n8n, credentials));

export const findCredential = (n8n: N8n, reference: string): Promise<Credential> =>
  findResource(n8n, credentials, reference);

export async function credentialSchema(n8n: N8n, type: string): Promise<CredentialSchema> {
  try {
    return await read(n8n, 'credential schemas', route`GET /credentials/schema/${type}`);
  } catch (error) {
    if (!isError(error, 'not_found')) throw error;
    throw new CliError(
      'not_found',
      `${n8n.instance.alias} knows no credential type "${type}".`,
      'Types are case-sensitive names such as httpHeaderAuth or postgres: the keys of "credentials" in a node.',
    );
  }
}

export function createCredential(n8n: N8n, body: NewCredential): Promise<Credential> {
  return perform(n8n, 'creating credentials', {
    ...route`POST /credentials`,
    effect: 'write',
    summary: `create the ${body.type} credential "${body.name}"`,
    body,
    secret: true,
  });
}

/** Fields of `data` that are not given keep their values, unless `replace` is set. */
export function updateCredential(n8n: N8n, credential: Named, body: JsonObject, replace = false) {
  return perform<Credential>(n8n, 'updating credentials', {
    ...route`PATCH /credentials/${credential.id}`,
    effect: replace ? 'destructive' : 'write',
    summary: `${replace ? 'replace all data of' : 'update'} the credential ${label(credential)}`,
    body: { ...body, ...(body.data !== undefined && { isPartialData: !replace }) },
    secret: true,
  });
}

/** The project that a listed credential belongs to. */
export const ownerOf = ({ shared }: Credential): Named | undefined =>
  shared?.find(({ role }) => role === 'credential:owner');
