import type { NodeResult, RunReport } from '../../core/executions/report.ts';
import { isOver } from '../../core/executions/types.ts';
import { oneLine, shorten } from '../../core/text.ts';
import { formatDuration } from '../../core/time.ts';
import type { Column, Screen } from '../../core/view.ts';
import { box } from '../kit/render/box.ts';
import { plainText } from '../kit/render/columns.ts';
import { paintStatus } from '../kit/render/status.ts';
import { details } from '../kit/render/table.ts';

const nodeColumns: Column<NodeResult>[] = [
  { key: 'name', header: 'NODE', text: ({ name, runs }) => (runs > 1 ? `${name} (${runs} runs)` : name) },
  { key: 'status', paint: paintStatus },
  { key: 'items' },
  { key: 'durationMs', header: 'TIME', text: ({ durationMs }) => formatDuration(durationMs) },
];

function headline(report: RunReport, screen: Screen): string {
  const name = `"${report.workflowName ?? report.workflowId}"`;
  const subject = report.draft
    ? `Draft of ${name}`
    : report.executionId
      ? `Execution ${report.executionId} of ${name}`
      : `Run of ${name}`;
  const time = report.durationMs === null ? '' : ` in ${formatDuration(report.durationMs)}`;
  return `${oneLine(subject)}: ${paintStatus(report.status, screen)}${time}`;
}

const nextStep = (report: RunReport) =>
  !report.draft && !isOver(report) && `Wait for it with \`n8nctl executions wait ${report.executionId}\`.`;

export function view(report: RunReport, screen: Screen): string {
  const { error, response, nodes } = report;
  // A sub-node that fails hands the same error up to the node that it serves.
  const passedOver = nodes.filter(
    (node) => node.error && node.name !== error?.node && node.error !== error?.message,
  );
  const draftNote = report.draftAhead && !report.draft ? ' (a newer draft exists, and did not run)' : '';
  const facts = details(
    [
      ['Failed at', error?.node],
      ['Error', error && screen.color.red(error.message)],
      ['Cause', error?.description],
      ...passedOver.map((node) => ['Went on after', `${node.name}: ${node.error}`] as const),
      ['Response', response && `${response.status} ${shorten(plainText(response.body), 500)}`],
      ['Version', report.versionId && report.versionId + draftNote],
    ],
    screen,
  );
  const table = nodes.length > 0 && box(nodes, nodeColumns, screen);
  return [headline(report, screen), table, facts, report.reason, nextStep(report)].filter(Boolean).join('\n');
}

export const columns: Column<RunReport>[] = [
  { key: 'executionId' },
  { key: 'workflowId' },
  { key: 'status' },
  { key: 'durationMs' },
  { key: 'error.node' },
  { key: 'error.message' },
];

export const idOf = ({ executionId }: RunReport) => executionId;
