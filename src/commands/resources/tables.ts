import { defineHandler } from '../../core/command.ts';
import {
  columnsOf,
  columnTypes,
  createTable,
  type DataTable,
  dataTables,
  findTable,
  refuseTakenColumn,
  type TableColumn,
} from '../../core/data-tables/tables.ts';
import { CliError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label } from '../../core/n8n/named.ts';
import { projectIdOf, projects } from '../../core/projects.ts';
import { rehearseList, rehearseName } from '../../core/resources/rehearsal.ts';
import {
  deleteResource,
  perform,
  requireBodyKey,
  route,
  unlessUnlistable,
} from '../../core/resources/resource.ts';
import { warnOfUsage } from '../../core/resources/usage.ts';
import { didYouMean } from '../../core/suggest.ts';
import {
  listHandler,
  type Maybe,
  type NameInput,
  readFields,
  readName,
  requiredText,
  told,
  updatedColumn,
} from './handlers.ts';

interface Selection {
  table: string;
}

const columns = [
  { key: 'id' },
  { key: 'name' },
  {
    key: 'columns',
    value: (table: DataTable) =>
      columnsOf(table)
        .map(({ name, type }) => `${name}:${type}`)
        .join(', '),
  },
  updatedColumn,
];

export const list = listHandler(dataTables, columns);

export const get = defineHandler({
  run: async (input: Selection, ctx) => findTable(await ctx.n8n(), input.table),
  columns,
});

function checkedColumn(given: unknown): TableColumn {
  if (!isObject(given) || typeof given.name !== 'string') {
    throw new CliError('usage', 'A column has no name.', 'Write each as {"name":"total","type":"number"}.');
  }
  const wanted = String(given.type ?? 'string');
  const type = columnTypes.find((known) => known === wanted.toLowerCase());
  if (type) return { ...given, name: given.name, type };
  const hint = `${didYouMean(wanted, columnTypes)}The types are ${columnTypes.join(', ')}.`;
  throw new CliError('usage', `The column "${given.name}" has the unknown type "${wanted}".`, hint);
}

/** Without an id, the project is the key's personal one. The API does not name it, so any personal one counts. */
async function isInProject(n8n: N8n, projectId: Maybe): Promise<(table: DataTable) => boolean> {
  if (projectId) return (table) => table.projectId === projectId;
  const known = (await unlessUnlistable(rehearseList(n8n, projects))) ?? [];
  return (table) => !known.some(({ id, type }) => id === table.projectId && type === 'team');
}

export const create = defineHandler({
  async run(input: NameInput & { column: Maybe<string[]>; project: Maybe }, ctx) {
    const keys = { others: ['columns', 'projectId'], ignored: ['sizeBytes'] };
    const body = await readFields(input, ctx, { name: input.name }, keys);
    const name = requiredText(body, 'name', 'NAME');
    const fromFlags = (input.column ?? []).map((text) => {
      const [columnName, type] = text.split(/:(.*)/);
      return { name: columnName, type, index: Number.MAX_SAFE_INTEGER };
    });
    const tableColumns = [body.columns ?? [], fromFlags].flat().map(checkedColumn);
    for (const [index, column] of tableColumns.entries())
      refuseTakenColumn(tableColumns.slice(0, index), column.name);

    const n8n = await ctx.n8n();
    // A body with an id is another table's `get` output, whose project may be on another instance.
    const ownProject = body.id === undefined ? (body.projectId as Maybe) : undefined;
    const projectId = (await projectIdOf(n8n, input.project)) ?? ownProject;
    if (projectId)
      await requireBodyKey(n8n, 'POST /data-tables', 'projectId', 'creating a data table in a project');
    await rehearseName(n8n, dataTables, name, await isInProject(n8n, projectId));
    return createTable(n8n, { name, columns: tableColumns }, projectId);
  },
  view: told('Created', dataTables),
});

export const update = defineHandler({
  async run(input: NameInput & Selection, ctx) {
    const name = await readName(input, ctx, '--name');
    const n8n = await ctx.n8n();
    const table = await findTable(n8n, input.table);
    await rehearseName(
      n8n,
      dataTables,
      name,
      ({ id, projectId }) => id !== table.id && projectId === table.projectId,
    );
    return perform<DataTable>(n8n, 'renaming data tables', {
      ...route`PATCH /data-tables/${table.id}`,
      effect: 'write',
      summary: `rename the data table ${label(table)} to "${name}"`,
      body: { name },
    });
  },
  view: told('Updated', dataTables),
});

export const remove = defineHandler({
  async run(input: Selection, ctx) {
    const n8n = await ctx.n8n();
    const table = await findTable(n8n, input.table);
    await warnOfUsage(n8n, 'table', table);
    await deleteResource(n8n, dataTables, table, ' with all its rows');
    return table;
  },
  view: told('Deleted', dataTables),
});
