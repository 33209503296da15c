import { type BodyInput, splitPair, typedValue } from '../../core/body.ts';
import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { cellReader } from '../../core/data-tables/cells.ts';
import { everyRow, type Filter, parseFilter } from '../../core/data-tables/filter.ts';
import { changeMatching, matchingRows } from '../../core/data-tables/matching.ts';
import { toRow } from '../../core/data-tables/row-files.ts';
import type { Order, RowQuery } from '../../core/data-tables/rows.ts';
import { columnsOf, type DataTable, findColumn, findTable, type Row } from '../../core/data-tables/tables.ts';
import { CliError } from '../../core/errors.ts';
import { apiPath } from '../../core/http/query.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label } from '../../core/n8n/named.ts';
import { count } from '../../core/text.ts';
import { type Maybe, readObject } from './handlers.ts';

export interface Selection {
  table: string;
  filter: Maybe<string[]>;
  any: Maybe<boolean>;
}

export const filterOf = async ({ filter, any }: Selection, table: DataTable) =>
  filter?.length ? parseFilter(filter, table, any) : undefined;

/** Values of --set stay text until their column's type is known. As in filters, null and quotes are special. */
export function setValues(pairs: readonly string[] = []) {
  const entries = pairs.map((pair) => splitPair(pair, '--set'));
  return Object.fromEntries(
    entries.map(([name, text]) => [name, /^(null|".*")$/s.test(text) ? typedValue(text) : text]),
  );
}

function sortOrder(text: string, table: DataTable): Order {
  const [, name = '', direction = 'asc'] = /^(.*?)(?::(asc|desc))?$/is.exec(text) ?? [];
  return {
    column: findColumn(table, name, '--sort').name,
    direction: /desc/i.test(direction) ? 'desc' : 'asc',
  };
}

const columnNames = (table: DataTable) => [
  'id',
  ...columnsOf(table).map(({ name }) => name),
  'createdAt',
  'updatedAt',
];

/** Puts the keys in the order of the table, which n8n does not. */
export function arranger(table: DataTable): (row: Row) => Row {
  const blank = Object.fromEntries(columnNames(table).map((name) => [name, null]));
  return (row) => ({ ...blank, ...row });
}

/** A handler for one call. It learns its columns from the table, so that CSV has a header even with no rows. */
function rowsHandler<In extends Selection, Out>(
  run: (input: In, n8n: N8n, table: DataTable, ctx: Context) => Promise<Out>,
) {
  const columns: { key: string }[] = [];
  return {
    columns,
    async run(input: In, ctx: Context) {
      const n8n = await ctx.n8n();
      const table = await findTable(n8n, input.table);
      columns.push(...columnNames(table).map((key) => ({ key })));
      return run(input, n8n, table, ctx);
    },
  };
}

async function* exportRows(n8n: N8n, table: DataTable, query: RowQuery, ctx: Context) {
  const arrange = arranger(table);
  const progress = ctx.ui.progress('Reading rows');
  let done = 0;
  try {
    for await (const row of await matchingRows(n8n, table, query)) {
      if (++done % 1000 === 0) progress.count(done, query.limit);
      yield arrange(row);
    }
  } finally {
    progress.stop();
  }
}

type RowsInput = Selection & { search: Maybe; sort: Maybe; limit: Maybe<number> };

export const rows = () => ({
  ...rowsHandler(async (input: RowsInput, n8n, table, ctx) => {
    const { search, limit } = input;
    const sort = input.sort === undefined ? undefined : sortOrder(input.sort, table);
    return exportRows(n8n, table, { filter: await filterOf(input, table), search, sort, limit }, ctx);
  }),
  empty: 'No rows.',
});

async function requiredFilter(input: Selection & { all: Maybe<boolean> }, table: DataTable): Promise<Filter> {
  const filter = await filterOf(input, table);
  if (filter && input.all)
    throw new CliError('usage', '--all and --filter contradict each other.', 'Use one.');
  if (filter || input.all) return filter ?? everyRow;
  throw new CliError('usage', 'No rows are named.', 'Give --filter, such as --filter status=open, or --all.');
}

/** The rows that a change is about. They are counted only for a dry run or a question. */
async function affected(n8n: N8n, table: DataTable, filter: Filter, ctx: Context): Promise<string> {
  const isShown = ctx.dryRun || (ctx.effect === 'destructive' && !ctx.options.yes);
  let total = 0;
  if (isShown) for await (const _ of await matchingRows(n8n, table, { filter })) total++;
  return `${isShown ? count(total, 'row') : 'the matching rows'} of the data table ${label(table)}`;
}

export const update = defineHandler({
  async run(input: Selection & BodyInput & { all: Maybe<boolean> }, ctx) {
    const values = { ...(await readObject({ ...input, set: [] }, ctx)), ...setValues(input.set) };
    const n8n = await ctx.n8n();
    const table = await findTable(n8n, input.table);
    const filter = await requiredFilter(input, table);
    const cells = cellReader();
    const data = toRow(values, table, cells, () => 'The change');
    cells.finish();
    if (Object.keys(data).length === 0) {
      throw new CliError(
        'usage',
        'No values are given.',
        'Give them with --set COLUMN=VALUE, --data or --file.',
      );
    }
    const summary = `update ${await affected(n8n, table, filter, ctx)}`;
    const path = apiPath`/data-tables/${table.id}/rows/update`;
    const changed = await changeMatching(n8n, table, filter, (exact) => {
      // Without returnData, n8n answers "true" also where nothing matched.
      const body = { filter: exact, data, returnData: true };
      return n8n.perform({ effect: 'write', summary, method: 'PATCH', path, body });
    });
    if (changed.length > 0) return changed.map(arranger(table));
    const message = `No row of the data table "${table.name}" matches, so nothing was changed.`;
    throw new CliError(
      'not_found',
      message,
      'Try the filter with `rows`, or add the row with `upsert-rows`.',
    );
  },
  view: (changed) => `Updated ${count(changed.length, 'row')}.`,
});

export const remove = () => ({
  ...rowsHandler(async (input: Selection & { all: Maybe<boolean> }, n8n, table, ctx) => {
    const filter = await requiredFilter(input, table);
    const summary = `delete ${await affected(n8n, table, filter, ctx)}`;
    const path = apiPath`/data-tables/${table.id}/rows/delete`;
    const deleted = await changeMatching(n8n, table, filter, (exact) => {
      const query = { filter: JSON.stringify(exact), returnData: true };
      return n8n.perform({ effect: 'destructive', summary, method: 'DELETE', path, query });
    });
    return deleted.map(arranger(table));
  }),
  view: (deleted: Row[]) => `Deleted ${count(deleted.length, 'row')}.`,
});
