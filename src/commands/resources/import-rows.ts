import type { BodyInput } from '../../core/body.ts';
import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import type { Notation } from '../../core/data-tables/cells.ts';
import type { Filter } from '../../core/data-tables/filter.ts';
import { changeMatching } from '../../core/data-tables/matching.ts';
import { documentRows, rowsOfText } from '../../core/data-tables/row-files.ts';
import { batchesOf, insertBatch } from '../../core/data-tables/rows.ts';
import {
  type DataTable,
  findColumn,
  findTable,
  type Row,
  systemColumns,
} from '../../core/data-tables/tables.ts';
import { parseJson } from '../../core/documents.ts';
import { CliError } from '../../core/errors.ts';
import { apiPath } from '../../core/http/query.ts';
import { label } from '../../core/n8n/named.ts';
import { inputName, readUserFile } from '../../core/store/user-files.ts';
import { gather } from '../../core/streams.ts';
import { withProgress } from '../../core/surroundings.ts';
import { count } from '../../core/text.ts';
import type { Maybe } from './handlers.ts';
import { arranger, filterOf, type Selection, setValues } from './rows.ts';

/** Above the 200 MiB that n8n allows all its data tables together. */
const largestFileBytes = 256 * 1024 * 1024;

type RowsInput = BodyInput & Notation & { table: string };

/** The rows of --file or --data, each with the values of --set; or the one row that --set gives. */
async function* givenRows(input: RowsInput, table: DataTable, ctx: Context): AsyncGenerator<Row> {
  const { file, data } = input;
  if (file !== undefined && data !== undefined) {
    throw new CliError('usage', '--file and --data both give rows.', 'Use one of them.');
  }
  if (file !== undefined && /\.(xls[xmb]?|ods|numbers)$/i.test(file)) {
    const hint = 'Save the sheet as "CSV UTF-8", and give that file.';
    throw new CliError('usage', `${file} is a workbook, which cannot be read.`, hint, { code: 'unreadable' });
  }
  const [shared] = input.set?.length ? [...documentRows(setValues(input.set), '--set', table, input)] : [];
  let rows: AsyncIterable<Row> | Iterable<Row>;
  if (file !== undefined) {
    rows = await rowsOfText(await readUserFile(ctx, file, largestFileBytes), inputName(file), table, input);
  } else if (data !== undefined) rows = documentRows(await parseJson(data, '--data'), '--data', table, input);
  else if (shared) rows = [shared];
  else
    throw new CliError('usage', 'No rows are given.', 'Give them with --file, --data or --set COLUMN=VALUE.');

  let isEmpty = true;
  for await (const row of rows) {
    isEmpty = false;
    yield shared ? { ...row, ...shared } : row;
  }
  // An empty table exports as nothing in JSON Lines, but so does a command that failed.
  if (isEmpty) ctx.ui.warn('The input holds no rows.');
}

async function* skipping(rows: AsyncIterable<Row>, amount: number) {
  let seen = 0;
  for await (const row of rows) if (++seen > amount) yield row;
}

export const add = defineHandler({
  async run(input: RowsInput & { skip: Maybe<number> }, ctx) {
    const { skip = 0 } = input;
    const n8n = await ctx.n8n();
    const table = await findTable(n8n, input.table);
    const rows = givenRows(input, table, ctx);
    const batches = await gather(batchesOf(skip > 0 ? skipping(rows, skip) : rows));
    const total = batches.reduce((sum, batch) => sum + batch.rows, 0);
    await n8n.permit({
      effect: 'write',
      summary: `add ${count(total, 'row')} to the data table ${label(table)}`,
    });

    let done = 0;
    await withProgress(ctx.ui, 'Adding rows', async (progress) => {
      for (const batch of batches) {
        progress.count(done, total);
        await insertBatch(n8n, table, batch).catch((error) => {
          if (!(error instanceof CliError) || batches.length === 1) throw error;
          const isOpen = error.kind === 'unknown' || error.kind === 'cancelled';
          const otherwise = isOpen
            ? `, or --skip ${skip + done + batch.rows} if that request was stored`
            : '';
          throw error.retold(
            `${error.message} ${done} of ${total} rows were added before that.`,
            `${error.hint} Resume with --skip ${skip + done}${otherwise}.`,
          );
        });
        done += batch.rows;
      }
    });
    return { id: table.id, name: table.name, insertedRows: total };
  },
  view: ({ name, insertedRows }) => `Added ${count(insertedRows, 'row')} to "${name}".`,
});

