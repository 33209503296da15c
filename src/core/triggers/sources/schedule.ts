import { Cron } from 'croner';
import { parseDuration } from '../../time.ts';
import type { Timing } from '../config/types.ts';
import { clockChange, isRepeated, type Zone, zoneOf } from './zone.ts';

export interface Schedule {
  /** The first slot that is later than this moment. Both are in milliseconds. */
  after(moment: number): number | undefined;
}

/** Intervals count from the epoch, so every process finds the same slots and a restart shifts none. */
const intervalSchedule = (ms: number): Schedule => ({
  after: (moment) => (Math.floor(moment / ms) + 1) * ms,
});

/** croner only matches times of the wall clock. Given a zone, it drops a time in a gap that ends at midnight. */
function cronSchedule(pattern: string, zone: Zone): Schedule {
  const cron = new Cron(pattern, { utcOffset: 0, sloppyRanges: true });
  const isFixed = pattern.toLowerCase() !== '@hourly' && !/^(\S+\s+)?\S*[*?/]/.test(pattern);

  function after(moment: number): number | undefined {
    for (let passed = moment, anchor = moment; ; ) {
      const offset = zone(anchor);
      const time = cron.nextRun(new Date(passed + offset))?.getTime();
      if (time === undefined) return undefined;
      const slot = time - offset;
      const change = clockChange(zone, anchor, slot);
      if (change !== undefined) {
        if (isFixed && time < change + zone(change)) return change;
        [passed, anchor] = [change - 1, change];
      } else if (isFixed && isRepeated(zone, slot)) [passed, anchor] = [slot, slot];
      else return slot;
    }
  }
  return { after };
}

/** Checking a file parses its patterns, and using it need not do so again. */
const parsed = new Map<string, Schedule>();

export function scheduleOf({ cron, every, timezone }: Timing): Schedule | undefined {
  if (!cron) return every ? intervalSchedule(parseDuration(every) as number) : undefined;
  const name = `${cron}\n${timezone}`;
  const schedule = parsed.get(name) ?? cronSchedule(cron.trim(), zoneOf(timezone));
  parsed.set(name, schedule);
  return schedule;
}

/** Empty for a source without a schedule. */
export function describeTiming({ cron, every, timezone }: Timing): string {
  if (cron) return timezone ? `${cron} (${timezone})` : cron;
  return every ? `every ${every}` : '';
}

const lastMoment = Date.UTC(9999, 11, 31);

export function nextSlots(schedule: Schedule, from: number, most: number, to = lastMoment): number[] {
  const slots: number[] = [];
  while (slots.length < most) {
    const slot = schedule.after(slots.at(-1) ?? from);
    if (slot === undefined || slot > to) break;
    slots.push(slot);
  }
  return slots;
}

/** The latest slots after `from` and up to `to`, oldest first. */
export function lastSlots(schedule: Schedule, from: number, to: number, most: number): number[] {
  for (let span = 60_000; ; span *= 2) {
    const slots = nextSlots(schedule, Math.max(from, to - span), Infinity, to);
    if (slots.length >= most || to - span <= from) return slots.slice(-most);
  }
}
