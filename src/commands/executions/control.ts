import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { ifFound } from '../../core/errors.ts';
import { deleteExecution, requireStopping, stopExecution } from '../../core/executions/control.ts';
import { getExecution } from '../../core/executions/fetch.ts';
import { listOpen } from '../../core/executions/open.ts';
import { listsEveryStatus } from '../../core/executions/survey.ts';
import { type Execution, isOver } from '../../core/executions/types.ts';
import { parseMoment } from '../../core/time.ts';
import { inBulk, openScope, requireOneWay } from './bulk.ts';

interface StopInput {
  id: string | undefined;
  workflow: string | undefined;
  status: string[] | undefined;
  olderThan: string | undefined;
  all: boolean | undefined;
}

async function stopMany(input: StopInput, ctx: Context): Promise<Execution[]> {
  const cutoff = input.olderThan === undefined ? undefined : parseMoment(input.olderThan, '--older-than');
  const { n8n, filter, ofWorkflow } = await openScope(input, ctx);
  await requireStopping(n8n);
  if (!(await listsEveryStatus(n8n)))
    ctx.ui.warn('This n8n does not list waiting executions, so they go on.');

  // The queued ones go first, or each run that is stopped would let one of them start.
  const statuses = (['new', 'running', 'waiting'] as const).filter(
    (status) => input.status?.includes(status) ?? true,
  );
  const lists = statuses.map((status) => listOpen(n8n, status, { ...filter, before: cutoff?.getTime() }));
  const executions = [...new Map((await Promise.all(lists)).flat().map((one) => [one.id, one])).values()];
  return inBulk(n8n, ctx, {
    verb: 'stop',
    executions,
    which: ofWorkflow,
    step: (execution) =>
      stopExecution(n8n, execution).catch(async (error) => {
        // It may have ended by itself, or with the caller that was stopped before it.
        const current = await ifFound(getExecution(n8n, execution.id));
        if (current && !isOver(current)) throw error;
        return current?.status === 'canceled' ? current : undefined;
      }),
  });
}

export const stop = defineHandler({
  async run(input: StopInput, ctx): Promise<Execution | Execution[]> {
    const { id, workflow, status, olderThan, all } = input;
    requireOneWay('stop', id, {
      '--workflow': workflow,
      '--status': status,
      '--older-than': olderThan,
      '--all': all,
    });
    if (id === undefined) return stopMany(input, ctx);
    const n8n = await ctx.n8n();
    const [execution] = await Promise.all([getExecution(n8n, id), requireStopping(n8n)]);
    return stopExecution(n8n, execution);
  },
  view: (result) =>
    [result]
      .flat()
      .map(({ id, status }) => `Execution ${id} is ${status}.`)
      .join('\n') || 'No execution was stopped.',
});

export const remove = defineHandler({
  async run({ id }: { id: string }, ctx) {
    const n8n = await ctx.n8n();
    const execution = await getExecution(n8n, id);
    await deleteExecution(n8n, execution);
    return execution;
  },
  view: ({ id }) => `Deleted execution ${id}.`,
});