interface Upsert {
  filter: Filter;
  data: Row;
}

function byKeys(rows: Row[], keys: readonly string[], table: DataTable): Upsert[] {
  const columns = keys.map((key) => findColumn(table, key, '--key'));
  if (columns.some((column) => systemColumns.includes(column))) {
    const hint = "Use one of the table's own columns, or `update-rows --filter id=1`.";
    throw new CliError('usage', '--key cannot be a column that n8n fills in itself.', hint);
  }
  return rows.map((data, index) => {
    const filters = columns.map(({ name }) => {
      const value = data[name] ?? null;
      if (value !== null) return { columnName: name, condition: 'eq', value };
      throw new CliError(
        'usage',
        `Row ${index + 1} has no value for the key "${name}".`,
        'Give every row one.',
      );
    });
    return { filter: { type: 'and', filters }, data };
  });
}

/** n8n adds only `data`, so a new row would not match the filter and the next call would add another. */
function byFilter(row: Row, filter: Filter, table: DataTable): Upsert {
  const identifying = filter.filters.filter(
    ({ columnName, condition = 'eq' }) =>
      filter.type === 'and' && condition === 'eq' && table.columns.some(({ name }) => name === columnName),
  );
  const values = Object.fromEntries(identifying.map(({ columnName, value }) => [columnName, value]));
  return { filter, data: { ...values, ...row } };
}

function upsertsOf(rows: Row[], filter: Maybe<Filter>, keys: Maybe<string[]>, table: DataTable): Upsert[] {
  if (keys?.length && !filter) return byKeys(rows, keys, table);
  if (filter && !keys?.length && rows.length === 1) return [byFilter(rows[0] as Row, filter, table)];
  const hint = 'Give --filter with exactly one row, or --key COLUMN with any number of rows.';
  throw new CliError('usage', 'It is not clear which stored rows to match.', hint);
}

export const upsert = defineHandler({
  async run(input: RowsInput & Selection & { key: Maybe<string[]> }, ctx) {
    const n8n = await ctx.n8n();
    const table = await findTable(n8n, input.table);
    const rows = await gather(givenRows(input, table, ctx));
    const upserts = upsertsOf(rows, await filterOf(input, table), input.key, table);
    const summary = `update or add ${count(upserts.length, 'row')} in the data table ${label(table)}`;
    await n8n.permit({ effect: 'write', summary });

    const path = apiPath`/data-tables/${table.id}/rows/upsert`;
    return withProgress(ctx.ui, 'Writing rows', async (progress) => {
      const stored: Row[][] = [];
      for (const { filter, data } of upserts) {
        progress.count(stored.length, upserts.length);
        const reply = changeMatching(n8n, table, filter, (exact) => {
          const body = { filter: exact, data, returnData: true };
          return n8n.perform({ effect: 'write', summary, method: 'POST', path, body });
        });
        stored.push(
          await reply.catch((error) => {
            if (!(error instanceof CliError) || stored.length === 0) throw error;
            const message = `${error.message} ${stored.length} of ${upserts.length} rows were written before that.`;
            throw error.retold(message, `${error.hint} Repeating an upsert adds no row twice.`);
          }),
        );
      }
      return stored.flat().map(arranger(table));
    });
  },
  view: (stored) => `Updated or added ${count(stored.length, 'row')}.`,
});
