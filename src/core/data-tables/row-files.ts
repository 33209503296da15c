import { parseDocument, parseJson } from '../documents.ts';
import { CliError } from '../errors.ts';
import { isObject, tryParseJson } from '../json.ts';
import { type CellReader, cellReader, type Notation, type Place } from './cells.ts';
import { type DataTable, findColumn, type Row, systemColumns } from './tables.ts';

/** One object as a row: with the table's own column names and types, and without system columns. */
export function toRow(value: unknown, table: DataTable, cells: CellReader, place: Place): Row {
  if (!isObject(value)) {
    const hint = 'A row is an object with column names as keys, such as {"status":"open"}.';
    throw new CliError('usage', `${place()} is not a row.`, hint, { code: 'unreadable' });
  }
  const row: Row = {};
  for (const [key, cell] of Object.entries(value)) {
    const column = table.columns.find(({ name }) => name === key) ?? findColumn(table, key, place());
    if (systemColumns.includes(column)) continue;
    if (Object.hasOwn(row, column.name)) {
      throw new CliError(
        'usage',
        `${place()} names the column "${column.name}" twice.`,
        'Remove one of them.',
      );
    }
    row[column.name] = cells.read(cell, column, place);
  }
  return row;
}

/** The rows of a list, of n8n's `{"data": [...]}`, or of one object. */
export function* documentRows(document: unknown, name: string, table: DataTable, notation: Notation) {
  const cells = cellReader(notation);
  const items = isObject(document) && Array.isArray(document.data) ? document.data : [document].flat();
  for (const [index, item] of items.entries())
    yield toRow(item, table, cells, () => `${name}, row ${index + 1}`);
  cells.finish();
}

async function* jsonLineRows(text: string, name: string, table: DataTable, notation: Notation) {
  const cells = cellReader(notation);
  let number = 0;
  const place = () => `${name}, line ${number}`;
  for (const line of text.split(/\r\n?|\n/)) {
    number++;
    if (line.trim()) yield toRow(tryParseJson(line) ?? (await parseJson(line, place())), table, cells, place);
  }
  cells.finish();
}

/** The rows of CSV, JSON, JSON Lines or (by the name's ending) YAML. A check may fail after the last row. */
export async function rowsOfText(
  text: string,
  name: string,
  table: DataTable,
  notation: Notation = {},
): Promise<AsyncIterable<Row> | Iterable<Row>> {
  const isJsonLines = /^\s*\{.*\}[ \t]*[\r\n]\s*\{/.test(text);
  if (isJsonLines) return jsonLineRows(text, name, table, notation);
  if (/^\s*[[{]/.test(text)) return documentRows(await parseJson(text, name), name, table, notation);
  if (/\.(json|ya?ml)$/i.test(name))
    return documentRows(await parseDocument(text, name, { numbersAsText: true }), name, table, notation);
  return (await import('./csv-rows.ts')).csvRows(text, name, table, notation);
}
