import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { isQuiet } from '../../src/core/triggers/admission.ts';
import { dueSlots } from '../../src/core/triggers/sources/due.ts';
import { lastSlots, nextSlots, scheduleOf } from '../../src/core/triggers/sources/schedule.ts';

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];

const [yearStart, yearEnd] = [Date.parse('2027-01-01T00:00Z'), Date.parse('2028-01-01T00:00Z')];

/** Reads a zone's clock through Date, which the product does not use for a named zone. */
function inZone(timezone, read) {
  vi.stubEnv('TZ', timezone);
  try {
    return read((moment) => moment - new Date(moment).getTimezoneOffset() * minute);
  } finally {
    vi.unstubAllEnvs();
  }
}

/** The days, in UTC, on which some zone changes its clocks. Zones that change alike count once. */
function clockChanges(from, to) {
  const changes = new Map();
  for (const timezone of Intl.supportedValuesOf('timeZone')) {
    inZone(timezone, (wall) => {
      for (let start = from; start < to; start += day) {
        if (wall(start + day) - wall(start) === day) continue;
        const hours = Array.from({ length: 25 }, (_, index) => wall(start + index * hour));
        changes.set(hours.join(), { timezone, start });
      }
    });
  }
  return [...changes.values()];
}

/** Steps through time as cron does: a fixed time fires when the clock first reaches or passes it. */
function expectedSlots({ timezone, isFixed, matches, from, to }) {
  const step = 15 * minute;
  return inZone(timezone, (wall) => {
    const slots = [];
    for (let moment = from - day, reached = wall(moment); moment <= to; moment += step) {
      let isDue = !isFixed && matches(new Date(wall(moment)));
      for (; isFixed && reached < wall(moment); reached += step) isDue ||= matches(new Date(reached + step));
      if (isDue && moment > from) slots.push(moment);
    }
    return slots;
  });
}

const changes = [
  ...clockChanges(yearStart, yearEnd),
  // A whole day was skipped, and three hours were repeated.
  { timezone: 'Pacific/Apia', start: Date.parse('2011-12-30') },
  { timezone: 'Antarctica/Casey', start: Date.parse('2018-03-10') },
];

test("every zone's clock changes give the slots that cron would", () => {
  expect(changes.length).toBeGreaterThan(50);
  const pattern = fc.record({
    minutes: fc.subarray([0, 15, 30, 45], { minLength: 1 }),
    hours: fc.subarray([0, 1, 2, 3, 4, 12, 22, 23], { minLength: 1 }),
    isFixed: fc.boolean(),
    isYearly: fc.boolean(),
    lead: fc.nat(96),
  });
  for (const [seed, { timezone, start }] of changes.entries()) {
    const property = fc.property(pattern, ({ minutes, hours, isFixed, isYearly, lead }) => {
      const date = new Date(start);
      const days = isYearly ? `${date.getUTCDate()} ${date.getUTCMonth() + 1}` : '* *';
      const schedule = scheduleOf({ cron: `${isFixed ? minutes : '*/15'} ${hours} ${days} *`, timezone });
      const matches = (time) =>
        (!isFixed || minutes.includes(time.getUTCMinutes())) &&
        hours.includes(time.getUTCHours()) &&
        (!isYearly || time.getUTCDate() === date.getUTCDate());
      const [from, to] = [start - day + lead * 15 * minute, start + 2 * day];
      const expected = expectedSlots({ timezone, isFixed, matches, from, to });
      expect(lastSlots(schedule, from, to, 1000)).toEqual(expected);
      if (isYearly && lead < 40) expect(nextSlots(schedule, from - 300 * day, 1000, to)).toEqual(expected);
    });
    fc.assert(property, { seed, numRuns: 5 });
  }
});

test.each([
  ['30 23 * * *', 'America/Nuuk', '2027-03-27T12:00Z', ['03-28T01:00', '03-29T00:30']],
  ['30 23 * * *', 'America/Nuuk', '2027-03-28T00:59:59.999Z', ['03-28T01:00', '03-29T00:30']],
  ['@daily', 'America/Santiago', '2027-09-04T12:00Z', ['09-05T04:00', '09-06T03:00']],
  ['30 2 * * *', 'Europe/Berlin', '2027-10-30T12:00Z', ['10-31T00:30', '11-01T01:30']],
  ['30 2 * * *', 'Europe/Berlin', '2027-10-31T01:10Z', ['11-01T01:30', '11-02T01:30']],
  ['@hourly', 'Europe/Berlin', '2027-10-30T23:30Z', ['10-31T00:00', '10-31T01:00', '10-31T02:00']],
  ['0 9 13 * FRI', 'Asia/Kathmandu', '2027-01-07T00:00Z', ['01-08T03:15', '01-13T03:15']],
])('"%s" in %s, from %s', (cron, timezone, from, times) => {
  const slotsOf = (timing) => nextSlots(scheduleOf(timing), Date.parse(from), times.length);
  const expected = times.map((time) => Date.parse(`2027-${time}Z`));
  expect(slotsOf({ cron, timezone })).toEqual(expected);
  expect(inZone(timezone, () => slotsOf({ cron }))).toEqual(expected);
});

test('however the looks fall around a clock change, each slot is due exactly once', () => {
  const timings = ['30 2 * * *', '0 0 * * *', '30 1,23 * * *', '*/20 * * * *', '15 */2 * * *']
    .map((cron) => ({ cron }))
    .concat({ every: '45m' });
  const pause = fc.oneof(fc.integer({ min: 1, max: 6 * hour }), fc.constantFrom(1, 999, 30 * minute, hour));
  const property = fc.property(
    fc.constantFrom(...changes),
    fc.constantFrom(...timings),
    fc.array(pause, { minLength: 6, maxLength: 12 }),
    ({ timezone, start: from }, timing, pauses) => {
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
