import { defineHandler } from '../../core/command.ts';
import { deleteExecution, retryExecution, stopExecution } from '../../core/executions/control.ts';
import { getExecution } from '../../core/executions/fetch.ts';
import { withProgress } from '../../core/surroundings.ts';
import { conclude, type WaitInput } from './inspect.ts';
import * as shown from './report-view.ts';

export const stop = defineHandler({
  async run({ id }: { id: string }, ctx) {
    const n8n = await ctx.n8n();
    return stopExecution(n8n, await getExecution(n8n, id));
  },
  view: ({ id, status }) => `Execution ${id} is ${status}.`,
});

export const retry = defineHandler({
  async run(input: WaitInput & { latest: boolean | undefined }, ctx) {
    const n8n = await ctx.n8n();
    const original = await getExecution(n8n, input.id);
    const options = { latest: input.latest, timeoutMs: input.waitTimeout, intervalMs: input.interval };
    const retried = await withProgress(ctx.ui, `Retrying execution ${input.id}`, () =>
      retryExecution(n8n, original, options),
    );
    return conclude(n8n, retried, input, ctx);
  },
  ...shown,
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
