import { stringify } from 'csv-stringify/sync';
import { escapeFormula } from '../../../core/csv-text.ts';
import type { Column } from '../../../core/view.ts';
import { cellValue, plainText } from './columns.ts';

const cell = (value: unknown) => (typeof value === 'string' ? escapeFormula(value) : value);

/** Null is an empty cell and the empty string is `""`, so that a reader can tell them apart. */
export function csvLines(rows: readonly unknown[], columns: readonly Column[], withHeader: boolean): string {
  const records = rows.map((row) => columns.map((column) => cell(cellValue(column, row))));
  if (withHeader) records.unshift(columns.map(({ key }) => cell(key)));
  return stringify(records, { quoted_match: /^$|\r/, cast: { boolean: plainText } });
}
