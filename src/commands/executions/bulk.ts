import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import type { Execution } from '../../core/executions/types.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label } from '../../core/n8n/named.ts';
import { withProgress } from '../../core/surroundings.ts';
import { count } from '../../core/text.ts';
import { parseMoment } from '../../core/time.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';

export interface Scope {
  workflow: string | undefined;
  since?: string | undefined;
  status?: string[] | undefined;
}

const emptyFlag = (flag: string) =>
  new CliError('usage', `${flag} is empty.`, 'Give it a value, or leave it out.');

/** The client, and the filter that `--workflow` and `--since` stand for. */
export async function openScope(input: Scope, ctx: Context) {
  if (input.status?.length === 0) throw emptyFlag('--status');
  const since = input.since === undefined ? undefined : parseMoment(input.since, '--since');
  const n8n = await ctx.n8n();
  const workflow = input.workflow === undefined ? undefined : await findWorkflow(n8n, input.workflow);
  const ofWorkflow = workflow ? ` of ${label(workflow)}` : '';
  return { n8n, workflow, ofWorkflow, filter: { workflowId: workflow?.id, since } };
}

/** Insists on either an id or a selection. An empty value, as an unset shell variable gives, selects nothing. */
export function requireOneWay(
  verb: string,
  id: string | undefined,
  selection: Record<string, unknown>,
): void {
  const flags = Object.keys(selection);
  const given = flags.filter((flag) => selection[flag] !== undefined && selection[flag] !== false);
  const blank = given.find((flag) => String(selection[flag]).trim() === '');
  if (blank) throw emptyFlag(blank);
  if (id === undefined && given.length === 0) {
    const hint = `Give an execution id, or select several with ${flags.join(', ')}.`;
    throw new CliError('usage', `Nothing says which executions to ${verb}.`, hint);
  }
  if (id !== undefined && given.length > 0) {
    throw new CliError('usage', `An execution id and ${given[0]} contradict each other.`, 'Use one of them.');
  }
}

const underWay = { delete: 'Deleting', retry: 'Retrying', stop: 'Stopping' };

interface Bulk<T> {
  verb: keyof typeof underWay;
  executions: readonly Execution[];
  /** Continues "retry 3 executions". */
  which: string;
  /** Undefined where there turned out to be nothing to do. */
  step(execution: Execution): Promise<T | undefined>;
}

/**
 * Announces the count, then takes the executions in turn. One that n8n refuses does not hold up the
 * rest, and what was done is returned however the work ends.
 */
export async function inBulk<T>(
  n8n: N8n,
  ctx: Context,
  { verb, executions, which, step }: Bulk<T>,
): Promise<T[]> {
  if (executions.length === 0) return [];
  const summary = `${verb} ${count(executions.length, 'execution')}${which}`;
  await n8n.permit({ effect: ctx.effect, summary, details: { ids: executions.map(({ id }) => id) } });
  ctx.ui.note(`About to ${summary}.`);

  const results: T[] = [];
  await withProgress(ctx.ui, underWay[verb], async (progress) => {
    for (const [index, execution] of executions.entries()) {
      progress.count(index, executions.length);
      try {
        const result = await step(execution);
        if (result !== undefined) results.push(result);
      } catch (error) {
        if (!(error instanceof CliError)) throw error;
        ctx.exitAs(error.kind);
        ctx.ui.warn(`Execution ${execution.id}: ${error.message} ${error.hint}`);
        if (['failed', 'refused', 'not_found'].includes(error.kind) || error.code === 'server_fault')
          continue;
        ctx.ui.warn(`Gave up with ${count(executions.length - index - 1, 'execution')} still to ${verb}.`);
        return;
      }
    }
  });
  return results;
}
