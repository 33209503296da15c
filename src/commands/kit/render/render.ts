import { CliError } from '../../../core/errors.ts';
import { isObject, mapStrings, valueAt } from '../../../core/json.ts';
import { gather, inBatches, isStream } from '../../../core/streams.ts';
import type { Ui } from '../../../core/surroundings.ts';
import { oneLine, printable, printableJson } from '../../../core/text.ts';
import type { Column } from '../../../core/view.ts';
import type { Presenter } from '../dispatch.ts';
import { dieOnInterrupt } from '../interrupts.ts';
import type { Output } from '../output.ts';
import { cellValue, chooseColumns, plainText, project } from './columns.ts';
import { cellText, details, layOut } from './table.ts';

export interface Rendering {
  format: string;
  jq: string | undefined;
  columns: readonly string[] | undefined;
  /** Rows are written one by one as they come. */
  live: boolean;
  presenter: Presenter;
  out: Output;
  ui: Ui;
}

/** Rows are written this many at a time, so memory stays flat however long the list is. */
const batchSize = 250;

const json = (value: unknown, indent?: number) => printableJson(JSON.stringify(value, null, indent));
const asLine = (text: string) => (text === '' || text.endsWith('\n') ? text : `${text}\n`);

async function yaml(value: unknown): Promise<string> {
  const { stringify } = await import('yaml');
  // A YAML 1.1 reader must not take the text "no" or "12:30" for something else.
  return printableJson(stringify(value, { lineWidth: 0, aliasDuplicateObjects: false, compat: 'yaml-1.1' }));
}

/** Files and pipes get the data whole; a terminal gets it disarmed. */
const verbatim = (text: string, out: Output) => (out.isTerminal ? printable(text) : text);

export async function render(result: unknown, how: Rendering): Promise<void> {
  if (result === undefined) return;
  const { format, presenter, out } = how;
  const isList = isStream(result) || Array.isArray(result);
  const whole = async () => (isStream(result) ? gather(result) : result);

  if (how.jq !== undefined) {
    if (how.live && isStream(result)) {
      for await (const row of result) await renderFiltered(row, how.jq, how);
      return;
    }
    const value = await whole();
    dieOnInterrupt();
    return renderFiltered(value, how.jq, how);
  }
  const ownFormat = presenter.formats?.[format];
  if (ownFormat) return out.write(asLine(verbatim(ownFormat(await whole()), out)));
  const { view } = presenter;
  if (format === 'table' && view && !how.columns) {
    const document = presenter.document?.(result);
    if (document !== undefined) return out.write(verbatim(document, out));
    const show = (value: unknown) =>
      out.write(asLine(view(mapStrings(value, printable, printable), out.screen)));
    if (!how.live || !isStream(result)) return show(await whole());
    for await (const row of result) await show([row]);
    return;
  }
  return isList ? renderList(result, how) : renderOne(result, how);
}

async function renderFiltered(value: unknown, filter: string, how: Rendering): Promise<void> {
  const { runJq } = await import('./jq.ts');
  const values = await runJq(filter, value);
  if (['yaml', 'csv', 'id'].includes(how.format) || how.columns) {
    const filtered = values.length === 1 ? values[0] : values;
    return render(filtered, { ...how, jq: undefined, presenter: {} });
  }
  const indent = how.format === 'json' ? 2 : undefined;
  const lines = values.map((item) =>
    typeof item === 'string' ? verbatim(item, how.out) : json(item, indent),
  );
  await how.out.write(lines.map((line) => `${line}\n`).join(''));
}

async function renderOne(value: unknown, how: Rendering): Promise<void> {
  const { format, presenter, out } = how;
  if (format === 'csv' || format === 'id' || format === 'jsonl') return renderList([value], how);
  if (format === 'table' && !isObject(value)) return out.write(asLine(printable(plainText(value))));

  const columns = chooseColumns([value], presenter.columns, how.columns);
  if (format === 'table') {
    const shown = mapStrings(value, printable);
    const entries = columns.map(
      (column) => [column.key, column.text?.(shown) ?? cellValue(column, shown)] as const,
    );
    return out.write(asLine(details(entries, out.screen)));
  }
  const data = how.columns ? project(value, columns) : value;
  return out.write(format === 'yaml' ? await yaml(data) : `${json(data, 2)}\n`);
}

