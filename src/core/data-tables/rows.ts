import { CliError } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import { largestPage, type N8n } from '../n8n/client.ts';
import { label, type Named } from '../n8n/named.ts';
import { gather } from '../streams.ts';
import { count } from '../text.ts';
import type { Filter } from './filter.ts';
import { type Cell, type Row, systemColumns } from './tables.ts';

export interface Order {
  column: string;
  direction: 'asc' | 'desc';
}

export interface RowQuery {
  filter?: Filter | undefined;
  search?: string | undefined;
  sort?: Order | undefined;
  limit?: number | undefined;
}

const pagesAhead = 4;
/** The share of a range's ids that must be rows for ranges to pay. */
const denseShare = 0.8;

/**
 * Pages by id, not by offset, so rows that are deleted meanwhile make it skip none. While the ids have few
 * gaps, the next ranges of them are known in advance and are fetched side by side.
 */
async function* pagesById(
  n8n: N8n,
  path: string,
  { filter, search, limit }: RowQuery,
): AsyncGenerator<Row[]> {
  let left = limit ?? Number.POSITIVE_INFINITY;
  function request(after: number, upTo?: number) {
    const filters = [...(filter?.filters ?? []), { columnName: 'id', condition: 'gt', value: after }];
    if (upTo !== undefined) filters.push({ columnName: 'id', condition: 'lte', value: upTo });
    const reply = n8n.get<{ data: Row[]; nextCursor?: string | null }>(path, {
      limit: Math.min(largestPage, left),
      sortBy: 'id:asc',
      filter: JSON.stringify({ type: 'and', filters }),
      search,
    });
    // Its failure is met when its turn comes.
    reply.catch(() => {});
    return { reply, isRange: upTo !== undefined };
  }

  const queue = [request(0)];
  let requestedUpTo = 0;
  let isDense = false;
  for (let next = queue.shift(); next; next = queue.shift()) {
    const { data, nextCursor } = await next.reply;
    left -= data.length;
    if (next.isRange) isDense &&= data.length >= denseShare * largestPage;
    else if (nextCursor && data.length > 0 && left > 0) {
      requestedUpTo = Number(data.at(-1)?.id);
      isDense = limit === undefined && data.length >= denseShare * (requestedUpTo - Number(data[0]?.id));
    } else return yield data;

    for (; isDense && queue.length < pagesAhead; requestedUpTo += largestPage) {
      queue.push(request(requestedUpTo, requestedUpTo + largestPage));
    }
    if (queue.length === 0) queue.push(request(requestedUpTo));
    yield data;
  }
}

/** No value comes first, as on SQLite. Dates are ISO text in UTC. */
const compareCells = (a: Cell = null, b: Cell = null): number =>
  a === null || b === null ? Number(b === null) - Number(a === null) : Number(a > b) - Number(a < b);

/** The rows of a table with their system columns, by id unless `sort` is given. For a user's filter, see `matchingRows`. */
export async function* readRows(n8n: N8n, table: Named, query: RowQuery = {}): AsyncGenerator<Row> {
  const { filter, search, sort, limit } = query;
  // n8n sorts the whole table anew for each page, and 2.8 leaves the order of ties open, which can skip rows.
  if (sort && limit === undefined) {
    const rows = await gather(readRows(n8n, table, { filter, search }));
    const sign = sort.direction === 'asc' ? 1 : -1;
    return yield* rows.sort((a, b) => sign * compareCells(a[sort.column], b[sort.column]));
  }
  const path = apiPath`/data-tables/${table.id}/rows`;
  const sortBy = sort ? `${sort.column}:${sort.direction}` : 'id:asc';
  // n8n's filters do not nest, so "or" leaves no room for a condition on the id.
  const pages =
    sort || filter?.type === 'or'
      ? n8n.pages<Row>(path, { filter: JSON.stringify(filter), search, sortBy }, { limit })
      : pagesById(n8n, path, query);
  for await (const page of pages) yield* page;
}

/** One request's worth of rows. */
export interface Batch {
  rows: number;
  body: Buffer;
}

/** Under the 1 MiB that nginx allows a request by default. */
const largestBatchBytes = 900 * 1024;
const largestBatchRows = 5000;

/** Packs rows into request bodies, which take far less memory than the rows. */
export async function* batchesOf(rows: AsyncIterable<Row> | Iterable<Row>): AsyncGenerator<Batch> {
  let texts: string[] = [];
  let bytes = 0;
  const batch = () => ({ rows: texts.length, body: Buffer.from(`{"data":[${texts.join()}]}`) });
  for await (const row of rows) {
    const text = JSON.stringify(row);
    const size = Buffer.byteLength(text) + 1;
    if (texts.length === largestBatchRows || (texts.length > 0 && bytes + size > largestBatchBytes)) {
      yield batch();
      texts = [];
      bytes = 0;
    }
    texts.push(text);
    bytes += size;
  }
  if (texts.length > 0) yield batch();
}

/** n8n stores a batch whole or not at all. */
export async function insertBatch(n8n: N8n, table: Named, { rows, body }: Batch): Promise<void> {
  const summary = `add ${count(rows, 'row')} to the data table ${label(table)}`;
  const path = apiPath`/data-tables/${table.id}/rows`;
  const reply = await n8n.perform<{ insertedRows?: number }>({
    effect: 'write',
    summary,
    method: 'POST',
    path,
    body,
  });
  if ((reply?.insertedRows ?? rows) !== rows) {
    const message = `n8n counted ${reply.insertedRows} rows when asked to ${summary}.`;
    throw new CliError('unknown', message, 'Look at the table before you repeat this.');
  }
}

async function* withoutSystemColumns(rows: AsyncIterable<Row> | Iterable<Row>) {
  for await (const row of rows) {
    yield Object.fromEntries(
      Object.entries(row).filter(([key]) => !systemColumns.some(({ name }) => name === key)),
    );
  }
}

/** Streams rows as `readRows` gives them into a table, and gives their number. */
export async function insertRows(
  n8n: N8n,
  table: Named,
  rows: AsyncIterable<Row> | Iterable<Row>,
  onProgress?: (inserted: number) => void,
): Promise<number> {
  let inserted = 0;
  for await (const batch of batchesOf(withoutSystemColumns(rows))) {
    await insertBatch(n8n, table, batch);
    inserted += batch.rows;
    onProgress?.(inserted);
  }
  return inserted;
}
