import { Cron } from 'croner';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rhythmsOf, timesOver } from '../../src/core/health/rhythm.ts';
import { node, schedule } from '../support/workflows.ts';

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];
const cron = (expression) => schedule({ field: 'cronExpression', expression });
const longest = (trigger, at = '2027-01-06T12:00Z') =>
  rhythmsOf(trigger, Date.parse(at)).map((rhythm) => rhythm?.longestMs);

test('a cron that works is never overdue or doubled, in any time zone and across clock changes', () => {
  const field = (...choices) => fc.constantFrom(...choices);
  const expressions = fc
    .tuple(
      field('*', '0', '30', '*/7', '5,50'),
      field('*', '2', '9-17', '*/5'),
      field('*', '*', '1', '31'),
      field('*', '*', '1-5', '0'),
    )
    .map(([minutes, hours, days, weekdays]) => `${minutes} ${hours} ${days} * ${weekdays}`);
  const zones = field(
    'UTC',
    'America/New_York',
    'Europe/Berlin',
    'Asia/Kathmandu',
    'Pacific/Kiritimati',
    'Pacific/Pago_Pago',
  );
  const moments = fc
    .tuple(
      field('2027-03-14', '2027-03-28', '2027-10-31', '2027-11-07', '2028-02-28'),
      fc.integer({ min: 0, max: 3 * 1440 }),
    )
    .map(([date, minutes]) => Date.parse(date) + minutes * minute + 1500);
  fc.assert(
    fc.property(expressions, zones, moments, (expression, timezone, at) => {
      const [rhythm] = rhythmsOf(cron(expression), at);
      const runs = new Cron(expression, { timezone })
        .nextRuns(6, new Date(at - rhythm.longestMs - 1000))
        .map(Number);
      // The library leaves out the hour that clocks repeat, in which n8n's scheduler does run.
      const repeatedHour =
        rhythm.longestMs <= hour && /^(10-31|11-07)/.test(new Date(at).toJSON().slice(5)) ? hour : 0;
      expect(runs[0]).toBeLessThanOrEqual(at + repeatedHour);
      expect(timesOver(runs.reverse(), rhythm)).toBeUndefined();
    }),
    { seed: 6, numRuns: 60 },
  );
});

test('the bounds are tight enough to be of use', () => {
  expect(longest(cron('*/5 * * * *'))).toEqual([5 * minute]);
  expect(longest(cron('0 9 * * 1-5'))).toEqual([25 * hour]);
  expect(longest(cron('0 9 * * 1-5'), '2027-01-04T12:00Z')).toEqual([3 * day + hour]);
  expect(longest(cron('@daily'))).toEqual([25 * hour]);
  expect(longest(schedule({}))).toEqual([25 * hour]);
  expect(longest(schedule({ field: 'minutes' }))).toEqual([5 * minute]);
  expect(longest(schedule({ field: 'weeks', triggerAtDay: [1, 2, 3, 4, 5] }))).toEqual([25 * hour]);
  expect(
    longest(
      node('Old', 'cron', 1, { triggerTimes: { item: [{ mode: 'everyX', value: 10, unit: 'minutes' }] } }),
    ),
  ).toEqual([10 * minute]);
  expect(longest(node('Older', 'interval', 1, { interval: 15 }))).toEqual([15_000]);
});

test('a rule that only n8n can work out has no rhythm', () => {
  expect(longest(cron('={{ $vars.when }}'))).toEqual([undefined]);
  expect(longest(schedule({ field: 'minutes', minutesInterval: 'often' }))).toEqual([undefined]);
});

test('runs repeat with the period only where the schedule is registered more than once', () => {
  const rhythm = { shortestMs: minute };
  const times = (...seconds) => timesOver(seconds.map((second) => second * 1000).reverse(), rhythm);
  expect(times(0, 0, 60, 60)).toBe(2);
  expect(times(7, 41, 67, 101, 127, 161)).toBe(2);
  expect(times(0, 1, 2, 60, 61, 62)).toBe(3);
  expect(times(0, 60, 120, 180, 240, 300)).toBeUndefined();
  // A queue that lets a backlog go.
  expect(times(0, 1, 2, 3, 10, 70)).toBeUndefined();
});
