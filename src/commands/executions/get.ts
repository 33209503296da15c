import type { Context } from '../../core/context.ts';
import { getSettledExecution } from '../../core/executions/fetch.ts';
import {
  type NodeData,
  type NodeRun,
  nodeData,
  type Span,
  waterfallOf,
} from '../../core/executions/node-data.ts';
import type { RunReport } from '../../core/executions/report.ts';
import { count, oneLine } from '../../core/text.ts';
import { formatDuration } from '../../core/time.ts';
import type { Column, Screen } from '../../core/view.ts';
import { paintStatus } from '../kit/render/status.ts';
import { table } from '../kit/render/table.ts';
import { describe } from './inspect.ts';
import * as shown from './report-view.ts';

interface Input {
  id: string;
  node: string | undefined;
  waterfall: boolean | undefined;
}

type Result = RunReport & { node?: NodeData | undefined; waterfall?: Span[] | undefined };

export async function run(input: Input, ctx: Context): Promise<Result> {
  const n8n = await ctx.n8n();
  const execution = await getSettledExecution(n8n, input.id);
  const node = input.node === undefined ? undefined : nodeData(execution, input.node);
  if (node && execution.data?.redactionInfo?.isRedacted)
    ctx.ui.warn('n8n has redacted the items of this execution.');
  return {
    ...(await describe(n8n, execution)),
    node,
    waterfall: input.waterfall ? waterfallOf(execution) : undefined,
  };
}

const mostItems = 10;
const mostRuns = 5;
const trackWidth = 40;

function runView(run: NodeRun, title: string, screen: Screen): string[] {
  const section = (heading: string, value: unknown) =>
    `${screen.color.dim(heading)}\n${JSON.stringify(value, null, 2)}`;
  function items(heading: string, all: NodeRun['outputs'][number]): string {
    const rest = all.length > mostItems ? `, of which the first ${mostItems} (-o json has all)` : '';
    const first = all.slice(0, mostItems).map((item) => (item.binary ? item : item.json));
    return section(`${heading}: ${count(all.length, 'item')}${rest}`, first);
  }
  return [
    `${screen.color.bold(title)}: ${paintStatus(run.status, screen)} in ${formatDuration(run.durationMs)}`,
    ...(run.input ? [items('Input', run.input)] : []),
    ...run.outputs.map((output, index) =>
      items(run.outputs.length > 1 ? `Output ${index}` : 'Output', output),
    ),
    ...(run.error ? [section('Error', run.error)] : []),
  ];
}

function nodeView({ name, runs }: NodeData, screen: Screen): string {
  // In a loop, the run that failed is the last one.
  const skipped = Math.max(runs.length - mostRuns, 0);
  const title = (index: number) => oneLine(runs.length > 1 ? `${name}, run ${skipped + index + 1}` : name);
  const views = runs.slice(skipped).map((run, index) => runView(run, title(index), screen).join('\n'));
  const note = skipped > 0 ? [`The last ${mostRuns} of ${runs.length} runs (-o json has all):`] : [];
  return [...note, ...views].join('\n\n');
}

function waterfallView(spans: Span[], screen: Screen): string {
  const total = spans.reduce((end, { offsetMs, durationMs }) => Math.max(end, offsetMs + durationMs), 1);
  const width = Math.max(Math.min(trackWidth, screen.width - 45), 10);
  function track({ offsetMs, durationMs }: Span): string {
    const start = Math.min(Math.floor((offsetMs / total) * width), width - 1);
    const end = Math.round(((offsetMs + durationMs) / total) * width);
    const length = (durationMs / total) * width < 0.5 ? 0 : Math.max(end - start, 1);
    return ('·'.repeat(start) + ('█'.repeat(length) || '▏')).padEnd(width, '·');
  }
  const columns: Column<Span>[] = [
    { key: 'node' },
    { key: 'status', paint: paintStatus },
    { key: 'offsetMs', header: 'START', text: ({ offsetMs }) => formatDuration(offsetMs) },
    { key: 'durationMs', header: 'TIME', text: ({ durationMs }) => formatDuration(durationMs) },
    { key: 'track', header: '', text: track, paint: (text, { color }) => text.replace(/·+/g, color.dim) },
  ];
  return table(spans, columns, screen);
}

export function view({ node, waterfall = [], ...report }: Result, screen: Screen): string {
  const parts = [
    node && nodeView(node, screen),
    waterfall.length > 0 && waterfallView(waterfall, screen),
  ].filter(Boolean);
  // Either takes the place of the table of nodes.
  const rest = parts.length > 0 ? { ...report, nodes: [] } : report;
  return [shown.view(rest, screen), ...parts].join('\n\n');
}

export const { columns, idOf } = shown;
