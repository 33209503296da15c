import type { RunRow, SourceRow } from '../../../core/triggers/reports.ts';
import type { Accepted } from '../protocol.ts';
import { call, Problem, post } from './api.ts';
import { h } from './dom.ts';
import { badge, button, confirm, statusBadge, table, toast, toastProblem, when } from './parts.ts';

const columns = { name: 'Source', state: 'State', next: 'Next', counts: 'Runs', do: 'Actions' };

const heldStates: Partial<Record<SourceRow['state'], string>> = {
  paused: 'paused',
  disabled: 'disabled',
  quiet: 'in its quiet hours',
};

/** Starts a run by this route, and says what is known of it after a moment. */
export async function startRun(route: string, source: string, force = false): Promise<void> {
  const run = await post<RunRow | Accepted>(`${route}?detach&force=${force}`);
  if (run instanceof Problem) toastProblem(run);
  else if (run.status === 'accepted') toast(`Started ${source}.`);
  else if (run.status === 'succeeded') toast(`${source} succeeded.`);
  else
    toast(
      `${source}: ${run.status}. ${run.reason ?? run.error ?? ''}`,
      run.status === 'skipped' ? 'warn' : 'bad',
    );
}

/** Pauses or resumes one source, or all. */
export function pauseButton(id: string | undefined, isPaused: boolean, refresh: () => void) {
  async function press(): Promise<void> {
    const answer = await call(isPaused ? 'trigger resume' : 'trigger pause', { id });
    if (answer instanceof Problem) toastProblem(answer);
    refresh();
  }
  const verb = isPaused ? 'Resume' : 'Pause';
  return id === undefined ? button(`${verb} all`, press) : button(verb, press, { about: id });
}

function counts({ counters: { succeeded, ...others } }: SourceRow) {
  const rest = Object.entries(others).filter(([, amount]) => amount > 0);
  if (succeeded === 0 && rest.length === 0) return h('span', { class: 'muted' }, 'None yet');
  const tally = (status: string, amount: number) => h('span', {}, `${amount.toLocaleString()} ${status}`);
  return [
    tally('succeeded', succeeded),
    h(
      'small',
      {},
      rest.map(([status, amount]) => tally(status, amount)),
    ),
  ];
}

export function sourceTable(sources: SourceRow[], starting: Set<string>, refresh: () => void) {
  async function run(id: string, force: boolean): Promise<void> {
    starting.add(id);
    const started = startRun(`/run/${id}`, id, force);
    refresh();
    await started;
    starting.delete(id);
    refresh();
  }

  function runNow({ id, state }: SourceRow): unknown {
    const held = heldStates[state];
    if (!held) return run(id, false);
    const press = () => run(id, true);
    return confirm(`Run ${id} now?`, `It is ${held}, and stays so.`, {
      label: 'Run anyway',
      kind: 'primary',
      press,
    });
  }

  const rows = sources.map((source) => {
    const { id, kind, sink, state, problem, running, queued } = source;
    const cells = [
      [
        h('div', { class: 'title' }, h('strong', {}, id), h('span', { class: 'muted' }, kind)),
        h('small', {}, source.when, sink !== kind && ` → ${sink}`),
        source.description && h('small', {}, source.description),
      ],
      [
        h(
          'div',
          { class: 'title' },
          statusBadge(state),
          running > 0 && badge(`${running} running`, 'busy'),
          queued > 0 && badge(`${queued} queued`, 'warn'),
        ),
        problem && h('small', { title: problem }, problem),
      ],
      !source.paused && when(source.nextAt),
      counts(source),
      h(
        'div',
        { class: 'actions' },
        button('Run now', () => runNow(source), { about: id, isOff: starting.has(id) }),
        pauseButton(id, source.paused, refresh),
      ),
    ];
    return { key: id, cells };
  });
  return table('sources', columns, rows);
}
