import { count } from '../../text.ts';
import { admit, fullBecause, heldBecause, skippedBecause } from '../admission.ts';
import type { Config, Source } from '../config/types.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Run } from '../ledger/run.ts';
import type { State } from '../ledger/state.ts';
import { describeTiming, lastSlots, type Schedule, scheduleOf } from './schedule.ts';

/** A crontab line looks once a minute, so a slot this old is still on time. */
export const graceMs = 90_000;
/** A clock that was set back by more than this was wrong before, and its slots are not waited out. */
const clockCorrectionMs = 3 * 3_600_000;
const mostCounted = 1000;

const iso = (moment: number) => new Date(moment).toISOString();

/** The moment after which the source's slots are still open. `now` is when a new schedule is first seen. */
export function cursorOf(state: State, source: Source, now: number): number {
  const { cursor } = state.of(source.id).facts;
  const handled = cursor && cursor.at < now + clockCorrectionMs ? cursor : undefined;
  if (handled?.timing === describeTiming(source)) return handled.at;
  // The minute in which cron first starts n8nctl counts.
  return Math.max(source.cron ? now - (now % 60_000) - 1 : now, handled?.at ?? 0);
}

export interface Due {
  slots: number[];
  /** Why earlier slots do not run. */
  missed: string | undefined;
}

export function dueSlots(source: Source, schedule: Schedule, cursor: number, now: number): Due {
  const passed = lastSlots(schedule, cursor, now, mostCounted);
  const isOnTime = now - (passed.at(-1) ?? 0) <= graceMs;
  const allowed = { none: Number(isOnTime), one: 1, all: source.catchUpLimit }[source.catchUp];
  const slots = passed.splice(Math.max(passed.length - allowed, 0));
  const last = passed.at(-1);
  if (last === undefined) return { slots, missed: undefined };

  const first = schedule.after(cursor) as number;
  const amount = `${first < (passed[0] as number) ? 'over ' : ''}${count(passed.length, 'slot')}`;
  const when = first === last ? `at ${iso(last)}` : `from ${iso(first)} to ${iso(last)}`;
  return { slots, missed: `Missed ${amount}, ${when} (catchUp: ${source.catchUp}).` };
}

function admitSlots(ledger: Ledger, config: Config, source: Source, { slots, missed }: Due, now: number) {
  const { state } = ledger;
  const runs: Run[] = [];
  if (missed) runs.push(admit(ledger, source, { cause: 'schedule', payload: undefined }, missed));
  // Slots that are caught up together wait for each other.
  const blocked = skippedBecause(ledger, source, now);
  for (const slot of slots) {
    const payload = JSON.stringify(source.payload ?? { scheduledAt: iso(slot) });
    const reason = blocked ?? heldBecause(state, source, slot) ?? fullBecause(state, config);
    runs.push(admit(ledger, source, { cause: 'schedule', slot, payload }, reason));
  }
  return runs;
}

/** Records a run for each slot that has come, and says when the next one does. Only inside a transaction. */
export function admitDue(ledger: Ledger, config: Config, now: number): { runs: Run[]; nextAt: number } {
  const runs: Run[] = [];
  let nextAt = Number.MAX_SAFE_INTEGER;
  for (const source of config.sources.values()) {
    const schedule = source.enabled ? scheduleOf(source) : undefined;
    const stored = ledger.state.of(source.id).facts.cursor;
    const moveCursor = (timing: string, at: number) => {
      if (stored?.timing !== timing || stored.at !== at)
        ledger.record({ source: source.id, facts: { cursor: { timing, at } } });
    };
    if (!schedule) {
      // Switching it on again starts afresh, with nothing missed.
      if (stored) moveCursor('', stored.at);
      continue;
    }

    const cursor = cursorOf(ledger.state, source, now);
    const next = schedule.after(cursor) ?? nextAt;
    const isDue = next <= now;
    // The cursor comes first: if the write is torn after it, a slot is lost rather than fired twice.
    moveCursor(describeTiming(source), isDue ? now : cursor);
    if (isDue) runs.push(...admitSlots(ledger, config, source, dueSlots(source, schedule, cursor, now), now));
    nextAt = Math.min(nextAt, isDue ? (schedule.after(now) ?? nextAt) : next);
  }
  return { runs, nextAt };
}
