import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { causeOf, failedWith, listFailed } from '../../core/executions/failures.ts';
import { listExecutions, workflowNamer } from '../../core/executions/list.ts';
import type { Failure } from '../../core/executions/report.ts';
import { durationOf, type Execution, type ExecutionStatus } from '../../core/executions/types.ts';
import { largestPage } from '../../core/n8n/client.ts';
import { inBatches, take } from '../../core/streams.ts';
import { formatAge, formatDuration } from '../../core/time.ts';
import type { Column } from '../../core/view.ts';
import { paintStatus } from '../kit/render/status.ts';
import { openScope, type Scope } from './bulk.ts';

const defaultLimit = 50;

interface Input extends Scope {
  error: string | undefined;
  limit: number | undefined;
  all: boolean | undefined;
}

export type Row = Execution & { workflowName: string | null; error?: Failure | undefined };

async function* run(input: Input, ctx: Context): AsyncGenerator<Row> {
  const { n8n, workflow, filter } = await openScope(input, ctx);
  const isCapped = input.limit === undefined && !input.all;
  // One more than is shown tells whether there are more.
  const wanted = isCapped ? defaultLimit + 1 : input.limit;
  const statuses = input.status as ExecutionStatus[] | undefined;
  const pageSize = Math.min(Math.max(wanted ?? largestPage, 20), largestPage);

  async function* search(text: string): AsyncGenerator<Execution> {
    const failed = (await listFailed(n8n, filter)).filter(({ status }) => statuses?.includes(status) ?? true);
    yield* failedWith(n8n, failed, text, filter.workflowId);
  }
  const executions =
    input.error === undefined ? listExecutions(n8n, { ...filter, statuses, pageSize }) : search(input.error);

  const withNames = workflowNamer(n8n, workflow && [workflow]);
  for await (const batch of inBatches(take(executions, wanted), largestPage)) {
    const isCut = isCapped && batch.length > defaultLimit;
    yield* await withNames(isCut ? batch.slice(0, defaultLimit) : batch);
    if (isCut) ctx.ui.note(`These are the newest ${defaultLimit}. Use --limit N or --all for more.`);
  }
}

export const durationText = (ms: number | null): string => (ms === null ? '' : formatDuration(ms));

export const errorColumn: Column<{ error?: Failure | undefined }> = {
  key: 'cause',
  value: ({ error }) => error && [error.node, causeOf(error)].filter(Boolean).join(': '),
};

const id = { key: 'id' };
const name: Column<Row> = {
  key: 'workflowName',
  header: 'WORKFLOW',
  text: (row) => row.workflowName ?? row.workflowId,
};
const started: Column<Row> = {
  key: 'startedAt',
  header: 'STARTED',
  text: ({ startedAt }) => formatAge(startedAt),
};
const empty = 'No executions found.';

export const list = defineHandler({
  run,
  columns: [
    id,
    name,
    { key: 'status', paint: paintStatus },
    { key: 'mode' },
    started,
    { key: 'durationMs', header: 'TIME', value: durationOf, text: (row) => durationText(durationOf(row)) },
  ],
  empty,
});

export const search = defineHandler({
  run: ({ text, ...rest }: Omit<Input, 'error'> & { text: string }, ctx) =>
    run({ ...rest, error: text }, ctx),
  columns: [id, name, started, errorColumn],
  empty,
});
