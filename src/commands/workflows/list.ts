import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { take } from '../../core/streams.ts';
import { pickTags } from '../../core/tags.ts';
import { matchingWorkflows } from '../../core/workflows/lookup.ts';
import { workflowColumns } from './views.ts';

interface Input {
  active: boolean | undefined;
  inactive: boolean | undefined;
  name: string | undefined;
  tag: string[] | undefined;
  project: string | undefined;
  limit: number | undefined;
}

export async function run(input: Input, ctx: Context) {
  if (input.active && input.inactive) {
    throw new CliError('usage', '--active and --inactive contradict each other.', 'Use one of them.');
  }
  const n8n = await ctx.n8n();
  const projects = input.project === undefined ? undefined : await import('../../core/projects.ts');
  const filter = {
    active: input.inactive ? false : input.active || undefined,
    name: input.name,
    tags: await pickTags(n8n, input.tag),
    projectId: await projects?.projectIdOf(n8n, input.project),
    pageSize: input.limit,
  };
  return take(matchingWorkflows(n8n, filter), input.limit);
}

export const columns = workflowColumns;
export const empty = 'No workflows found.';
