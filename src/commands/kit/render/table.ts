import stringWidth from 'fast-string-width';
import { oneLine } from '../../../core/text.ts';
import type { Column, Screen } from '../../../core/view.ts';
import { cellValue, plainText } from './columns.ts';

const gap = '  ';
const narrowestColumn = 12;
/** One very long cell must not push every other row that far out. */
const widestPadding = 130;

const widthOf = (text: string) => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text));

function cutTo(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let kept = '';
  for (const character of text) {
    if (widthOf(kept + character) >= width) break;
    kept += character;
  }
  return `${kept}…`;
}

/** Takes from the widest columns until the table fits. Ids are never cut, since they get copied. */
function fit(widths: number[], columns: readonly Column[], available: number): void {
  let excess = widths.reduce((sum, width) => sum + width + gap.length, -gap.length) - available;
  for (; excess > 0; excess--) {
    const shrinkable = widths.map((width, index) => (/id$/i.test(columns[index]?.key ?? '') ? 0 : width));
    const widest = Math.max(...shrinkable);
    if (widest <= narrowestColumn) return;
    widths[shrinkable.indexOf(widest)] = widest - 1;
  }
}

export const cellText = (column: Column, row: unknown): string =>
  oneLine(column.text ? column.text(row) : plainText(cellValue(column, row)));

const headerOf = ({ key, header }: Column) =>
  oneLine(header ?? key.replace(/\B[A-Z](?=[a-z])/g, ' $&').toUpperCase());

/** Lays out a header and rows with the widths that these rows need. `line` draws later rows alike. */
export function layOut<Row>(rows: readonly Row[], typedColumns: readonly Column<Row>[], screen: Screen) {
  const columns = typedColumns as readonly Column[];
  const headers = columns.map(headerOf);
  const textsOf = (row: Row) => columns.map((column) => cellText(column, row));
  const cells = rows.map(textsOf);
  const widths = headers.map((header, index) =>
    cells.reduce((most, texts) => Math.max(most, widthOf(texts[index] as string)), widthOf(header)),
  );
  const mayCut = Number.isFinite(screen.width);
  widths.forEach((width, index) => {
    widths[index] = Math.min(width, mayCut ? screen.width : widestPadding);
  });
  fit(widths, columns, screen.width);

  const draw = (texts: string[], paint: (text: string, column: Column) => string) =>
    texts
      .map((text, index) => {
        const width = widths[index] as number;
        const shown = mayCut ? cutTo(text, width) : text;
        const padding = ' '.repeat(Math.max(width - widthOf(shown), 0));
        return (shown && paint(shown, columns[index] as Column)) + padding;
      })
      .join(gap)
      .trimEnd();
  const paintCell = (text: string, column: Column) => column.paint?.(text, screen) ?? text;

  const lines = [draw(headers, screen.color.dim), ...cells.map((texts) => draw(texts, paintCell))];
  return { text: lines.join('\n'), line: (row: Row) => draw(textsOf(row), paintCell) };
}

/** A borderless table of any length, cut to fit a terminal. */
export const table = <Row>(rows: readonly Row[], columns: readonly Column<Row>[], screen: Screen): string =>
  layOut(rows, columns, screen).text;

/** One resource as aligned `name  value` lines, without the empty ones. */
export function details(entries: readonly (readonly [string, unknown])[], screen: Screen): string {
  const shown = entries
    .map(([name, value]) => [oneLine(name), plainText(value)] as const)
    .filter(([, text]) => text);
  const width = Math.max(0, ...shown.map(([name]) => widthOf(name))) + gap.length;
  return shown
    .map(([name, text]) => screen.color.dim(name.padEnd(width)) + text.replace(/[\r\n]+/g, ' '))
    .join('\n');
}