/** Turns batches of rows into text. `end` is not reached if the list fails, so cut JSON stays invalid. */
interface ListWriter {
  batch(rows: unknown[], columns: readonly Column[], isFirst: boolean): string | Promise<string>;
  end?(isEmpty: boolean): string | Promise<string>;
}

async function renderList(rows: AsyncIterable<unknown> | unknown[], how: Rendering): Promise<void> {
  const writer = await listWriter(how);
  let columns: readonly Column[] | undefined;
  const size = Array.isArray(rows) ? rows.length : how.live ? 1 : batchSize;
  for await (const batch of inBatches(rows, size)) {
    const isFirst = columns === undefined;
    columns ??= chooseColumns(batch, how.presenter.columns, how.columns);
    await how.out.write(await writer.batch(batch, columns, isFirst));
  }
  await how.out.write((await writer.end?.(columns === undefined)) ?? '');
}

async function listWriter(how: Rendering): Promise<ListWriter> {
  const { presenter, out } = how;
  const picked = (rows: unknown[], columns: readonly Column[]) =>
    how.columns ? rows.map((row) => project(row, columns)) : rows;

  // A list that never ends cannot be one JSON array.
  switch (how.live && how.format === 'json' ? 'jsonl' : how.format) {
    case 'json':
      return {
        batch: (rows, columns, isFirst) =>
          (isFirst ? '[' : ',') + json(picked(rows, columns), 2).slice(1, -2),
        end: (isEmpty) => (isEmpty ? '[]\n' : '\n]\n'),
      };
    case 'jsonl':
      return {
        batch: (rows, columns) =>
          picked(rows, columns)
            .map((row) => `${json(row)}\n`)
            .join(''),
      };
    case 'yaml':
      return {
        batch: (rows, columns) => yaml(picked(rows, columns)),
        end: (isEmpty) => (isEmpty ? '[]\n' : ''),
      };
    case 'id':
      return { batch: (rows) => rows.map((row) => idLine(row, presenter)).join('') };
    case 'csv': {
      const { csvLines } = await import('./csv.ts');
      const known = () => chooseColumns([], presenter.columns, how.columns);
      return {
        batch: (rows, columns, isFirst) => verbatim(csvLines(rows, columns, isFirst), out),
        end: (isEmpty) => (isEmpty && known().length > 0 ? csvLines([], known(), true) : ''),
      };
    }
    default:
      return tableWriter(how);
  }
}

function idLine(row: unknown, presenter: Presenter): string {
  if (isObject(row) && row.dryRun === true) return '';
  const id = presenter.idOf ? presenter.idOf(row) : isObject(row) ? valueAt(row, 'id') : row;
  if (id === undefined && !presenter.idOf) {
    throw new CliError(
      'usage',
      'This result has no ids for -o id to print.',
      'Pick a field with --jq instead.',
    );
  }
  return [id ?? []]
    .flat()
    .map((each) => `${oneLine(plainText(each))}\n`)
    .join('');
}

/** A table's widths depend on every row, so it is drawn at the end, from the cells alone. */
function tableWriter({ live, presenter, out, ui }: Rendering): ListWriter {
  const kept: string[][] = [];
  let keptColumns: Column<string[]>[] = [];
  let liveLine: ((row: unknown) => string) | undefined;
  return {
    batch(rows, columns) {
      if (live) {
        if (liveLine) return `${rows.map(liveLine).join('\n')}\n`;
        // Later rows may be wider than the first, so none is cut.
        const { text, line } = layOut(rows, columns, { ...out.screen, width: Number.POSITIVE_INFINITY });
        liveLine = line;
        return `${text}\n`;
      }
      keptColumns = columns.map((column, index) => ({ ...column, text: (cells) => cells[index] as string }));
      for (const row of rows) kept.push(columns.map((column) => cellText(column, row)));
      return '';
    },
    end(isEmpty) {
      if (isEmpty && out.isTerminal) ui.note(presenter.empty ?? 'Nothing found.');
      return kept.length > 0 ? `${layOut(kept, keptColumns, out.screen).text}\n` : '';
    },
  };
}
