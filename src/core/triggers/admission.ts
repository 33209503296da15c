import type { Config, Source } from './config/types.ts';
import type { Key } from './ledger/keys.ts';
import type { Ledger } from './ledger/ledger.ts';
import type { Run, Status } from './ledger/run.ts';
import type { State } from './ledger/state.ts';
import { zoneOf } from './sources/zone.ts';

/** Something that asks for a run. */
export interface Occasion extends Pick<Run, 'cause' | 'slot' | 'retryOf' | 'owner'> {
  /** JSON text. */
  payload: string | undefined;
  key?: Key | undefined;
}

export function isQuiet({ quietHours, timezone }: Pick<Source, 'quietHours' | 'timezone'>, moment: number) {
  if (!quietHours) return false;
  const time = new Date(moment + zoneOf(timezone)(moment)).toISOString().slice(11, 16);
  const [from, to] = [quietHours.from.padStart(5, '0'), quietHours.to.padStart(5, '0')];
  return from < to ? time >= from && time < to : time >= from || time < to;
}

/** Why the source must not fire at this moment, if anything speaks against it. */
export function heldBecause(state: State, source: Source, moment: number): string | undefined {
  if (!source.enabled) return 'The source is disabled.';
  if (state.isPaused(source.id)) return `${state.paused ? 'Every' : 'The'} source is paused.`;
  if (!isQuiet(source, moment)) return undefined;
  return `It is in the quiet hours, ${source.quietHours?.from} to ${source.quietHours?.to}.`;
}

export function overlapsBecause(ledger: Ledger, source: Source): string | undefined {
  if (source.overlap !== 'skip') return undefined;
  const { state } = ledger;
  const isUnderWay = (run: Run) => run.source === source.id && ledger.current(run).status === 'running';
  if ([...state.running.values()].some(isUnderWay))
    return 'It would overlap with an earlier run that has not ended.';
  return state.queued(source.id) > 0
    ? 'It would overlap with a queued run, which `trigger serve` or a plain `trigger run` takes up.'
    : undefined;
}

export const skippedBecause = (ledger: Ledger, source: Source, moment: number): string | undefined =>
  heldBecause(ledger.state, source, moment) ?? overlapsBecause(ledger, source);

export function fullBecause(state: State, config: Config): string | undefined {
  let waiting = 0;
  for (const id of config.sources.keys()) waiting += state.queued(id);
  return waiting >= config.queueLimit ? `The queue is full, at ${config.queueLimit} runs.` : undefined;
}

/** Records the occasion as a queued run or, given a reason, as one that never starts. Only inside a transaction. */
export function admit(
  ledger: Ledger,
  source: Source,
  { cause, slot, retryOf, owner, payload, key }: Occasion,
  reason: string | undefined,
  status: Status = reason ? 'skipped' : 'queued',
): Run {
  const id = `${ledger.state.lastSerial + 1}-${(0x1000000 + Math.floor(Math.random() * 0xf000000)).toString(16)}`;
  const run: Run = { id, source: source.id, status, cause, queuedAt: Date.now(), slot, retryOf, reason };
  if (!reason) run.owner = owner;
  ledger.record({ run, payload, key: reason ? undefined : key });
  return run;
}

/** Undefined where the queue is full: the sender still has the delivery, so nothing is recorded. */
export function admitDelivery(ledger: Ledger, config: Config, source: Source, occasion: Occasion) {
  const { state } = ledger;
  if (occasion.key && state.keys.has(occasion.key[0]))
    return admit(
      ledger,
      source,
      occasion,
      'A delivery with the same id was accepted a moment ago.',
      'deduped',
    );
  const reason = skippedBecause(ledger, source, Date.now());
  return !reason && fullBecause(state, config) ? undefined : admit(ledger, source, occasion, reason);
}
