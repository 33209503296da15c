import { CliError } from '../errors.ts';
import { shorten } from '../text.ts';
import { type DateOrder, parseDate } from './dates.ts';
import { type DecimalMark, parseNumber } from './numbers.ts';
import type { Cell, TableColumn } from './tables.ts';

/** How the source is written, where the user has said so. */
export interface Notation {
  decimal?: DecimalMark | undefined;
  dateOrder?: DateOrder | undefined;
  keepTotals?: boolean | undefined;
}

/** Says where a value stands, such as `orders.csv, line 3`. Called only for an error. */
export type Place = () => string;

// Spreadsheets write these in their own language.
const truths = new Set(['true', 'yes', '1', 'wahr', 'vrai', 'verdadero', 'verdadeiro', 'vero', 'waar']);
const falsehoods = new Set(['false', 'no', '0', 'falsch', 'faux', 'falso', 'onwaar']);

function cellError(place: string, column: TableColumn, value: unknown, problem: string, hint: string) {
  const shown = shorten(JSON.stringify(value), 60);
  return new CliError('usage', `${place}, column "${column.name}": ${shown} ${problem}.`, hint, {
    code: 'invalid_value',
  });
}

export interface CellReader {
  read(value: unknown, column: TableColumn, place: Place): Cell;
  /** Must follow the last value: only the whole source shows whether 1.234 is one or a thousand. */
  finish(): void;
}

/** Turns the values of one source into those of the columns' types. `usual` is its likely decimal mark, if it has one. */
export function cellReader(notation: Notation = {}, usual: DecimalMark | null = 'point'): CellReader {
  const proven = new Set<DecimalMark>();
  const assumed = new Map<DecimalMark, CliError>();

  function readNumber(text: string, column: TableColumn, place: Place): number {
    const number = parseNumber(text.replace('−', '-'), notation.decimal);
    if (!number) {
      throw cellError(place(), column, text, 'is not a number', 'Write it like 1234.5, without a unit.');
    }
    if (number.losesDigits) {
      const hint = 'Keep such values in a column of the type string.';
      throw cellError(place(), column, text, 'has more digits than a number holds', hint);
    }
    if (number.mark && !number.mayBeThousands) proven.add(number.mark);
    else if (number.mark && !assumed.has(number.mark)) {
      const problem = `is ambiguous: it may be ${number.value} or ${text.replace(/[.,]/, '')}`;
      const hint =
        'Write it without a thousands separator, or for a file pass --decimal point or --decimal comma.';
      assumed.set(number.mark, cellError(place(), column, text, problem, hint));
    }
    return number.value;
  }

  function readDate(text: string, column: TableColumn, place: Place): string {
    const [date, other] = parseDate(text, notation.dateOrder);
    if (!date) {
      const hint = 'Write it like 2027-01-31 or 2027-01-31T09:00:00Z.';
      throw cellError(place(), column, text, 'is not a date', hint);
    }
    if (other) {
      const problem = `is ambiguous: it may be ${date.slice(0, 10)} or ${other.slice(0, 10)}`;
      const hint = 'Write it year first, or for a file pass --date-order dmy or --date-order mdy.';
      throw cellError(place(), column, text, problem, hint);
    }
    return date;
  }

  function readBoolean(text: string, column: TableColumn, place: Place): boolean {
    const word = text.toLowerCase();
    if (truths.has(word) || falsehoods.has(word)) return truths.has(word);
    throw cellError(place(), column, text, 'is not a boolean', 'Write true or false.');
  }

  const readers = { number: readNumber, date: readDate, boolean: readBoolean };

  return {
    read(value, column, place) {
      if (value === null || value === undefined) return null;
      if (typeof value === 'object') {
        const hint = 'A cell holds one plain value. Turn it into JSON text first.';
        throw cellError(place(), column, value, `does not fit a ${column.type} column`, hint);
      }
      if (typeof value === 'number') {
        if (column.type === 'number' && Number.isFinite(value)) return value;
        if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
          throw cellError(place(), column, value, 'has more digits than a number holds', 'Put it in quotes.');
        }
      }
      if (column.type === 'string') return String(value);
      const text = String(value).trim();
      return text === '' ? null : readers[column.type](text, column, place);
    },
    finish() {
      for (const [mark, doubt] of assumed) {
        const isContradicted = proven.has(mark === 'point' ? 'comma' : 'point');
        if (isContradicted || (mark !== usual && !proven.has(mark))) throw doubt;
      }
    },
  };
}
