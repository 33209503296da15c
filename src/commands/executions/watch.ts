import stringWidth from 'fast-string-width';
import type { Context } from '../../core/context.ts';
import { ifFound, isError } from '../../core/errors.ts';
import { isFailed } from '../../core/executions/failures.ts';
import { getSettledExecution } from '../../core/executions/fetch.ts';
import { workflowNamer } from '../../core/executions/list.ts';
import { headerMasker } from '../../core/executions/masking.ts';
import { failureOf } from '../../core/executions/report.ts';
import { durationOf, type Execution } from '../../core/executions/types.ts';
import { executionWatcher } from '../../core/executions/watch.ts';
import { take } from '../../core/streams.ts';
import { shorten } from '../../core/text.ts';
import { sleep } from '../../core/time.ts';
import type { Column } from '../../core/view.ts';
import { paintStatus } from '../kit/render/status.ts';
import { openScope } from './bulk.ts';
import { durationText, errorColumn, type Row } from './list.ts';

interface Input {
  workflow: string | undefined;
  status: string[] | undefined;
  interval: number;
  limit: number | undefined;
}

async function* follow(input: Input, ctx: Context): AsyncGenerator<Row> {
  const { n8n, workflow, filter } = await openScope(input, ctx);
  const { alias } = n8n.instance;
  const lookAgain = executionWatcher(n8n, filter.workflowId);
  const withNames = workflowNamer(n8n, workflow && [workflow]);

  async function withError(execution: Execution) {
    const full = isFailed(execution) ? await ifFound(getSettledExecution(n8n, execution.id)) : undefined;
    return { ...execution, error: full && headerMasker(full)(failureOf(full)) };
  }

  const wanted = (news: Execution[]) => news.filter(({ status }) => input.status?.includes(status) ?? true);
  // What has been noticed stays here until it is shown, so that an outage loses none of it.
  let pending = wanted(await lookAgain());
  ctx.ui.note(`Watching ${alias}. Ctrl-C ends it.`);
  for (let isAway = false; ; ) {
    try {
      for (const execution of [...pending]) {
        yield* await withNames([await withError(execution)]);
        pending.shift();
      }
      await sleep(input.interval, ctx.signal);
      pending = wanted(await lookAgain());
      if (isAway) ctx.ui.note(`${alias} is back.`);
      isAway = false;
    } catch (error) {
      if (!isError(error, 'unreachable')) throw error;
      if (!isAway) ctx.ui.warn(`${error.message} Still watching.`);
      isAway = true;
      await sleep(input.interval, ctx.signal);
    }
  }
}

export const run = (input: Input, ctx: Context) => take(follow(input, ctx), input.limit);

/** Leaves the cause the widest column of an 80-column terminal, so that no other is narrowed. */
const nameWidth = 20;

function nameCell({ workflowName, workflowId }: Row): string {
  const name = workflowName ?? workflowId;
  let cell = shorten(name, nameWidth);
  for (let length = nameWidth - 1; stringWidth(cell) > nameWidth; length--) cell = shorten(name, length);
  return cell + ' '.repeat(nameWidth - stringWidth(cell));
}

// The first row sets the widths, so each cell is as wide as later ones are likely to be.
export const columns: Column<Row>[] = [
  {
    key: 'startedAt',
    header: 'STARTED',
    text: ({ startedAt }) => (startedAt ? new Date(startedAt).toTimeString().slice(0, 8) : ' '.repeat(8)),
  },
  { key: 'id', text: ({ id }) => id.padEnd(6) },
  { key: 'workflowName', header: 'WORKFLOW', text: nameCell },
  { key: 'status', text: ({ status }) => status.padEnd(8), paint: paintStatus },
  {
    key: 'durationMs',
    header: 'TIME',
    value: durationOf,
    text: (row) => durationText(durationOf(row)).padEnd(6),
  },
  errorColumn,
];
