import { Chalk } from 'chalk';
import stringWidth from 'fast-string-width';
import type { Context } from '../../core/context.ts';
import { listExecutions, workflowNamer } from '../../core/executions/list.ts';
import { type Stats, statsOf, timelineSlots } from '../../core/executions/stats.ts';
import { withProgress } from '../../core/surroundings.ts';
import { formatAge } from '../../core/time.ts';
import type { Column, Screen } from '../../core/view.ts';
import { table } from '../kit/render/table.ts';
import { openScope } from './bulk.ts';
import { durationText } from './list.ts';

type Row = Stats & { workflowName: string | null; instance?: string };

export async function run(
  input: { workflow: string | undefined; since: string },
  ctx: Context,
): Promise<Row[]> {
  const { n8n, workflow, filter } = await openScope(input, ctx);
  const stats = await withProgress(ctx.ui, 'Reading executions', () =>
    statsOf(listExecutions(n8n, filter), Number(filter.since), Date.now()),
  );
  return workflowNamer(n8n, workflow && [workflow])(stats);
}

/** Never 0% where something failed, nor 100% where something did not. */
function rateText({ failureRate: rate }: Row): string {
  if (rate === null) return '';
  if (rate > 0 && rate < 0.01) return '<1%';
  return rate < 1 && rate > 0.99 ? '>99%' : `${Math.round(rate * 100)}%`;
}

export const columns: Column<Row>[] = [
  { key: 'workflowName', header: 'WORKFLOW', text: (row) => row.workflowName ?? row.workflowId },
  { key: 'runs' },
  { key: 'failed', paint: (text, { color }) => (text === '0' ? text : color.red(text)) },
  { key: 'failureRate', header: 'RATE', text: rateText },
  { key: 'p50Ms', header: 'P50', text: ({ p50Ms }) => durationText(p50Ms) },
  { key: 'p95Ms', header: 'P95', text: ({ p95Ms }) => durationText(p95Ms) },
  { key: 'lastAt', header: 'LAST', text: ({ lastAt }) => formatAge(lastAt) },
];

const bars = '▁▂▃▄▅▆▇█';
const chalk = new Chalk({ level: 2 });

/** Height is the number of runs. Colour goes from yellow to red with the share that failed; without colour, "!". */
function timeline({ timeline: { runs, failed } }: Row, { color }: Screen): string {
  const most = Math.max(...runs);
  const slots = runs.map((amount, slot) => {
    if (amount === 0) return color.dim('·');
    const bar = bars.charAt(Math.ceil((amount / most) * bars.length) - 1);
    const share = (failed[slot] as number) / amount;
    if (share === 0) return color.green(bar);
    return color.isColorSupported ? chalk.rgb(255, Math.round(200 * (1 - share)), 0)(bar) : '!';
  });
  return slots.join('');
}

export function view(rows: Row[], screen: Screen): string {
  if (rows.length === 0) return 'No executions found.';
  const shown = rows[0]?.instance === undefined ? columns : [{ key: 'instance' }, ...columns];
  const lines = table(rows, shown, { ...screen, width: screen.width - timelineSlots - 2 }).split('\n');
  const width = lines.reduce((most, line) => Math.max(most, stringWidth(line)), 0) + 2;
  const timelines = [screen.color.dim('TIMELINE'), ...rows.map((row) => timeline(row, screen))];
  return lines
    .map((line, index) => line + ' '.repeat(width - stringWidth(line)) + timelines[index])
    .join('\n');
}

export const idOf = ({ workflowId }: Row) => workflowId;
