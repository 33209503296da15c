import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { unescapeFormula } from '../csv-text.ts';
import { CliError } from '../errors.ts';
import { count } from '../text.ts';
import { cellReader, type Notation } from './cells.ts';
import type { DecimalMark } from './numbers.ts';
import { type DataTable, findColumn, type Row, systemColumns, type TableColumn } from './tables.ts';
import { totalsFinder } from './totals.ts';

const unreadable = (message: string, hint: string) =>
  new CliError('usage', message, hint, { code: 'unreadable' });

const lineBreaksIn = (text: string) => text.match(/\r\n?|\n/g)?.length ?? 0;

const badQuote = (place: string) =>
  unreadable(
    `${place} has a quoted value that is not closed properly.`,
    'End it with a quote, and write a quote inside it as two quotes.',
  );

interface Dialect {
  delimiter: string;
  spaceAfterDelimiter: boolean;
  /** Its `""` is then just an empty cell. */
  quotesEverything: boolean;
}

/** A column's name holds no punctuation, so the header shows how the file is written. */
function dialectOf(text: string): Dialect {
  const header = /^.*\w.*$/m.exec(text.slice(0, 65_536))?.[0] ?? '';
  // With one column there is no delimiter, and a comma is part of the value.
  const delimiter = /[,;\t|]/.exec(header)?.[0] ?? '\0';
  return {
    delimiter,
    spaceAfterDelimiter: delimiter !== '\t' && header.includes(`${delimiter} `),
    quotesEverything: header.startsWith('"'),
  };
}

/** Spreadsheets of every language write tabs, and one column shows nothing. */
const usualMarks: Record<string, DecimalMark> = { ',': 'point', '|': 'point', ';': 'comma' };

/** Stands for `""` on its way through the parser, which tells it from an empty cell only at thrice the time. */
const emptyText = randomUUID();
/** Stands for a value whose quote was left open, which the parser would let swallow the rows after it. */
const openQuote = randomUUID();

function markQuotedCells(text: string, dialect: Dialect): string {
  const boundary = `[^${dialect.delimiter}\\r\\n]`;
  const padding = dialect.spaceAfterDelimiter ? '[ \\t]*' : '';
  const quotedCell = new RegExp(
    `"(?<=(?<!${boundary})${padding}")[^"]*(?:""[^"]*)*("?)(?=(${boundary})|)`,
    'g',
  );
  return text.replace(quotedCell, (cell, closingQuote, straggler) => {
    if (!closingQuote || straggler) return openQuote;
    return cell === '""' && !dialect.quotesEverything ? emptyText : cell;
  });
}

/** What n8n takes in one request, and so the most that a row can be. */
const overlongLine = new RegExp(`^[^\\r\\n]{${16 * 1024 * 1024}}`, 'm');

function bytesToParse(text: string, name: string, dialect: Dialect): Buffer {
  try {
    if (!overlongLine.test(text)) return Buffer.from(markQuotedCells(text, dialect));
  } catch (error) {
    // Millions of quotes in one value exhaust the stack of a regular expression.
    if (!(error instanceof RangeError)) throw error;
  }
  const message = `${name} has a line of 16 MiB or more, or a value with millions of quotes.`;
  throw new CliError('usage', message, 'Check that it is CSV, with a line for each row.', {
    code: 'too_large',
  });
}

function* slicesOf(bytes: Buffer) {
  const size = 64 * 1024;
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

function headerColumns(record: string[], table: DataTable, place: string) {
  const columns = record.map((name) =>
    name.trim() && name !== emptyText ? findColumn(table, name.trim(), place) : undefined,
  );
  const repeated = columns.find((column, index) => column && columns.indexOf(column) !== index);
  if (repeated)
    throw unreadable(`${place} names the column "${repeated.name}" twice.`, 'Remove one of them.');
  return columns;
}

/** The rows of a CSV file with a header. The last check is made when the last row has been read. */
export async function* csvRows(file: string, name: string, table: DataTable, notation: Notation) {
  // Excel's line that names the delimiter.
  const text = file.replace(/^"?sep=."?(?=[\r\n])/i, '');
  const dialect = dialectOf(text);
  const cells = cellReader(notation, usualMarks[dialect.delimiter] ?? null);
  const isTotals = totalsFinder(notation.decimal);
  let header = '';
  let columns: (TableColumn | undefined)[] | undefined;
  let line = 1;
  const place = () => `${name}, line ${line}`;

  function toRow(record: string[], named: (TableColumn | undefined)[]): Row {
    const width = named.findLastIndex(Boolean) + 1;
    if (record.length < width || record.some((cell, index) => cell && !named[index])) {
      throw unreadable(
        `${place()} has ${count(record.length, 'cell')}, but the header names ${count(named.filter(Boolean).length, 'column')}.`,
        'Give every column a name and every row all its cells, and quote values that hold the delimiter.',
      );
    }
    const row: Row = {};
    named.forEach((column, index) => {
      if (!column || systemColumns.includes(column)) return;
      const cell = record[index];
      const value = cell === emptyText ? '' : cell ? unescapeFormula(cell) : null;
      row[column.name] = cells.read(value, column, place);
    });
    return row;
  }

  function refuseNonData(record: string[], content: string): void {
    if (content === header && record.length > 1) {
      throw unreadable(`${place()} repeats the header.`, 'Remove that line.');
    }
    if (!notation.keepTotals && isTotals(record)) {
      const hint = 'Remove that line, or pass --keep-totals if it is data.';
      throw unreadable(`${place()} is a row of totals, not data.`, hint);
    }
  }

  const parser = parse({
    delimiter: dialect.delimiter,
    ltrim: dialect.spaceAfterDelimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
  });
  Readable.from(slicesOf(bytesToParse(text, name, dialect))).pipe(parser);
  try {
    for await (const record of parser as AsyncIterable<string[]>) {
      const content = record.join(' ');
      if (content.includes(openQuote)) throw badQuote(place());
      const isBlank = !/\S/.test(content);
      if (!isBlank && columns) {
        refuseNonData(record, content);
        yield toRow(record, columns);
      } else if (!isBlank) {
        columns = headerColumns(record, table, `${place()} (the header)`);
        header = content;
      }
      line += 1 + lineBreaksIn(content);
    }
  } catch (error) {
    throw error instanceof CsvError ? badQuote(place()) : error;
  }
  cells.finish();
}
