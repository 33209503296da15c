import { statSync } from 'node:fs';
import { CliError } from '../errors.ts';
import { tryParseJson } from '../json.ts';
import { formatAge, formatDuration } from '../time.ts';
import { heldBecause, isQuiet } from './admission.ts';
import type { Config, Sink, Source } from './config/types.ts';
import type { LedgerReader } from './ledger/reader.ts';
import { isFailure, type Run, type Status, serialOf } from './ledger/run.ts';
import { cursorOf, dueSlots, graceMs } from './sources/due.ts';
import { changesBetween, scan, storedListing } from './sources/listing.ts';
import { describeTiming, scheduleOf } from './sources/schedule.ts';
import { mapTokens } from './tokens.ts';

const iso = (moment: number | undefined) =>
  moment === undefined ? undefined : new Date(moment).toISOString();

/** A run as `history`, `show` and `run` print it. */
export function runRow(run: Run) {
  const { id, source, status, owner: _, queuedAt, startedAt, durationMs, slot, notBefore, ...rest } = run;
  // A run that never starts is dated by the moment it was turned down.
  const neverStarts = status === 'skipped' || status === 'deduped';
  return {
    id,
    source,
    status,
    queuedAt: iso(queuedAt) as string,
    startedAt: iso(neverStarts ? queuedAt : startedAt) ?? null,
    durationMs: durationMs ?? null,
    scheduledAt: iso(slot),
    retryAt: status === 'queued' ? iso(notBefore) : undefined,
    ...rest,
  };
}

export type RunRow = ReturnType<typeof runRow>;
export type RunDetail = RunRow & { payload: unknown };

export function describeResult(run: Run): string {
  const name = `${run.source} (run ${run.id})`;
  if (run.status === 'queued')
    return `${name} failed attempt ${run.attempt}; the next is in ${formatDuration(Math.max((run.notBefore ?? 0) - Date.now(), 0))}. ${run.error}`;
  const followUp = run.followUp?.kind === 'onFailure' && run.followUp.error;
  const status = run.status === 'succeeded' || run.status === 'failed' ? run.status : `was ${run.status}`;
  return [`${name} ${status}.`, run.reason ?? run.error, followUp && `onFailure failed too: ${followUp}`]
    .filter(Boolean)
    .join(' ');
}

export function findRun(ledger: LedgerReader, id: string): { run: Run; payload: string | undefined } {
  const found = ledger.find(id);
  if (found) return { run: found.run, payload: ledger.payloadOf(found) };
  const hint = `See \`n8nctl trigger history\`. The ledger keeps each source's last ${ledger.keepRuns} runs.`;
  throw new CliError('not_found', `The ledger has no run "${id}".`, hint);
}

/** A whole number that parsing would round is shown as text. */
const quotingLongNumbers = (json: string) =>
  mapTokens(json, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  );

export function runDetail(ledger: LedgerReader, id: string): RunDetail {
  const { run, payload } = findRun(ledger, id);
  return { ...runRow(run), payload: tryParseJson(quotingLongNumbers(payload ?? 'null')) };
}

interface HistoryFilter {
  source?: string | undefined;
  status?: string[] | undefined;
  since?: number | undefined;
  limit: number;
}

/** Newest first. */
export function history(ledger: LedgerReader, { source, status, since = 0, limit }: HistoryFilter): Run[] {
  const isWanted = (given: Status) => !status?.length || status.includes(given);
  const runs = [...ledger.state.open.values()].map(({ run }) => ledger.current(run));
  for (const [id, { finished, backlog }] of ledger.state.sources) {
    if (source !== undefined && id !== source) continue;
    for (const { run } of finished.values()) runs.push(run);
    if (!isWanted('queued')) continue;
    for (const span of backlog.newest(limit)) runs.push(ledger.entryAt(span).run);
  }
  return runs
    .filter((run) => run.source === (source ?? run.source) && isWanted(run.status))
    .filter((run) => run.queuedAt >= since)
    .sort((a, b) => serialOf(b.id) - serialOf(a.id))
    .slice(0, limit);
}

/** Names no secret, and no more of a URL than its origin, since many carry one in the path. */
export function describeSink(sink: Sink): string {
  if (sink.kind === 'http') return `http ${new URL(sink.url).origin}`;
  if (sink.kind === 'workflow')
    return `workflow ${sink.workflow}${sink.instance ? ` on ${sink.instance}` : ''}`;
  return sink.kind === 'session' ? `session ${sink.host}` : 'procedure';
}

