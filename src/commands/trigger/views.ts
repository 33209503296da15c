import { formatAge, formatDuration } from '../../core/time.ts';
import type { RunRow } from '../../core/triggers/reports.ts';
import type { Column, Screen } from '../../core/view.ts';
import { paintStatus } from '../kit/render/status.ts';
import { details } from '../kit/render/table.ts';

const duration = ({ durationMs }: RunRow) => (durationMs === null ? '' : formatDuration(durationMs));
const execution = ({ executionId, instance }: RunRow) => executionId && `${executionId} on ${instance}`;

export const runColumns: Column<RunRow>[] = [
  { key: 'id' },
  { key: 'source' },
  { key: 'status', paint: paintStatus },
  { key: 'startedAt', header: 'STARTED', text: (run) => formatAge(run.startedAt) },
  { key: 'durationMs', header: 'TOOK', text: duration },
  {
    key: 'detail',
    value: (run) => run.reason ?? run.error ?? (run.executionId && `Execution ${execution(run)}`),
  },
];

export function runView(run: RunRow & { payload?: unknown }, screen: Screen): string {
  const { followUp } = run;
  const facts = details(
    [
      ['Source', run.source],
      ['Cause', run.retryOf ? `retry of ${run.retryOf}` : run.cause],
      ['Slot', run.scheduledAt],
      ['Started', run.startedAt],
      ['Took', duration(run)],
      ['Attempt', (run.attempt ?? 0) > 1 ? run.attempt : undefined],
      ['Next attempt', run.retryAt],
      ['Exit code', run.exitCode],
      ['HTTP status', run.httpStatus],
      ['Execution', execution(run)],
      ['Reason', run.reason],
      ['Error', run.error],
      [followUp?.kind ?? '', followUp && `${followUp.status}. ${followUp.error ?? ''}`.trim()],
    ],
    screen,
  );
  const block = (title: string, text: string | undefined) =>
    text?.trim() ? [`\n${screen.color.bold(title)}\n${text.trimEnd()}`] : [];
  return [
    `Run ${run.id}: ${paintStatus(run.status, screen)}`,
    facts,
    ...block('Payload', run.payload ? JSON.stringify(run.payload, null, 2) : undefined),
    ...block('Output', run.output),
    ...block(`Output of ${followUp?.kind}`, followUp?.output),
  ].join('\n');
}
