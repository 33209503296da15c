import { type Field, type Fields, fieldLabel, type InputOf, type RawInput } from '../../core/command.ts';
import { CliError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import { parseDuration } from '../../core/time.ts';

type Reject = (wanted: string, advice?: string) => never;

function readText(value: unknown, field: Field, reject: Reject): string {
  // An id may well arrive as a JSON number.
  if (typeof value !== 'string' && typeof value !== 'number') return reject('must be text');
  const text = String(value);
  if (!field.choices) return text;
  const choice = field.choices.find((candidate) => candidate.toLowerCase() === text.toLowerCase());
  return choice ?? reject(`must be one of ${field.choices.join(', ')}`, didYouMean(text, field.choices));
}

function readValue(value: unknown, field: Field, reject: Reject): unknown {
  switch (field.type) {
    case 'string':
      // An unset shell variable must not quietly mean "any" or "the default".
      if (value === '' && (field.positional || field.complete || field.path)) reject('is empty');
      return readText(value, field, reject);
    case 'boolean':
      return typeof value === 'boolean' ? value : reject('must be true or false');
    case 'integer': {
      const number = /^-?\d+$/.test(String(value)) ? Number(value) : Number.NaN;
      const least = field.min ?? 0;
      return Number.isSafeInteger(number) && number >= least
        ? number
        : reject(`must be a whole number from ${least} up`);
    }
    case 'duration': {
      const ms =
        parseDuration(String(value)) ??
        reject('must be a number with a unit, such as 500ms, 30s, 5m, 2h or 7d');
      return ms < (field.min ?? 0) ? reject(`must be at least ${field.min}ms`) : ms;
    }
    case 'json':
      return typeof value === 'string' ? value : JSON.stringify(value);
    case 'list': {
      const split = (item: unknown) =>
        field.commas && typeof item === 'string'
          ? item.split(',').flatMap((part) => part.trim() || [])
          : [item];
      return [value]
        .flat()
        .flatMap(split)
        .map((item) => readText(item, field, reject));
    }
  }
}

/** Checks raw values, from a command line or from JSON, and gives them their types and defaults. */
export function readInput<F extends Fields>(fields: F, raw: RawInput, hint: string): InputOf<F> {
  const stray = Object.keys(raw).find((key) => !Object.hasOwn(fields, key));
  if (stray !== undefined) {
    throw new CliError(
      'usage',
      `Unknown argument "${stray}".`,
      didYouMean(stray, Object.keys(fields)) + hint,
    );
  }

  const input: Record<string, unknown> = {};
  for (const [key, field] of Object.entries(fields)) {
    const reject: Reject = (wanted, advice = '') => {
      throw new CliError('usage', `${fieldLabel(key, field)} ${wanted}.`, advice + hint);
    };
    const given = raw[key] ?? field.default;
    const value = given === undefined ? undefined : readValue(given, field, reject);
    if (field.required && (value === undefined || (Array.isArray(value) && value.length === 0)))
      reject('is missing');
    input[key] = value;
  }
  return input as InputOf<F>;
}