function describeWhen(source: Source): string {
  if (source.kind === 'webhook') return `POST /hook/${source.id}`;
  return source.kind === 'watch' ? source.path : describeTiming(source) || 'on demand';
}

/** Why the source looks as if nothing were running it. */
function overdueBecause(ledger: LedgerReader, config: Config, source: Source, now: number) {
  const { state } = ledger;
  const { backlog, facts } = state.of(source.id);
  const advice = 'Is `trigger serve` running, or `trigger run` in the crontab?';
  // A schedule that nothing has seen yet has been waiting since the file was saved.
  const isKnown = facts.cursor?.timing === describeTiming(source);
  const slot = scheduleOf(source)?.after(
    cursorOf(state, source, isKnown ? now : statSync(config.file).mtimeMs),
  );
  if (slot !== undefined && slot < now - graceMs) return `It was due ${formatAge(iso(slot), now)}. ${advice}`;

  const head = backlog.at(0);
  const isMoving = [...state.running.values()].some((run) => ledger.current(run).status === 'running');
  const since =
    head && !isMoving ? Math.max(ledger.entryAt(head).run.queuedAt, statSync(ledger.file).mtimeMs) : now;
  return since < now - graceMs ? `Its deliveries are waiting, and none is running. ${advice}` : undefined;
}

/** A source as `list` and `status` print it. */
function sourceRow(ledger: LedgerReader, config: Config, source: Source, now: number) {
  const { id, kind, enabled, description } = source;
  const { facts } = ledger.state.of(id);
  const open = [...ledger.state.running.values()].flatMap((run) =>
    run.source === id ? ledger.current(run) : [],
  );
  const amount = (status: Status) => open.filter((run) => run.status === status).length;
  const lost = open.findLast(isFailure);
  const last = lost ? { id: lost.id, status: lost.status, at: lost.startedAt } : facts.last;
  const paused = ledger.state.isPaused(id);

  function condition() {
    if (!enabled || paused) return { state: enabled ? 'paused' : 'disabled' } as const;
    const overdue = overdueBecause(ledger, config, source, now);
    if (overdue) return { state: 'overdue', problem: overdue } as const;
    if (!last || !isFailure(last)) return { state: isQuiet(source, now) ? 'quiet' : 'ok' } as const;
    const run = ledger.find(last.id)?.run;
    return { state: 'failing', problem: run?.reason ?? run?.error ?? `Run ${last.id} failed.` } as const;
  }

  const { state, problem = null } = condition();
  return {
    id,
    kind,
    description,
    when: describeWhen(source),
    sink: describeSink(source.sink),
    enabled,
    paused,
    state,
    problem,
    nextAt: (enabled && iso(scheduleOf(source)?.after(now))) || null,
    running: amount('running'),
    queued: ledger.state.queued(id),
    counters: { ...facts.counters, interrupted: facts.counters.interrupted + amount('interrupted') },
    failuresInARow: facts.failuresInARow + amount('interrupted'),
    lastRun: last && { id: last.id, status: last.status, startedAt: iso(last.at) as string },
  };
}

export type SourceRow = ReturnType<typeof sourceRow>;

export const sourceRows = (ledger: LedgerReader, config: Config): SourceRow[] =>
  [...config.sources.values()].map((source) => sourceRow(ledger, config, source, Date.now()));

/** Sources that have left the file while runs of theirs were queued. */
export const strandedSources = (ledger: LedgerReader, config: Config): string[] =>
  [...ledger.state.sources.keys()].filter((id) => !config.sources.has(id) && ledger.state.queued(id) > 0);

/** The sources that `trigger run` would fire now. */
export function sourcesWithWork(ledger: LedgerReader, config: Config): string[] {
  const now = Date.now();
  const hasWork = (source: Source) => {
    if (heldBecause(ledger.state, source, now)) return false;
    if (ledger.state.queued(source.id) > 0) return true;
    if (source.kind === 'watch')
      return changesBetween(source, storedListing(ledger, source), scan(source, config).text).length > 0;
    const schedule = scheduleOf(source);
    return schedule && dueSlots(source, schedule, cursorOf(ledger.state, source, now), now).slots.length > 0;
  };
  return [...config.sources.values()].filter(hasWork).map(({ id }) => id);
}
