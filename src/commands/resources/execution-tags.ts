import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { perform, read, route } from '../../core/resources/resource.ts';
import type { Tag } from '../../core/workflows/types.ts';
import type { Maybe } from './handlers.ts';

const feature = 'execution tags';

export async function run({ execution, set }: { execution: string; set: Maybe<string[]> }, ctx: Context) {
  const n8n = await ctx.n8n();
  const current = await read<Tag[]>(n8n, feature, route`GET /executions/${execution}/tags`);
  if (set === undefined) return current;

  const ids = new Set(
    set.map((reference) => current.find(({ name }) => name === reference)?.id ?? reference),
  );
  return perform<Tag[]>(n8n, feature, {
    ...route`PUT /executions/${execution}/tags`,
    effect: 'write',
    summary: `set the tags of the execution ${execution}`,
    body: [...ids].map((id) => ({ id })),
  }).catch((error) => {
    if (!(error instanceof CliError && error.kind === 'not_found')) throw error;
    throw error.retold(
      `Not all of these are annotation tags on ${n8n.instance.alias}: ${set.join(', ')}.`,
      "They are not the tags of workflows. Add one to an execution in n8n's editor, and read its id there with this command.",
    );
  });
}

export const columns = [{ key: 'id' }, { key: 'name' }];
export const empty = 'It has no tags.';
