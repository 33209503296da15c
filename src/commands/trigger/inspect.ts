import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { count } from '../../core/text.ts';
import { formatAge, parseMoment } from '../../core/time.ts';
import { findSource, loadConfig } from '../../core/triggers/config/load.ts';
import { placeOf } from '../../core/triggers/config/place.ts';
import { daemonsOf } from '../../core/triggers/ledger/presence.ts';
import { readLedger } from '../../core/triggers/ledger/reader.ts';
import * as reports from '../../core/triggers/reports.ts';
import { nextSlots, scheduleOf } from '../../core/triggers/sources/schedule.ts';
import type { Column, Screen } from '../../core/view.ts';
import { paintStatus } from '../kit/render/status.ts';
import { table } from '../kit/render/table.ts';
import { runColumns, runView } from './views.ts';

interface Named {
  config: string | undefined;
}

type Row = reports.SourceRow;

const usualLimit = 50;
const mostSlots = 100_000;

const stateColumn: Column<Row> = {
  key: 'state',
  paint: (state, screen) =>
    /failing|overdue/.test(state) ? screen.color.red(state) : paintStatus(state, screen),
};
const lastRunColumn: Column<Row> = {
  key: 'lastRun.status',
  header: 'LAST RUN',
  text: ({ lastRun }) => (lastRun ? `${lastRun.status} ${formatAge(lastRun.startedAt)}` : ''),
};

export const list = defineHandler({
  async run(input: Named, ctx) {
    const config = await loadConfig(placeOf(input.config, ctx));
    return readLedger(config, (ledger) => reports.sourceRows(ledger, config));
  },
  columns: [
    { key: 'id' },
    { key: 'kind' },
    { key: 'when' },
    { key: 'sink' },
    stateColumn,
    { key: 'nextAt', header: 'NEXT', text: ({ nextAt }) => formatAge(nextAt, Date.now() - 1000) },
    lastRunColumn,
  ],
  empty: 'The trigger file has no sources.',
});

async function hubStatus(input: Named, ctx: Context) {
  const config = await loadConfig(placeOf(input.config, ctx));
  const { sources, paused, stranded } = readLedger(config, (ledger) => ({
    sources: reports.sourceRows(ledger, config),
    paused: ledger.state.paused,
    stranded: reports.strandedSources(ledger, config),
  }));
  for (const id of stranded)
    ctx.ui.warn(`Runs of "${id}" are queued, and wait until that source is back in the file.`);
  const ok = sources.every(({ problem }) => problem === null);
  if (!ok) ctx.exitAs('failed');
  const { file, stateDir, concurrency } = config;
  return { ok, paused, file, stateDir, concurrency, daemons: daemonsOf(stateDir), sources };
}

export type HubStatus = Awaited<ReturnType<typeof hubStatus>>;

function statusView({ sources, daemons, paused }: HubStatus, screen: Screen): string {
  const counters = ['succeeded', 'failed', 'interrupted', 'skipped', 'deduped'].map((name) => ({
    key: `counters.${name}`,
    header: name.toUpperCase(),
  }));
  const columns = [
    { key: 'id' },
    stateColumn,
    lastRunColumn,
    { key: 'running' },
    { key: 'queued' },
    ...counters,
  ];
  const serving = daemons.map(({ pid, url }) => `A daemon is listening on ${url} (process ${pid}).`);
  return [
    table(sources, columns, screen),
    '',
    ...sources.flatMap(({ id, problem }) => (problem ? `${screen.color.red(id)}: ${problem}` : [])),
    ...(paused ? ['Every source is paused. Go on with `n8nctl trigger resume`.'] : []),
    ...(serving.length > 0 ? serving : ['No daemon is running.']),
  ].join('\n');
}

export const status = defineHandler({ run: hubStatus, view: statusView });

export const next = defineHandler({
  async run(input: Named & { id: string; from: string | undefined; count: number }, ctx) {
    const source = findSource(await loadConfig(placeOf(input.config, ctx)), input.id);
    const schedule = scheduleOf(source);
    if (!schedule)
      throw new CliError('usage', `"${source.id}" has no schedule.`, 'Name a source with "cron" or "every".');
    if (input.count > mostSlots)
      throw new CliError('usage', `--count can be at most ${mostSlots}.`, 'Go on from the last with --from.');
    const from = input.from === undefined ? Date.now() : parseMoment(input.from, '--from').getTime();
    return nextSlots(schedule, from, input.count).map((slot) => new Date(slot).toISOString());
  },
  view: (slots) => slots.join('\n'),
});

interface HistoryInput extends Named {
  id: string | undefined;
  source: string | undefined;
  status: string[] | undefined;
  since: string | undefined;
  limit: number | undefined;
  all: boolean | undefined;
}

export const history = defineHandler({
  async run(input: HistoryInput, ctx) {
    const config = await loadConfig(placeOf(input.config, ctx));
    const source = input.id ?? input.source;
    const since = input.since === undefined ? undefined : parseMoment(input.since, '--since').getTime();
    const limit = input.limit ?? (input.all ? Number.POSITIVE_INFINITY : usualLimit);
    const runs = readLedger(config, (ledger) => {
      // A source that has left the file still has its history.
      if (source !== undefined && !ledger.state.sources.has(source)) findSource(config, source);
      return reports.history(ledger, { source, status: input.status, since, limit: limit + 1 });
    });
    if (runs.length > limit && input.limit === undefined)
      ctx.ui.note(`These are the newest ${count(limit, 'run')}. See more with --limit or --all.`);
    return runs.slice(0, limit).map(reports.runRow);
  },
  columns: runColumns,
  empty: 'No runs.',
});

export const show = defineHandler({
  async run(input: Named & { run: string }, ctx) {
    const config = await loadConfig(placeOf(input.config, ctx));
    return readLedger(config, (ledger) => reports.runDetail(ledger, input.run));
  },
  view: runView,
});
