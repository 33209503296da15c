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

export async function describe(n8n: N8n, execution: Execution): Promise<RunReport> {
  return reportOf(execution, await getWorkflow(n8n, execution.workflowId).catch(ignoreHidden));
}

/** The report of an execution that was waited for. The command exits by its result. */
export async function conclude(
  n8n: N8n,
  execution: Execution,
  input: WaitInput,
  ctx: Context,
): Promise<RunReport> {
  const report = await describe(n8n, execution);
  if (!isOver(report)) report.reason = `It had not ended after ${formatDuration(input.waitTimeout)}.`;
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
    return conclude(n8n, last, input, ctx);
  },
  ...shown,
});
