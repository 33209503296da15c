// n8n's scheduler (the `cron` package) reads a narrower grammar than other libraries: no "?", "L", "W" or "#".

const fields = [
  { name: 'second', low: 0, high: 59 },
  { name: 'minute', low: 0, high: 59 },
  { name: 'hour', low: 0, high: 23 },
  { name: 'day of the month', low: 1, high: 31 },
  { name: 'month', low: 1, high: 12 },
  { name: 'day of the week', low: 0, high: 7 },
];

const preset = /^@(yearly|monthly|weekly|daily|hourly|minutely|secondly|weekdays|weekends)$/;
const months = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const weekdays = 'sun mon tue wed thu fri sat'.split(' ');
const daysInMonth = [0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

function numberFor(word: string): string {
  if (months.includes(word)) return String(months.indexOf(word) + 1);
  return weekdays.includes(word) ? String(weekdays.indexOf(word)) : word;
}

/** The values that a field stands for; undefined where it is not valid. */
function valuesOf(text: string, low: number, high: number): Set<number> | undefined {
  const values = new Set<number>();
  for (const part of text.replace(/[a-z]{3}/g, numberFor).split(',')) {
    const [, from, to, step] =
      /^(\d+)(?:-(\d+))?(?:\/(\d+))?$/.exec(part.replace(/^\*/, `${low}-${high}`)) ?? [];
    const [first, last, stride] = [Number(from), Number(to ?? (step ? high : from)), Number(step ?? 1)];
    if (!(low <= first && first <= last && last <= high && stride > 0)) return undefined;
    for (let value = first; value <= last; value += stride) values.add(value);
  }
  return values;
}

/** Why n8n cannot run on this cron expression, if it cannot. */
export function cronFault(expression: string): string | undefined {
  const text = expression.toLowerCase();
  if (preset.test(text)) return undefined;
  const parts = text.split(/\s+/).filter(Boolean);
  if (parts.length < 5 || parts.length > 6) return `it needs 5 or 6 fields, and has ${parts.length}`;
  if (parts.length === 5) parts.unshift('0');

  const values = fields.map(({ low, high }, index) => valuesOf(parts[index] as string, low, high));
  const wrong = values.indexOf(undefined);
  const field = fields[wrong];
  if (field) return `"${parts[wrong]}" is no ${field.name} (${field.low}-${field.high})`;

  const [, , , days, chosenMonths, chosenWeekdays] = values.map((set) => [...(set ?? [])]) as number[][];
  // A day of the week that is restricted comes due by itself.
  if (new Set(chosenWeekdays?.map((day) => day % 7)).size < 7) return undefined;
  const exists = chosenMonths?.some((month) => days?.some((day) => day <= (daysInMonth[month] as number)));
  return exists ? undefined : 'those months have no such day';
}
