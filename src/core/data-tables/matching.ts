// On SQLite, n8n stores "2027-03-01 12:00" and compares it as text with "2027-03-01T00:00Z", so within the
// day that a filter names, every row counts as earlier. Only `>` and `<=` a day's last millisecond come out
// right on every database. Other conditions on dates are widened to those, and then decided here.

import type { N8n } from '../n8n/client.ts';
import { take } from '../streams.ts';
import { parseDate } from './dates.ts';
import type { Condition, Filter } from './filter.ts';
import { type RowQuery, readRows } from './rows.ts';
import { type DataTable, type Row, systemColumns } from './tables.ts';

const dayMs = 86_400_000;
/** A delete sends its filter in the URL, of which proxies take 8 KiB. */
const idsPerFilter = 50;

interface Translated {
  /** Together these match every row that the condition does. */
  sent: Condition[];
  /** Given where they match more. */
  holds?: (row: Row) => boolean;
}

function translate(given: Condition, table: DataTable): Translated {
  const { columnName, condition = 'eq', value } = given;
  const column = [...table.columns, ...systemColumns].find(({ name }) => name === columnName);
  const time =
    column?.type === 'date' && typeof value === 'string' ? Date.parse(parseDate(value)[0] ?? '') : Number.NaN;
  if (Number.isNaN(time)) return { sent: [given] };

  const timeOf = (row: Row) => Date.parse(String(row[columnName]));
  const bound = (sign: string, ms: number) => ({ columnName, condition: sign, value: new Date(ms).toJSON() });
  const endOfDayUpTo = (ms: number) => Math.floor((ms + 1) / dayMs) * dayMs - 1;
  const after = (ms: number) => bound('gt', endOfDayUpTo(ms));
  const edge = condition === 'gte' || condition === 'lt' ? time - 1 : time;
  const unlessExact = (holds: (row: Row) => boolean) => edge !== endOfDayUpTo(edge) && { holds };

  switch (condition) {
    case 'gt':
    case 'gte':
      return { sent: [after(edge)], ...unlessExact((row) => timeOf(row) > edge) };
    case 'lt':
    case 'lte':
      return { sent: [bound('lte', edge)], ...unlessExact((row) => timeOf(row) <= edge) };
    case 'eq':
      return { sent: [after(time - 1), bound('lte', time)], holds: (row) => timeOf(row) === time };
    case 'neq':
      return { sent: [], holds: (row) => timeOf(row) !== time };
    default:
      return { sent: [given] };
  }
}

/** The part of a filter that n8n can be trusted with, and the tests that are left. */
function split({ type, filters }: Filter, table: DataTable) {
  const parts = filters.map((condition) => translate(condition, table));
  const sent = parts.flatMap((part) => (part.holds && type === 'or' ? [] : part.sent));
  return { sent: { type, filters: sent }, tests: parts.flatMap(({ holds }) => holds ?? []) };
}

async function idsOf(rows: AsyncIterable<Row>): Promise<number[]> {
  const ids = [];
  for await (const { id } of rows) ids.push(Number(id));
  return ids;
}

async function* keeping(rows: AsyncIterable<Row>, isKept: (row: Row) => boolean) {
  for await (const row of rows) if (isKept(row)) yield row;
}

/** The rows that a user's query really matches. */
export async function matchingRows(n8n: N8n, table: DataTable, query: RowQuery): Promise<AsyncIterable<Row>> {
  if (!query.filter) return readRows(n8n, table, query);
  const { sent, tests } = split(query.filter, table);
  const isAny = sent.type === 'or';
  // n8n applies a search to the last condition of an "or" alone.
  if (tests.length === 0 && !(isAny && query.search)) return readRows(n8n, table, { ...query, filter: sent });

  const filter = sent.filters.length > 0 ? sent : undefined;
  const matched = new Set(isAny && filter ? await idsOf(readRows(n8n, table, { filter })) : []);
  const isKept = (row: Row) =>
    isAny
      ? matched.has(Number(row.id)) || tests.some((holds) => holds(row))
      : tests.every((holds) => holds(row));
  const candidates = readRows(n8n, table, { ...query, filter: isAny ? undefined : filter, limit: undefined });
  return take(keeping(candidates, isKept), query.limit);
}

/** One or more filters for a write, which together match exactly the rows that a user's filter means. */
async function exactFilters(n8n: N8n, table: DataTable, filter: Filter): Promise<Filter[]> {
  const { sent, tests } = split(filter, table);
  if (tests.length === 0) return [sent];
  const found = await idsOf(await matchingRows(n8n, table, { filter }));
  // No row has the id 0.
  const ids = found.length > 0 ? found : [0];
  return Array.from({ length: Math.ceil(ids.length / idsPerFilter) }, (_, index) => ({
    type: 'or',
    filters: ids
      .slice(index * idsPerFilter, (index + 1) * idsPerFilter)
      .map((value) => ({ columnName: 'id', condition: 'eq', value })),
  }));
}

/** Runs a write on exactly the rows that a user's filter means, and gives the rows that it returns. */
export async function changeMatching(
  n8n: N8n,
  table: DataTable,
  filter: Filter,
  write: (exact: Filter) => Promise<Row | Row[]>,
): Promise<Row[]> {
  const changed = [];
  for (const exact of await exactFilters(n8n, table, filter)) changed.push(await write(exact));
  return changed.flat();
}
