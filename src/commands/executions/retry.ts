import type { Context } from '../../core/context.ts';
import { failedWith, isFailed } from '../../core/executions/failures.ts';
import { getExecution } from '../../core/executions/fetch.ts';
import { listExecutions } from '../../core/executions/list.ts';
import { type RunReport, reportOf } from '../../core/executions/report.ts';
import {
  type AttemptReader,
  attemptReader,
  retryExecution,
  stillFailed,
} from '../../core/executions/retry.ts';
import type { Execution } from '../../core/executions/types.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { gather } from '../../core/streams.ts';
import { withProgress } from '../../core/surroundings.ts';
import { count } from '../../core/text.ts';
import type { Column, Screen } from '../../core/view.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { paintStatus } from '../kit/render/status.ts';
import { table } from '../kit/render/table.ts';
import { inBulk, openScope, requireOneWay } from './bulk.ts';
import { conclude, type WaitInput, workflowOf } from './inspect.ts';
import { errorColumn } from './list.ts';
import * as shown from './report-view.ts';

interface Input extends Omit<WaitInput, 'id'> {
  id: string | undefined;
  latest: boolean | undefined;
  workflow: string | undefined;
  status: string[] | undefined;
  since: string | undefined;
  error: string | undefined;
  all: boolean | undefined;
  limit: number | undefined;
}

type Retried = RunReport & { retryOf: string };

/** Gives a function that retries an execution and reports on it. It reads each workflow once. */
function retrier(n8n: N8n, input: Input, ctx: Context, readAttempts?: AttemptReader) {
  const { latest, waitTimeout: timeoutMs, interval: intervalMs } = input;
  const workflows = new Map<string, Workflow | undefined>();
  return async (original: Execution): Promise<RunReport> => {
    const retry = await retryExecution(n8n, original, { latest, timeoutMs, intervalMs, readAttempts });
    const workflow = workflows.get(retry.workflowId) ?? (await workflowOf(n8n, retry));
    workflows.set(retry.workflowId, workflow);
    return conclude(reportOf(retry, workflow), timeoutMs, ctx);
  };
}

async function retryMany(input: Input, ctx: Context): Promise<Retried[]> {
  const { n8n, filter, ofWorkflow } = await openScope(input, ctx);
  const listed = await withProgress(ctx.ui, 'Looking for failures', () =>
    gather(listExecutions(n8n, filter)),
  );
  let failed = stillFailed(n8n, listed).filter(({ status }) => input.status?.includes(status) ?? true);
  if (input.error !== undefined) {
    const matching = await gather(failedWith(n8n, listed.filter(isFailed), input.error, filter.workflowId));
    const ids = new Set(matching.map(({ id }) => id));
    failed = failed.filter(({ id }) => ids.has(id));
  }
  // Retrying its caller runs a sub-workflow again, so retrying both would do its work twice.
  const executions = failed.filter(({ mode }) => mode !== 'integrated' || filter.workflowId);
  if (executions.length < failed.length) {
    const left = count(failed.length - executions.length, 'sub-workflow run');
    ctx.ui.note(
      `Left out: ${left}. A caller runs its sub-workflows again; to retry one alone, name it with --workflow.`,
    );
  }
  // Someone else may retry one of them while this works through the others.
  const readAttempts = attemptReader(n8n, Number(listed[0]?.id ?? 0) + 1, filter.workflowId);
  const retry = retrier(n8n, input, ctx, readAttempts);
  return inBulk(n8n, ctx, {
    verb: 'retry',
    executions: executions.slice(0, input.limit),
    which: ofWorkflow,
    step: async (original) => ({
      retryOf: original.id,
      ...(await retry(original)),
    }),
  });
}

export async function run(input: Input, ctx: Context): Promise<RunReport | Retried[]> {
  const { id, workflow, status, since, error, all } = input;
  requireOneWay('retry', id, {
    '--workflow': workflow,
    '--status': status,
    '--since': since,
    '--error': error,
    '--all': all,
  });
  if (id === undefined) return retryMany(input, ctx);
  const n8n = await ctx.n8n();
  const original = await getExecution(n8n, id);
  return withProgress(ctx.ui, `Retrying execution ${id}`, () => retrier(n8n, input, ctx)(original));
}

const bulkColumns: Column<Retried>[] = [
  { key: 'retryOf', header: 'FAILED' },
  { key: 'executionId', header: 'RETRY' },
  { key: 'workflowName', header: 'WORKFLOW' },
  { key: 'status', paint: paintStatus },
  errorColumn,
];

export function view(result: RunReport | Retried[], screen: Screen): string {
  if (!Array.isArray(result)) return shown.view(result, screen);
  return result.length > 0 ? table(result, bulkColumns, screen) : 'No execution was retried.';
}

export const { columns, idOf } = shown;
