import Table from 'cli-table3';
import type { Column, Screen } from '../../../core/view.ts';
import { cellText, table } from './table.ts';

/** cli-table3 takes time quadratic in its rows. */
const mostBoxedRows = 60;

/** A small table with borders, for the parts of one resource. Falls back to plain where it would not fit. */
export function box<Row>(rows: readonly Row[], columns: readonly Column<Row>[], screen: Screen): string {
  if (rows.length > mostBoxedRows) return table(rows, columns, screen);
  const drawn = new Table({
    head: columns.map(({ key, header }) => screen.color.bold(header ?? key.toUpperCase())),
    style: { head: [], border: [], compact: true },
  });
  for (const row of rows) {
    drawn.push(
      columns.map((column) => {
        const text = cellText(column as Column, row);
        return column.paint?.(text, screen) ?? text;
      }),
    );
  }
  const text = drawn.toString();
  return text.indexOf('\n') > screen.width ? table(rows, columns, screen) : text;
}
