import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isQuiet } from '../../src/core/triggers/admission.ts';
import { dueSlots } from '../../src/core/triggers/sources/due.ts';
import { lastSlots, nextSlots, scheduleOf } from '../../src/core/triggers/sources/schedule.ts';

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];

/** For 2027: the offset in hours at New Year, and each change with the offset after it. */
const zones = {
  'America/New_York': [-5, ['2027-03-14T07:00Z', -4], ['2027-11-07T06:00Z', -5]],
  'Europe/Berlin': [1, ['2027-03-28T01:00Z', 2], ['2027-10-31T01:00Z', 1]],
  'Australia/Melbourne': [11, ['2027-04-03T16:00Z', 10], ['2027-10-02T16:00Z', 11]],
  'America/Santiago': [-3, ['2027-04-04T03:00Z', -4], ['2027-09-05T04:00Z', -3]],
};
const [yearStart, yearEnd] = [Date.parse('2027-01-01T00:00Z'), Date.parse('2028-01-01T00:00Z')];

function wallClock(zone, moment) {
  const [first, ...changes] = zones[zone];
  return moment + hour * (changes.findLast(([at]) => Date.parse(at) <= moment)?.[1] ?? first);
}

/** The moments at which the wall clock first reaches or passes one of these times of day. */
function expectedSlots(zone, times) {
  const slots = [];
  let reached = wallClock(zone, yearStart);
  for (let moment = yearStart; moment < yearEnd; moment += 30 * minute) {
    const wall = wallClock(zone, moment);
    if (times.some((time) => wall - ((wall - time) % day) > reached)) slots.push(moment);
    reached = Math.max(reached, wall);
  }
  return slots;
}

describe.each(Object.keys(zones))('%s', (timezone) => {
  test.each([
    ['0 0 * * *', [0]],
    ['30 1 * * *', [1.5]],
    ['30 2,23 * * *', [2.5, 23.5]],
  ])('"%s" fires once for each time of each day of a year', (cron, hours) => {
    const times = hours.map((time) => time * hour);
    const expected = expectedSlots(timezone, times);
    const schedule = scheduleOf({ cron, timezone });
    expect(expected.length).toBeGreaterThanOrEqual(365 * times.length - 1);
    expect(nextSlots(schedule, yearStart, expected.length)).toEqual(expected);
    expect(lastSlots(schedule, yearStart, yearEnd - 1, 1000)).toEqual(expected);
  });

  test('an hourly pattern keeps its pace through both changes', () => {
    for (const [change] of zones[timezone].slice(1)) {
      const from = Date.parse(change) - 3 * hour;
      const slots = nextSlots(scheduleOf({ cron: '0 * * * *', timezone }), from, 6);
      expect(slots).toEqual([1, 2, 3, 4, 5, 6].map((hours) => from + hours * hour));
    }
  });
});

test('however the looks fall around a clock change, each slot is due exactly once', () => {
  const changes = Object.entries(zones).flatMap(([timezone, [, ...list]]) =>
    list.map(([at]) => ({ timezone, from: Date.parse(at) - 3 * hour })),
  );
  const timings = ['30 2 * * *', '0 0 * * *', '30 1,23 * * *', '*/20 * * * *', '15 */2 * * *']
    .map((cron) => ({ cron }))
    .concat({ every: '45m' });
  const pause = fc.oneof(fc.integer({ min: 1, max: 2 * hour }), fc.constantFrom(1, 999, 30 * minute, hour));
  const property = fc.property(
    fc.constantFrom(...changes),
    fc.constantFrom(...timings),
    fc.array(pause, { minLength: 6, maxLength: 12 }),
    ({ timezone, from }, timing, pauses) => {
      const schedule = scheduleOf({ ...timing, timezone });
      const fired = [];
      let now = from;
      for (const ms of pauses) {
        fired.push(...dueSlots({ catchUp: 'all', catchUpLimit: 100 }, schedule, now, now + ms).slots);
        now += ms;
      }
      expect(fired).toEqual(nextSlots(schedule, from, fired.length + 1).filter((slot) => slot <= now));
    },
  );
  fc.assert(property, { seed: 5, numRuns: 150 });
});

test.each([
  ['none', 10 * minute, [], 'Missed 5 slots, from 2027-01-01T01:00:00.000Z to 2027-01-01T05:00:00.000Z'],
  ['none', minute, [5], 'Missed 4 slots'],
  ['one', 10 * minute, [5], 'Missed 4 slots'],
  ['all', 10 * minute, [3, 4, 5], 'Missed 2 slots'],
])('catchUp %s, %d ms after the last slot', (catchUp, late, hours, missed) => {
  const now = yearStart + 5 * hour + late;
  expect(dueSlots({ catchUp, catchUpLimit: 3 }, scheduleOf({ every: '1h' }), yearStart, now)).toEqual({
    slots: hours.map((count) => yearStart + count * hour),
    missed: expect.stringContaining(missed),
  });
});

test('a year of missed slots is not counted one by one', () => {
  const due = dueSlots({ catchUp: 'one' }, scheduleOf({ every: '1s' }), yearStart, yearEnd);
  expect(due).toEqual({
    slots: [yearEnd],
    missed: expect.stringContaining('over 999 slots, from 2027-01-01'),
  });
});

test.each([
  ['22:00', '7:00', ['22:00', '23:59', '00:00', '06:59'], ['07:00', '12:00', '21:59']],
  ['09:00', '17:00', ['09:00', '16:59'], ['08:59', '17:00', '00:00']],
])("quiet hours from %s to %s follow the source's time zone", (from, to, quiet, loud) => {
  const source = { quietHours: { from, to }, timezone: 'Europe/Berlin' };
  const isQuietAt = (time) => isQuiet(source, Date.parse(`2027-07-01T${time}+02:00`));
  expect([...quiet, ...loud].filter(isQuietAt)).toEqual(quiet);
});
