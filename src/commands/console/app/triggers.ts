import { formatDuration } from '../../../core/time.ts';
import type { RunRow } from '../../../core/triggers/reports.ts';
import type { State } from '../protocol.ts';
import { get, keepFresh, Problem } from './api.ts';
import { type Child, h, show } from './dom.ts';
import {
  button,
  empty,
  heading,
  loading,
  notice,
  options,
  prose,
  statusBadge,
  table,
  when,
} from './parts.ts';
import { openRun } from './run.ts';
import { pauseButton, sourceTable } from './sources.ts';

const pageSize = 200;
const statuses = ['queued', 'running', 'succeeded', 'failed', 'interrupted', 'skipped', 'deduped'];
const columns = {
  run: 'Run',
  source: 'Source',
  status: 'Status',
  started: 'Started',
  took: 'Took',
  detail: 'Detail',
};

const detailOf = ({ reason, error, executionId, instance, output }: RunRow) =>
  reason ??
  error ??
  (executionId ? `Execution ${executionId} on ${instance}` : output?.trim().split('\n').at(-1));

const matches = (run: RunRow, text: string) =>
  [run.id, run.source, run.status, detailOf(run), run.output]
    .join('\n')
    .toLowerCase()
    .includes(text.trim().toLowerCase());

function runRow(run: RunRow) {
  const cells = [
    // Its click reaches the row.
    h('button', { type: 'button', class: 'link', 'aria-label': `Run ${run.id}` }, run.id),
    run.source,
    statusBadge(run.status),
    when(run.startedAt),
    run.durationMs !== null && formatDuration(run.durationMs),
    detailOf(run),
  ];
  return { key: run.id, cells, open: () => openRun(run.id) };
}

function leadOf(state: State | undefined): Child {
  const [daemon] = state?.daemons ?? [];
  if (daemon) return `The daemon is listening on ${daemon.url}.`;
  if (!state?.sources.length)
    return 'Schedules, webhooks, file watches and procedures, and each run of them.';
  return prose(
    'No daemon is running. Sources fire by themselves under `n8nctl trigger serve`, or from cron.',
  );
}

export function triggersPage(root: HTMLElement): void {
  const filter = { source: '', status: '', text: '' };
  const starting = new Set<string>();
  let limit = pageSize;
  let state: State | undefined;
  let problem: Problem | undefined;
  let asked = 0;

  async function load(): Promise<void> {
    const turn = ++asked;
    const answer = await get<State>('/state', {
      source: filter.source,
      status: filter.status,
      limit: String(limit + 1),
    });
    // An answer for an older filter may arrive last.
    if (turn !== asked) return;
    problem = answer instanceof Problem ? answer : undefined;
    if (!(answer instanceof Problem)) state = answer;
    render();
  }

  function refresh(): void {
    render();
    load();
  }

  const setFilter = (name: keyof typeof filter) => (event: Event) => {
    filter[name] = (event.target as HTMLInputElement).value;
    if (name === 'text') render();
    else load();
  };

  function choice(name: 'source' | 'status', all: string, values: string[]) {
    const choices = [['', all] as const, ...values.map((value) => [value, value] as const)];
    return h(
      'select',
      { 'aria-label': `Filter by ${name}`, onchange: setFilter(name) },
      options(choices, filter[name]),
    );
  }

  function showMore(): void {
    limit += pageSize;
    load();
  }

  function ledger({ sources, runs }: State): Child {
    const shown = runs.slice(0, limit).filter((run) => matches(run, filter.text));
    const isFiltered = Object.values(filter).some(Boolean);
    const nothing = isFiltered
      ? empty('No run matches', 'Try another source, status or word.')
      : empty('No runs yet', 'Press Run now on a source, and its run appears here.');
    const filters = h(
      'div',
      { class: 'actions filters' },
      h('input', {
        type: 'search',
        placeholder: 'Search output',
        'aria-label': 'Search runs',
        oninput: setFilter('text'),
      }),
      choice(
        'source',
        'All sources',
        sources.map(({ id }) => id),
      ),
      choice('status', 'All statuses', statuses),
    );
    return h(
      'section',
      {},
      h('div', { class: 'heading' }, h('h2', {}, 'Runs'), (runs.length > 0 || isFiltered) && filters),
      shown.length > 0 ? table('runs', columns, shown.map(runRow)) : nothing,
      runs.length > limit && h('div', { class: 'more' }, button('Show older runs', showMore)),
    );
  }

  function content(): Child {
    if (!state) return !problem && loading();
    if (state.file === null)
      return empty(
        'No triggers yet',
        'Run `n8nctl trigger init` for a file to start from. Its sources appear here.',
      );
    if (state.sources.length === 0)
      return empty('No sources yet', `Add one to ${state.file}, and it appears here.`);
    return [sourceTable(state.sources, starting, refresh), ledger(state)];
  }

  function render(): void {
    const pauseAll = state && state.sources.length > 0 && pauseButton(undefined, state.paused, refresh);
    const warnings = state?.warnings.map((message) => notice({ message, hint: '' }, 'warn'));
    show(root, heading('Triggers', leadOf(state), pauseAll), problem && notice(problem), warnings, content());
  }

  render();
  keepFresh(root, load);
}
