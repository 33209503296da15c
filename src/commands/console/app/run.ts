import { formatDuration } from '../../../core/time.ts';
import type { RunDetail } from '../../../core/triggers/reports.ts';
import { call, keepFresh, Problem } from './api.ts';
import { type Child, h, show } from './dom.ts';
import { draw } from './drawing.ts';
import { button, facts, loading, notice, openDialog, statusBadge, when } from './parts.ts';
import { startRun } from './sources.ts';

const block = (title: string, text: string | undefined): Child =>
  text?.trim() &&
  h('section', { 'data-key': title }, h('h3', {}, title), h('pre', { tabindex: 0 }, text.trimEnd()));

function summary(run: RunDetail): Child {
  const { followUp } = run;
  return [
    facts([
      ['Status', statusBadge(run.status)],
      ['Source', run.source],
      ['Cause', run.retryOf ? `retry of ${run.retryOf}` : run.cause],
      ['Started', run.startedAt && new Date(run.startedAt).toLocaleString()],
      ['Took', run.durationMs !== null && formatDuration(run.durationMs)],
      ['Attempt', (run.attempt ?? 0) > 1 && run.attempt],
      ['Next attempt', when(run.retryAt)],
      ['Exit code', run.exitCode?.toString()],
      ['HTTP status', run.httpStatus],
      ['Execution', run.executionId && `${run.executionId} on ${run.instance}`],
      [followUp?.kind ?? '', followUp && statusBadge(followUp.status)],
    ]),
    run.error && notice({ message: run.error, hint: '' }),
    run.reason && notice({ message: run.reason, hint: '' }, 'idle'),
  ];
}

function texts({ output, followUp, payload }: RunDetail): Child {
  const json = JSON.stringify(payload ?? {}, null, 2);
  return [
    block('Output', output),
    followUp &&
      block(`Output of ${followUp.kind}`, [followUp.error, followUp.output].filter(Boolean).join('\n')),
    json !== '{}' && block('Payload', json),
  ];
}

/** Shows one run, and follows it until it has ended. */
export function openRun(id: string): void {
  const { dialog, body, close } = openDialog(`Run ${id}`, 'wide');
  const [above, execution, below] = [
    h('div', { class: 'rows' }, loading()),
    h('div', { class: 'stack' }),
    h('div', { class: 'rows' }),
  ];
  body.append(above, execution, below);
  let drawn = '';

  keepFresh(dialog, async () => {
    const answer = await call('trigger show', { run: id });
    if (answer instanceof Problem) return show(above, notice(answer));
    const run = answer.result;
    const retry = () => {
      close();
      startRun(`/retry/${id}`, run.source);
    };
    const canRetry =
      ['failed', 'interrupted', 'skipped', 'deduped'].includes(run.status) && run.payload !== null;
    show(above, summary(run));
    show(below, texts(run), canRetry && h('div', { class: 'actions' }, button('Retry', retry)));

    const stage = `${run.executionId} ${run.status}`;
    if (!run.executionId || stage === drawn) return;
    drawn = stage;
    await draw(execution, { instance: run.instance, execution: run.executionId });
  });
}
