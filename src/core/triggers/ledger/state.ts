import { Backlog } from './backlog.ts';
import { type Key, Keys } from './keys.ts';
import type { Span } from './lines.ts';
import { type FinalStatus, isDelivery, isFailure, isOpen, type Run, serialOf } from './run.ts';

export const ledgerVersion = 1;

interface SourceFacts {
  paused: boolean;
  /** Every slot of this schedule up to `at` has been dealt with. */
  cursor: { timing: string; at: number } | null;
  counters: Record<FinalStatus, number>;
  /** The last run that started and ended. */
  last: { id: string; status: FinalStatus; at: number } | null;
  failuresInARow: number;
}

/** One line of the ledger. The state is what these add up to. */
export type Entry =
  | { version: number; lastSerial: number }
  | { run: Run; payload?: string | undefined; key?: Key | undefined }
  | { source: string; facts?: Partial<SourceFacts>; listing?: string | undefined }
  | { paused: boolean }
  | { keys: Key[] };

export interface Kept {
  run: Run;
  /** The line that holds its payload. */
  payload: Span | undefined;
  bytes: number;
}

interface SourceState {
  facts: SourceFacts;
  backlog: Backlog;
  /** How many of its runs are queued in `State.open`. */
  waiting: number;
  finished: Map<string, Kept>;
  /** The line that holds what its watch last saw. */
  listing: Span | undefined;
}

/** About what each takes on disk. */
const keyBytes = 40;
const sourceBytes = 400;

export class State {
  lastSerial = 0;
  paused = false;
  readonly sources = new Map<string, SourceState>();
  /** Runs in progress, and waiting ones that are not in a backlog. */
  readonly open = new Map<string, Kept>();
  /** The part of `open` that is in progress. */
  readonly running = new Map<string, Run>();
  readonly keys: Keys;
  readonly #keepRuns: number;

  constructor(keepRuns: number, keys = new Keys()) {
    this.#keepRuns = keepRuns;
    this.keys = keys;
  }

  of(id: string): SourceState {
    let source = this.sources.get(id);
    if (!source) {
      const counters = { succeeded: 0, failed: 0, interrupted: 0, skipped: 0, deduped: 0 };
      const facts = { paused: false, cursor: null, counters, last: null, failuresInARow: 0 };
      source = { facts, backlog: new Backlog(), waiting: 0, finished: new Map(), listing: undefined };
      this.sources.set(id, source);
    }
    return source;
  }

  queued(id: string): number {
    const { waiting, backlog } = this.of(id);
    return waiting + backlog.length;
  }

  isPaused(id: string): boolean {
    return this.paused || this.of(id).facts.paused;
  }

  apply(entry: Entry, span: Span): void {
    if ('run' in entry) {
      if (entry.key) this.keys.add(entry.key);
      this.#applyRun(entry.run, span, entry.payload !== undefined);
    } else if ('source' in entry) {
      const source = this.of(entry.source);
      Object.assign(source.facts, structuredClone(entry.facts));
      if (entry.listing !== undefined) source.listing = span;
    } else if ('keys' in entry) {
      for (const key of entry.keys) this.keys.add(key);
    } else if ('paused' in entry) this.paused = entry.paused;
    else if ('lastSerial' in entry) this.lastSerial = entry.lastSerial;
  }

  #applyRun(run: Run, span: Span, hasPayload: boolean): void {
    const source = this.of(run.source);
    const serial = serialOf(run.id);
    this.lastSerial = Math.max(this.lastSerial, serial);
    if (run.status === 'queued' && isDelivery(run) && !run.attempt) {
      source.backlog.push(serial, span);
      return;
    }

    const ended = source.finished.get(run.id);
    const before = this.open.get(run.id) ?? ended;
    const leavesBacklog = !before && !hasPayload && isDelivery(run) && run.attempt !== undefined;
    const earlier = leavesBacklog ? source.backlog.takeThrough(serial) : before?.payload;
    const payload = hasPayload ? span : earlier;
    const kept = { run, payload, bytes: span.size + (earlier?.size ?? 0) };

    // An owner that was taken for dead may still report, and then knows better.
    if (ended) source.facts.counters[ended.run.status as FinalStatus]--;
    source.finished.delete(run.id);
    if (run.status === 'running') this.running.set(run.id, run);
    else this.running.delete(run.id);
    source.waiting += Number(run.status === 'queued') - Number(before?.run.status === 'queued');
    if (isOpen(run)) this.open.set(run.id, kept);
    else {
      this.open.delete(run.id);
      this.#finish(source, kept);
    }
  }

  #finish({ facts, finished }: SourceState, kept: Kept): void {
    const { id, startedAt } = kept.run;
    const status = kept.run.status as FinalStatus;
    facts.counters[status]++;
    if (startedAt !== undefined) {
      facts.last = { id, status, at: startedAt };
      facts.failuresInARow = isFailure(kept.run) ? facts.failuresInARow + 1 : 0;
    }
    finished.set(id, kept);
    if (finished.size > this.#keepRuns) finished.delete(finished.keys().next().value as string);
  }

  /** Drops lapsed keys, and says about what a rewritten ledger would take. */
  weigh(): number {
    let bytes = this.keys.forgetLapsed() * keyBytes;
    for (const kept of this.open.values()) bytes += kept.bytes;
    for (const { backlog, finished, listing } of this.sources.values()) {
      bytes += sourceBytes + backlog.bytes + (listing?.size ?? 0);
      for (const kept of finished.values()) bytes += kept.bytes;
    }
    return bytes;
  }

  /** The fewest entries that add up to this state. */
  *entries(read: (span: Span) => Entry): Generator<Entry> {
    const field = (span: Span | undefined, name: 'payload' | 'listing') =>
      span && (read(span) as { payload?: string; listing?: string })[name];
    const whole = ({ run, payload }: Kept) => ({ run, payload: field(payload, 'payload') });

    yield { version: ledgerVersion, lastSerial: this.lastSerial };
    yield { paused: this.paused };
    for (const kept of this.open.values()) yield whole(kept);
    for (const [id, { finished, backlog, facts, listing }] of this.sources) {
      for (const kept of finished.values()) yield whole(kept);
      for (const span of backlog.newest()) yield { ...read(span), key: undefined };
      // After the runs, since these counters already include them.
      yield { source: id, facts, listing: field(listing, 'listing') };
    }
    for (const keys of this.keys.groups()) yield { keys };
  }
}
