import type { Context } from '../../core/context.ts';
import { ifFound } from '../../core/errors.ts';
import { deleteExecution } from '../../core/executions/control.ts';
import { listExecutions } from '../../core/executions/list.ts';
import { type Execution, type ExecutionStatus, isOver } from '../../core/executions/types.ts';
import { withProgress } from '../../core/surroundings.ts';
import { count } from '../../core/text.ts';
import { parseMoment } from '../../core/time.ts';
import { inBulk, openScope } from './bulk.ts';

interface Input {
  olderThan: string;
  workflow: string | undefined;
  status: string[] | undefined;
}

interface Pruned {
  before: string;
  matched: number;
  deleted: number;
  /** Old enough, but not over. */
  spared: number;
}

export async function run(input: Input, ctx: Context): Promise<Pruned> {
  const cutoff = parseMoment(input.olderThan, '--older-than');
  const { n8n, filter, ofWorkflow } = await openScope(input, ctx);
  const statuses = input.status as ExecutionStatus[] | undefined;

  const executions: Execution[] = [];
  let spared = 0;
  await withProgress(ctx.ui, 'Counting executions:', async (progress) => {
    for await (const execution of listExecutions(n8n, { ...filter, statuses })) {
      if (!(Date.parse(execution.stoppedAt ?? execution.startedAt ?? '') < cutoff.getTime())) continue;
      if (isOver(execution)) progress.count(executions.push(execution));
      else spared++;
    }
  });

  const before = cutoff.toISOString();
  const deleted = await inBulk(n8n, ctx, {
    verb: 'delete',
    // Oldest first, so that a prune which is cut short leaves no hole in the history.
    executions: executions.reverse(),
    which: `${ofWorkflow} that ended before ${before}`,
    // n8n's own pruning may get there first.
    step: (execution) => ifFound(deleteExecution(n8n, execution).then(() => true)),
  });
  return { before, matched: executions.length, deleted: deleted.length, spared };
}

export function view({ before, matched, deleted, spared }: Pruned): string {
  const amount = `${deleted < matched ? `${deleted} of ` : ''}${count(matched, 'execution')}`;
  const done = matched === 0 ? `No matching execution ended before ${before}.` : `Deleted ${amount}.`;
  return spared > 0 ? `${done} Spared ${spared} still running or waiting.` : done;
}

/** What is deleted has no id left to use. */
export const idOf = () => null;
