import { Cron } from 'croner';
import { canonicalJson, isObject, type JsonObject, valueAt } from '../json.ts';
import type { WorkflowNode } from '../workflows/types.ts';

const minute = 60_000;
const hour = 60 * minute;
const day = 24 * hour;

/**
 * How often one rule of a schedule fires. The API does not give the instance's time zone, and n8n picks
 * the seconds itself, so these are bounds and not times.
 */
export interface Rhythm {
  /** A working schedule has fired within this long before the moment in question. */
  longestMs: number;
  /** No two runs are closer. */
  shortestMs: number;
}

/** Clocks go back by an hour once a year. */
const steady = (ms: number): Rhythm => ({ longestMs: ms < 2 * hour ? ms : ms + hour, shortestMs: ms });

/** n8n writes these as a cron step, which starts anew with each minute, hour or day. */
const stepped = (size: number, cycle: number, unitMs: number): Rhythm => ({
  longestMs: steady(size * unitMs).longestMs,
  shortestMs: Math.min(size, cycle % size || size) * unitMs,
});

const presets: Record<string, string> = {
  '@secondly': '* * * * * *',
  '@minutely': '* * * * *',
  '@weekdays': '0 0 * * 1-5',
  '@weekends': '0 0 * * 0,6',
};

function cronRhythm(expression: string, at: number): Rhythm | undefined {
  const pattern = presets[expression.toLowerCase()] ?? expression;
  try {
    const cron = new Cron(pattern, { utcOffset: 0, sloppyRanges: true });
    const isHourly = /^(\S+\s+){1,2}\*(\s+\*){3}$/.test(pattern);
    // The worst case over every time zone. Within an hour, they differ only by quarters.
    const [latest, earliest] = isHourly ? [at + 45 * minute, at] : [at + 14 * hour, at - 12 * hour];
    let longestMs = 0;
    let previous = Number.POSITIVE_INFINITY;
    for (let wall = latest; wall >= earliest; wall -= 15 * minute) {
      if (previous >= wall) previous = Number(cron.previousRuns(1, new Date(wall))[0]);
      longestMs = Math.max(longestMs, wall - previous);
    }
    const next = cron.nextRuns(12, new Date(at - Math.min(longestMs * 6, 366 * day))).map(Number);
    const shortestMs = Math.min(...next.slice(1).map((time, index) => time - (next[index] as number)));
    return longestMs > 0 ? { longestMs: longestMs + (isHourly ? 0 : hour), shortestMs } : undefined;
  } catch {
    return undefined;
  }
}

/** February and the short months have no run on a late day. */
const monthly = (months: number, dayOfMonth: number): Rhythm => ({
  longestMs: months * 31 * day * (dayOfMonth > 28 ? 3 : 1) + hour,
  shortestMs: 28 * day,
});

function ruleRhythm(rule: JsonObject, at: number): Rhythm | undefined {
  const field = String(rule.field ?? 'days');
  const size = Number(rule[`${field}Interval`] ?? { seconds: 30, minutes: 5 }[field] ?? 1);
  if (!(size >= 1)) return undefined;
  switch (field) {
    case 'cronExpression':
      return cronRhythm(String(rule.expression).replace(/^=/, '').trim(), at);
    case 'seconds':
      return stepped(size, 60, 1000);
    case 'minutes':
      return stepped(size, 60, minute);
    case 'hours':
      return stepped(size, 24, hour);
    case 'days':
      // n8n counts every year as 365 days.
      return { ...steady(size * day), ...(size > 1 && { longestMs: (size + 1) * day + hour }) };
    case 'weeks': {
      const days = [rule.triggerAtDay ?? 0].flat().join(',') || '*';
      if (size > 1) return { longestMs: (size + 1) * 7 * day, shortestMs: day };
      return cronRhythm(`${rule.triggerAtMinute ?? 0} ${rule.triggerAtHour ?? 0} * * ${days}`, at);
    }
    case 'months':
      return monthly(size, Number(rule.triggerAtDayOfMonth ?? 1));
    default:
      return undefined;
  }
}

/** A time of the Cron node, which came before the Schedule Trigger, as a rule of the latter. */
function ruleOfCronTime(time: JsonObject): JsonObject {
  const { mode = 'everyDay', unit = 'hours', value = 2, cronExpression = '* * * * * *' } = time;
  const rules: Record<string, JsonObject> = {
    everyMinute: { field: 'minutes', minutesInterval: 1 },
    everyHour: { field: 'hours' },
    everyDay: { field: 'days' },
    everyWeek: { field: 'days', daysInterval: 7 },
    everyMonth: { field: 'months', triggerAtDayOfMonth: time.dayOfMonth },
    everyX: { field: unit, [`${unit}Interval`]: value },
  };
  return rules[String(mode)] ?? { field: 'cronExpression', expression: cronExpression };
}

/** One for each rule of the node; undefined for a rule that only n8n can work out. */
export function rhythmsOf({ type, parameters = {} }: WorkflowNode, at: number): (Rhythm | undefined)[] {
  if (type.endsWith('.interval')) {
    const unitMs = { minutes: minute, hours: hour }[String(parameters.unit)] ?? 1000;
    const ms = Number(parameters.interval ?? 1) * unitMs;
    return [ms > 0 ? steady(ms) : undefined];
  }
  const listAt = (path: string, fallback: unknown) =>
    [valueAt(parameters, path) ?? fallback].flat().filter(isObject);
  const rules = type.endsWith('.cron')
    ? listAt('triggerTimes.item', []).map(ruleOfCronTime)
    : listAt('rule.interval', {});
  // A rule that is there twice is meant once, and its second run is a doubled one.
  const distinct = new Map(rules.map((rule) => [canonicalJson(rule), rule]));
  return [...distinct].map(([text, rule]) => (text.includes('{{') ? undefined : ruleRhythm(rule, at)));
}

/** Enough runs to see that a schedule fires three times over. */
export const telltaleRuns = 6;

/**
 * How many times over a schedule fires, by its newest start times; undefined for once. Runs that a busy
 * queue lets go together are close too, but only a second registration repeats with the schedule's period.
 */
export function timesOver(newestFirst: readonly number[], { shortestMs }: Rhythm): number | undefined {
  const repeatsEvery = (step: number) =>
    newestFirst.length >= 2 * step &&
    newestFirst.slice(step).every((time, index) => {
      const gap = (newestFirst[index] as number) - time;
      return Math.abs(gap - shortestMs) <= Math.min(shortestMs / 5, 10 * minute);
    });
  return repeatsEvery(1) ? undefined : [2, 3].find(repeatsEvery);
}
