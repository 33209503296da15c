import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { ifFound } from '../../core/errors.ts';
import { getExecution, notKept, waitForExecution } from '../../core/executions/fetch.ts';
import { ignoreHidden } from '../../core/executions/list.ts';
import { type RunReport, reportOf, verdictOf } from '../../core/executions/report.ts';
import { type Execution, isOver } from '../../core/executions/types.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { withProgress } from '../../core/surroundings.ts';
import { formatDuration } from '../../core/time.ts';
import { getWorkflow } from '../../core/workflows/lookup.ts';
import * as shown from './report-view.ts';

export interface WaitInput {
  id: string;
  waitTimeout: number;
  interval: number | undefined;
}

export const workflowOf = (n8n: N8n, { workflowId }: Execution) =>
  getWorkflow(n8n, workflowId).catch(ignoreHidden);

export const describe = async (n8n: N8n, execution: Execution): Promise<RunReport> =>
  reportOf(execution, await workflowOf(n8n, execution));

/** Completes the report of an execution that was waited for. The command exits by its result. */
export function conclude(report: RunReport, waitTimeout: number, ctx: Context): RunReport {
  if (!isOver(report)) report.reason = `It had not ended after ${formatDuration(waitTimeout)}.`;
  const verdict = verdictOf(report);
  if (verdict) ctx.exitAs(verdict);
  return report;
}

export const wait = defineHandler({
  async run(input: WaitInput, ctx) {
    const n8n = await ctx.n8n();
    const first = await getExecution(n8n, input.id, true);
    const waiting = { timeoutMs: input.waitTimeout, intervalMs: input.interval };
    const last = await withProgress(ctx.ui, `Waiting for execution ${input.id}`, () =>
      ifFound(waitForExecution(n8n, first, waiting)),
    );
    if (!last) throw notKept(input.id);
    return conclude(await describe(n8n, last), input.waitTimeout, ctx);
  },
  ...shown,
});
