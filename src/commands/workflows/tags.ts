import type { Context } from '../../core/context.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label } from '../../core/n8n/named.ts';
import { allTags, checkTagName, ensureTags, findTag, pickTag, setWorkflowTags } from '../../core/tags.ts';
import type { Column } from '../../core/view.ts';
import { changeExclusively } from '../../core/workflows/exclusive.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';
import { beginChange } from '../../core/workflows/snapshots.ts';
import type { Tag, Workflow } from '../../core/workflows/types.ts';

interface Input {
  workflow: string;
  set: string[] | undefined;
  add: string[] | undefined;
  remove: string[] | undefined;
}

async function retag(n8n: N8n, workflow: Workflow, input: Input): Promise<Tag[]> {
  const current = workflow.tags ?? [];
  const known = await allTags(n8n);
  // A tag's own name may hold a comma.
  const split = (values: string[] = []) =>
    values.flatMap((value) =>
      findTag(known, value) ? value : value.split(',').flatMap((part) => part.trim() || []),
    );
  const nameOf = (reference: string) => findTag(known, reference)?.name ?? reference;
  const removed = split(input.remove).map((reference) => pickTag(known, reference, n8n).name);
  const kept = input.set ? split(input.set) : current.map(({ id }) => id);
  const names = [...new Set([...kept, ...split(input.add)].map(nameOf))].filter(
    (name) => !removed.includes(name),
  );
  names.forEach(checkTagName);
  if (names.length === current.length && current.every(({ name }) => names.includes(name))) return current;

  const summary = `set the tags of ${label(workflow)} to ${names.join(', ') || 'none'}`;
  await beginChange(n8n, workflow, { action: 'tag', summary });
  for (const name of names.filter((wanted) => !findTag(known, wanted)))
    n8n.caller.ui.note(`Creating the tag "${name}".`);
  return setWorkflowTags(n8n, workflow, await ensureTags(n8n, names, known));
}

export async function run(input: Input, ctx: Context): Promise<Tag[]> {
  const n8n = await ctx.n8n();
  if (!input.set && !input.add && !input.remove) return (await findWorkflow(n8n, input.workflow)).tags ?? [];
  return changeExclusively(n8n, input.workflow, (workflow) => retag(n8n, workflow, input));
}

export const columns: Column<Tag>[] = [{ key: 'id' }, { key: 'name' }];
export const empty = 'The workflow has no tags.';
