// A dry run sends no write, so n8n never gets to refuse it. These checks read what would make it refuse.

import { CliError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import { gather } from '../streams.ts';
import { type Identified, listResource, type Resource } from './resource.ts';

export const nameTaken = (singular: string, name: string) =>
  new CliError(
    'refused',
    `A ${singular} named "${name}" already exists.`,
    'Use that one, or choose another name.',
    {
      code: 'conflict',
    },
  );

/** In a dry run, makes a read that needs the same licence as the write. A key may lack the scope for it. */
export async function rehearse<T>(n8n: N8n, read: () => Promise<T>): Promise<T | undefined> {
  if (!n8n.caller.dryRun) return undefined;
  return read().catch((error) => {
    if (!(error instanceof CliError) || !['forbidden', 'not_found'].includes(error.code)) throw error;
    return undefined;
  });
}

/** In a dry run, what is stored; otherwise nothing. */
export const rehearseList = async <T extends Identified>(n8n: N8n, resource: Resource<T>): Promise<T[]> =>
  (await rehearse(n8n, () => gather(listResource(n8n, resource)))) ?? [];

/** In a dry run, refuses a name that is taken by an item for which `isRival` holds. */
export async function rehearseName<T extends Identified>(
  n8n: N8n,
  resource: Resource<T>,
  name: string,
  isRival: (item: T) => boolean = () => true,
): Promise<void> {
  // n8n trims a name before it stores it.
  const clashes = (item: T) => resource.nameOf(item) === name.trim() && isRival(item);
  if ((await rehearseList(n8n, resource)).some(clashes)) throw nameTaken(resource.singular, name);
}
