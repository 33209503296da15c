import { CliError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import type { Named } from '../n8n/named.ts';
import {
  findResource,
  listResource,
  looksLikeId,
  perform,
  type Resource,
  route,
} from '../resources/resource.ts';
import { gather } from '../streams.ts';
import { didYouMean } from '../suggest.ts';
import { someOf } from '../text.ts';

export const columnTypes = ['string', 'number', 'boolean', 'date'] as const;

export interface TableColumn {
  id?: string;
  name: string;
  type: (typeof columnTypes)[number];
  index?: number;
}

export interface DataTable extends Named {
  columns: TableColumn[];
  projectId?: string;
  sizeBytes?: number;
  createdAt?: string;
  updatedAt?: string;
}

export type Cell = string | number | boolean | null;
export type Row = Record<string, Cell>;

/** n8n fills these in itself. */
export const systemColumns: readonly TableColumn[] = [
  { name: 'id', type: 'number' },
  { name: 'createdAt', type: 'date' },
  { name: 'updatedAt', type: 'date' },
];

export const dataTables: Resource<DataTable> = {
  singular: 'data table',
  noun: 'data-tables',
  isKey: looksLikeId,
  nameOf: ({ name }) => name,
};

/** n8n returns the columns in no set order. */
export const columnsOf = (table: Pick<DataTable, 'columns'>): TableColumn[] =>
  table.columns.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0));

/** Fails with the code `unsupported` on n8n 1.x. */
export const allTables = (n8n: N8n): Promise<DataTable[]> => gather(listResource(n8n, dataTables));

export const findTable = (n8n: N8n, reference: string): Promise<DataTable> =>
  findResource(n8n, dataTables, reference);

export function checkColumnName(name: string): void {
  if (systemColumns.some((column) => column.name.toLowerCase() === name.toLowerCase())) {
    const message = `n8n adds the column "${name}" to every table itself.`;
    throw new CliError('usage', message, 'Leave it out, or choose another name.');
  }
  if (!/^[A-Za-z]\w{0,62}$/.test(name)) {
    const rule = 'Use up to 63 letters, digits and underscores, and a letter first.';
    const hint = name.includes(':') ? `${rule} \`add-column\` takes the type as --type.` : rule;
    throw new CliError('usage', `"${name}" cannot be the name of a column.`, hint);
  }
}

/** On SQLite, n8n answers a name that differs only in case with a bare HTTP 500. */
export function refuseTakenColumn(columns: readonly TableColumn[], name: string): void {
  const taken = columns.find((column) => column.name.toLowerCase() === name.toLowerCase());
  if (!taken) return;
  const hint = 'Choose a name that differs in more than letter case.';
  throw new CliError('refused', `The table already has a column "${taken.name}".`, hint, {
    code: 'conflict',
  });
}

/** Takes a table of another instance as it is, but for `projectId`. */
export function createTable(n8n: N8n, table: Pick<DataTable, 'name' | 'columns'>, projectId?: string) {
  const columns = columnsOf(table).map(({ name, type }) => ({ name, type }));
  for (const { name } of columns) checkColumnName(name);
  return perform<DataTable>(n8n, 'data tables', {
    ...route`POST /data-tables`,
    effect: 'write',
    summary: `create the data table "${table.name}"`,
    body: { name: table.name, columns, projectId },
  });
}

const looseName = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');

/** The column with this name, or the only one that differs from it in case, spaces or underscores. */
export function matchColumn(columns: readonly TableColumn[], name: string): TableColumn | undefined {
  const exact = columns.find((column) => column.name === name);
  if (exact) return exact;
  const near = columns.filter((column) => looseName(column.name) === looseName(name));
  return near.length === 1 ? near[0] : undefined;
}

/** One of the table's own columns, or else a system column. `place` says where the name was read. */
export function findColumn(table: DataTable, name: string, place: string): TableColumn {
  const column =
    systemColumns.find((system) => system.name === name) ??
    matchColumn(table.columns, name) ??
    matchColumn(systemColumns, name);
  if (column) return column;
  throw unknownColumn(table, name, place, 'usage');
}

export function unknownColumn(table: DataTable, name: string, place: string, kind: 'usage' | 'not_found') {
  const names = columnsOf(table).map((column) => column.name);
  return new CliError(
    kind,
    `${place} names the column "${name}", which the data table "${table.name}" does not have.`,
    `${didYouMean(name, names)}Its columns are: ${someOf(names, 40) || 'none'}.`,
    { code: 'unknown_column' },
  );
}
