import { CliError } from '../errors.ts';
import { valueAt } from '../json.ts';
import type { N8n } from './client.ts';

/** The scopes of the instance's key; undefined where the server does not tell them. */
export async function keyScopes(n8n: N8n): Promise<string[] | undefined> {
  const reply = await n8n.get('/discover').catch((error) => {
    if (error instanceof CliError && [403, 404, 405].includes(error.status ?? 0)) return undefined;
    throw error;
  });
  const scopes = valueAt(reply, 'data.scopes');
  return Array.isArray(scopes) ? scopes : undefined;
}
