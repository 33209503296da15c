import { Readable } from 'node:stream';
import { CsvError, type Options, parse } from 'csv-parse';
import { unescapeFormula } from '../csv-text.ts';
import { CliError } from '../errors.ts';
import { count } from '../text.ts';
import { cellReader, type Notation } from './cells.ts';
import { type DataTable, findColumn, type Row, systemColumns, type TableColumn } from './tables.ts';

/** Null is a cell with nothing in it, as opposed to `""`. */
type CsvRecord = (string | null)[];

const unreadable = (message: string, hint: string) =>
  new CliError('usage', message, hint, { code: 'unreadable' });

/** A column's name holds no punctuation, so the header shows how the file is written. */
function dialectOf(text: string) {
  const [declaration = '', declared] = /^"?sep=(.)"?(?:\r\n?|\n)/i.exec(text) ?? [];
  const header = /^.*\w.*$/m.exec(text.slice(declaration.length, 1024 * 1024))?.[0] ?? '';
  // With one column there is no delimiter, and a comma is part of the value.
  const delimiter = declared ?? /[,;\t|]/.exec(header)?.[0] ?? '\0';
  // A program that quotes the header quotes everything, and its "" is just an empty cell.
  const marksEmptyText = !header.startsWith('"') && /(?<![^,;\t|\r\n])""(?![^,;\t|\r\n])/.test(text);
  const options: Options = {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    ltrim: delimiter !== '\t' && header.includes(`${delimiter} `),
    ...(marksEmptyText && { cast: (value, { quoting }) => (value === '' && !quoting ? null : value) }),
  };
  return { options, marksEmptyText, start: declaration.length };
}

function* slicesOf(bytes: Buffer) {
  const size = 64 * 1024;
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

function headerColumns(record: CsvRecord, table: DataTable, place: string) {
  const columns = record.map((name) => (name?.trim() ? findColumn(table, name.trim(), place) : undefined));
  const repeated = columns.find((column, index) => column && columns.indexOf(column) !== index);
  if (repeated)
    throw unreadable(`${place} names the column "${repeated.name}" twice.`, 'Remove one of them.');
  return columns;
}

const lineBreaksIn = (record: CsvRecord) =>
  record.reduce((sum, cell) => sum + (cell?.match(/\r\n?|\n/g)?.length ?? 0), 0);

/** The rows of a CSV file with a header. The last check is made when the last row has been read. */
export async function* csvRows(text: string, name: string, table: DataTable, notation: Notation) {
  const { options, marksEmptyText, start } = dialectOf(text);
  const cells = cellReader(notation, options.delimiter === ';' ? 'comma' : 'point');
  let columns: (TableColumn | undefined)[] | undefined;
  let line = start > 0 ? 2 : 1;
  const place = () => `${name}, line ${line}`;

  function toRow(record: CsvRecord, named: (TableColumn | undefined)[]): Row {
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
      const cell = record[index] ?? null;
      const value = cell ? unescapeFormula(cell) : marksEmptyText ? cell : null;
      row[column.name] = cells.read(value, column, place);
    });
    return row;
  }

  const records: AsyncIterable<CsvRecord> = Readable.from(slicesOf(Buffer.from(text.slice(start)))).pipe(
    parse(options),
  );
  try {
    for await (const record of records) {
      const isBlank = record.every((cell) => !cell?.trim() && !(marksEmptyText && cell === ''));
      if (!isBlank && columns) yield toRow(record, columns);
      else if (!isBlank) columns = headerColumns(record, table, place());
      line += 1 + lineBreaksIn(record);
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const problem = error.code === 'CSV_QUOTE_NOT_CLOSED' ? 'a quote is never closed' : error.message;
    throw unreadable(
      `${place()} is not valid CSV: ${problem}.`,
      'Write a quote inside a value as two quotes.',
    );
  }
  cells.finish();
}
