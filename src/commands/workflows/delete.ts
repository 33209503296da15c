import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { label } from '../../core/n8n/named.ts';
import { someOf } from '../../core/text.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';
import { callersOf, deleteWorkflow } from '../../core/workflows/remove.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { workflowColumns } from './views.ts';

export async function run(
  input: { workflow: string; force: boolean | undefined },
  ctx: Context,
): Promise<Workflow> {
  const n8n = await ctx.n8n();
  const workflow = await findWorkflow(n8n, input.workflow);
  const callers = input.force ? [] : await callersOf(n8n, [workflow.id]);
  if (callers.length > 0) {
    throw new CliError(
      'refused',
      `${label(workflow)} is still called by ${someOf(callers.map(label))}.`,
      'Change or delete those first, or break them knowingly with --force.',
      { code: 'in_use', details: { callers: callers.map(({ id, name }) => ({ id, name })) } },
    );
  }
  await deleteWorkflow(n8n, workflow);
  return { ...workflow, active: false };
}

export const view = (workflow: Workflow) =>
  `Deleted ${label(workflow)}. \`n8nctl workflows undo ${workflow.id}\` brings it back, without its executions.`;
export const columns = workflowColumns;
