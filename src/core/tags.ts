import { CliError } from './errors.ts';
import { apiPath } from './http/query.ts';
import type { N8n } from './n8n/client.ts';
import { label, type Named, pickNamed } from './n8n/named.ts';
import { gather } from './streams.ts';
import type { Tag } from './workflows/types.ts';

export const tagKind = { singular: 'tag', noun: 'tags' };
const longestTagName = 24;

export const allTags = (n8n: N8n): Promise<Tag[]> => gather(n8n.list<Tag>('/tags'));

export const pickTag = (tags: readonly Tag[], reference: string, n8n: N8n): Tag =>
  pickNamed(tags, reference, tagKind, n8n.instance.alias);

/** The existing tags with these ids or names. */
export async function pickTags(n8n: N8n, references: readonly string[] = []): Promise<Tag[]> {
  const known = references.length > 0 ? await allTags(n8n) : [];
  return references.map((reference) => pickTag(known, reference, n8n));
}

/** n8n answers an empty or overlong name with "Tag already exists". */
export function checkTagName(name: string): void {
  const { length } = [...name.trim()];
  if (length >= 1 && length <= longestTagName) return;
  const message = `A tag's name has 1 to ${longestTagName} characters, and "${name}" has ${length}.`;
  throw new CliError('usage', message, 'Choose a name of that length.');
}

export function createTag(n8n: N8n, name: string): Promise<Tag> {
  checkTagName(name);
  return n8n.perform({
    effect: 'write',
    summary: `create the tag "${name}"`,
    method: 'POST',
    path: '/tags',
    body: { name },
  });
}

/** n8n trims the name that it is given. */
export const findTag = (tags: readonly Tag[], reference: string) =>
  tags.find(({ id }) => id === reference) ??
  tags.find(({ name }) => name.normalize() === reference.trim().normalize());

async function createUnlessRaced(n8n: N8n, name: string): Promise<Tag> {
  try {
    return await createTag(n8n, name);
  } catch (error) {
    const made = error instanceof CliError && error.status === 409 && findTag(await allTags(n8n), name);
    if (made) return made;
    throw error;
  }
}

/** The tags with these ids or names, without repeats. A name that no tag has is created. */
export async function ensureTags(
  n8n: N8n,
  references: readonly string[],
  known?: readonly Tag[],
): Promise<Tag[]> {
  if (references.length === 0) return [];
  const existing = [...(known ?? (await allTags(n8n)))];
  references.filter((reference) => !findTag(existing, reference)).forEach(checkTagName);

  const chosen = new Set<Tag>();
  for (const reference of references) {
    const tag = findTag(existing, reference) ?? (await createUnlessRaced(n8n, reference));
    if (!existing.includes(tag)) existing.push(tag);
    chosen.add(tag);
  }
  return [...chosen];
}

/** Replaces a workflow's whole set of tags. */
export function setWorkflowTags(n8n: N8n, workflow: Named, tags: readonly Tag[]): Promise<Tag[]> {
  return n8n.perform({
    effect: 'write',
    summary: `set the tags of ${label(workflow)}`,
    method: 'PUT',
    path: apiPath`/workflows/${workflow.id}/tags`,
    body: tags.map(({ id }) => ({ id })),
  });
}
