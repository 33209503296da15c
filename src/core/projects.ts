import { isError } from './errors.ts';
import type { N8n } from './n8n/client.ts';
import { type Named, pickNamed } from './n8n/named.ts';
import { gather } from './streams.ts';

/** The id of the project with this id or name. Listing projects needs a licence and rights; an id does not. */
export async function projectIdOf(n8n: N8n, reference: string | undefined): Promise<string | undefined> {
  if (reference === undefined) return undefined;
  try {
    const projects = await gather(n8n.list<Named>('/projects'));
    return pickNamed(projects, reference, { singular: 'project', noun: 'projects' }, n8n.instance.alias).id;
  } catch (error) {
    if (isError(error, 'denied') && /^[A-Za-z0-9]{16}$/.test(reference)) return reference;
    throw error;
  }
}
