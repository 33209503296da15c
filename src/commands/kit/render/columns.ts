import { CliError } from '../../../core/errors.ts';
import { isObject, valueAt } from '../../../core/json.ts';
import { didYouMean } from '../../../core/suggest.ts';
import { someOf } from '../../../core/text.ts';
import type { Column } from '../../../core/view.ts';

export const cellValue = (column: Column, row: unknown): unknown =>
  column.value ? column.value(row) : valueAt(row, column.key);

/** A value as plain text: nothing for null, and JSON for what has parts. */
export function plainText(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

const keysOf = (rows: readonly unknown[]) =>
  new Set(rows.flatMap((row) => (isObject(row) ? Object.keys(row) : [])));

/** The columns asked for, or else the declared ones, or else every field of the rows. */
export function chooseColumns(
  rows: readonly unknown[],
  declared: readonly Column[] | undefined,
  asked: readonly string[] | undefined,
): readonly Column[] {
  if (!asked?.length) {
    if (declared) return declared;
    if (rows.some((row) => !isObject(row))) return [{ key: 'value', value: (row) => row }];
    return [...keysOf(rows)].map((key) => ({ key }));
  }
  const known = keysOf(rows);
  for (const { key } of declared ?? []) known.add(key);
  return asked.map((key) => {
    if (rows.length > 0 && !known.has(key) && !known.has(key.split('.')[0] as string)) {
      const hint = `${didYouMean(key, known)}The fields are ${someOf([...known], 40)}.`;
      throw new CliError('usage', `--columns names "${key}", which the result does not have.`, hint);
    }
    return { ...declared?.find((column) => column.key === key), key, header: key.toUpperCase() };
  });
}

/** The row with these fields only. A field that the row really has keeps its own value. */
export const project = (row: unknown, columns: readonly Column[]): Record<string, unknown> =>
  Object.fromEntries(
    columns.map((column) => [column.key, valueAt(row, column.key) ?? cellValue(column, row) ?? null]),
  );
