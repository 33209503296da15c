import type { Context } from '../../core/context.ts';
import { listExecutions, workflowNamer } from '../../core/executions/list.ts';
import { durationOf, type Execution, type ExecutionStatus } from '../../core/executions/types.ts';
import { largestPage } from '../../core/n8n/client.ts';
import { inBatches, take } from '../../core/streams.ts';
import { formatAge, formatDuration, parseMoment } from '../../core/time.ts';
import type { Column } from '../../core/view.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';
import { paintStatus } from '../kit/render/status.ts';

const defaultLimit = 50;

interface Input {
  workflow: string | undefined;
  status: string[] | undefined;
  since: string | undefined;
  limit: number | undefined;
  all: boolean | undefined;
}

type Row = Execution & { workflowName: string | null };

export async function* run(input: Input, ctx: Context): AsyncGenerator<Row> {
  const since = input.since === undefined ? undefined : parseMoment(input.since, '--since');
  const n8n = await ctx.n8n();
  const workflow = input.workflow === undefined ? undefined : await findWorkflow(n8n, input.workflow);
  const isCapped = input.limit === undefined && !input.all;
  // One more than is shown tells whether there are more.
  const wanted = isCapped ? defaultLimit + 1 : input.limit;
  const statuses = input.status as ExecutionStatus[] | undefined;
  const pageSize = Math.min(Math.max(wanted ?? largestPage, 20), largestPage);
  const executions = take(
    listExecutions(n8n, { workflowId: workflow?.id, statuses, since, pageSize }),
    wanted,
  );

  const withNames = workflowNamer(n8n, workflow && [workflow]);
  for await (const batch of inBatches(executions, largestPage)) {
    const isCut = isCapped && batch.length > defaultLimit;
    yield* await withNames(isCut ? batch.slice(0, defaultLimit) : batch);
    if (isCut) ctx.ui.note(`These are the newest ${defaultLimit}. Use --limit N or --all for more.`);
  }
}

const durationText = (ms: number | null) => (ms === null ? '' : formatDuration(ms));

export const columns: Column<Row>[] = [
  { key: 'id' },
  { key: 'workflowName', header: 'WORKFLOW', text: (row) => row.workflowName ?? row.workflowId },
  { key: 'status', paint: paintStatus },
  { key: 'mode' },
  { key: 'startedAt', header: 'STARTED', text: ({ startedAt }) => formatAge(startedAt) },
  { key: 'durationMs', header: 'TIME', value: durationOf, text: (row) => durationText(durationOf(row)) },
];

export const empty = 'No executions found.';
