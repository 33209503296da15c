import { Cron } from 'croner';
import { parseDuration } from '../../time.ts';
import type { Timing } from '../config/types.ts';

/** Slots are moments in milliseconds. Both functions leave out the moment that they are given. */
export interface Schedule {
  after(moment: number): number | undefined;
  before(moment: number): number | undefined;
}

/** Intervals count from the epoch, so every process finds the same slots and a restart shifts none. */
const intervalSchedule = (ms: number): Schedule => ({
  after: (moment) => (Math.floor(moment / ms) + 1) * ms,
  before: (moment) => (Math.ceil(moment / ms) - 1) * ms,
});

function cronSchedule(pattern: string, timezone: string | undefined): Schedule {
  // With this rule "30 2,14 * * *" is a fixed time too, as it is for Vixie cron.
  const options = { timezone, fixedTimeRule: 'no-wildcard', sloppyRanges: true } as const;
  const cron = new Cron(pattern.trim(), options);
  return {
    after: (moment) => cron.nextRun(new Date(moment))?.getTime(),
    // croner drops the milliseconds, which would hide a slot in the same second.
    before: (moment) => cron.previousRuns(1, new Date(Math.ceil(moment / 1000) * 1000))[0]?.getTime(),
  };
}

/** Checking a file parses its patterns, and using it need not do so again. */
const parsed = new Map<string, Schedule>();

export function scheduleOf({ cron, every, timezone }: Timing): Schedule | undefined {
  if (!cron) return every ? intervalSchedule(parseDuration(every) as number) : undefined;
  const name = `${cron}\n${timezone}`;
  const schedule = parsed.get(name) ?? cronSchedule(cron, timezone);
  parsed.set(name, schedule);
  return schedule;
}

/** Empty for a source without a schedule. */
export function describeTiming({ cron, every, timezone }: Timing): string {
  if (cron) return timezone ? `${cron} (${timezone})` : cron;
  return every ? `every ${every}` : '';
}

export function nextSlots(schedule: Schedule, from: number, most: number): number[] {
  const slots: number[] = [];
  while (slots.length < most) {
    const slot = schedule.after(slots.at(-1) ?? from);
    if (slot === undefined) break;
    slots.push(slot);
  }
  return slots;
}

/** The latest slots after `from` and up to `to`, oldest first. */
export function lastSlots(schedule: Schedule, from: number, to: number, most: number): number[] {
  const slots: number[] = [];
  while (slots.length < most) {
    const slot = schedule.before(slots.at(-1) ?? to + 1);
    if (slot === undefined || slot <= from) break;
    slots.push(slot);
  }
  return slots.reverse();
}
