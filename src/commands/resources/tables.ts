import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import {
  checkColumnName,
  columnsOf,
  columnTypes,
  createTable,
  type DataTable,
  dataTables,
  findTable,
  type TableColumn,
  unknownColumn,
} from '../../core/data-tables/tables.ts';
import { CliError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { requireRoute } from '../../core/n8n/capabilities.ts';
import { label } from '../../core/n8n/named.ts';
import { projectIdOf } from '../../core/projects.ts';
import { deleteResource, perform, requireBodyKey, route } from '../../core/resources/resource.ts';
import { warnOfUsage } from '../../core/resources/usage.ts';
import { didYouMean } from '../../core/suggest.ts';
import {
  listHandler,
  type Maybe,
  type NameInput,
  readName,
  readObject,
  refuseOtherKeys,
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

export const create = defineHandler({
  async run(input: NameInput & { column: Maybe<string[]>; project: Maybe }, ctx) {
    const body = await readObject(input, ctx, { name: input.name });
    refuseOtherKeys(body, ['name', 'columns', 'projectId'], ['sizeBytes']);
    const name = requiredText(body, 'name', 'NAME');
    const fromFlags = (input.column ?? []).map((text) => {
      const [columnName, type] = text.split(/:(.*)/);
      return { name: columnName, type, index: Number.MAX_SAFE_INTEGER };
    });
    const tableColumns = [body.columns ?? [], fromFlags].flat().map(checkedColumn);

    const n8n = await ctx.n8n();
    // A body with an id is another table's `get` output, whose project may be on another instance.
    const ownProject = body.id === undefined ? (body.projectId as Maybe) : undefined;
    const projectId = (await projectIdOf(n8n, input.project)) ?? ownProject;
    if (projectId)
      await requireBodyKey(n8n, 'POST /data-tables', 'projectId', 'creating a data table in a project');
    return createTable(n8n, { name, columns: tableColumns }, projectId);
  },
  view: told('Created', dataTables),
});

export const update = defineHandler({
  async run(input: NameInput & Selection, ctx) {
    const name = await readName(input, ctx, '--name');
    const n8n = await ctx.n8n();
    const table = await findTable(n8n, input.table);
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

const columnFeature = "changing a data table's columns";

async function selectColumn(input: Selection & { column: string }, ctx: Context) {
  const n8n = await ctx.n8n();
  const table = await findTable(n8n, input.table);
  await requireRoute(n8n, 'GET /data-tables/{id}/columns', columnFeature);
  const column = table.columns.find(({ id, name }) => name === input.column || id === input.column);
  if (!column) throw unknownColumn(table, input.column, 'The command', 'not_found');
  return { n8n, table, column: column as TableColumn & { id: string } };
}

export const addColumn = defineHandler({
  async run(input: Selection & { column: string; type: string; index: Maybe<number> }, ctx) {
    const { column: name, type, index } = input;
    checkColumnName(name);
    const n8n = await ctx.n8n();
    const table = await findTable(n8n, input.table);
    return perform<TableColumn>(n8n, columnFeature, {
      ...route`POST /data-tables/${table.id}/columns`,
      effect: 'write',
      summary: `add the ${type} column "${name}" to the data table ${label(table)}`,
      body: { name, type, index },
    });
  },
  view: ({ name, type }) => `Added the ${type} column "${name}".`,
});

export const renameColumn = defineHandler({
  async run(input: Selection & { column: string; newName: string }, ctx) {
    checkColumnName(input.newName);
    const { n8n, table, column } = await selectColumn(input, ctx);
    return perform<TableColumn>(n8n, columnFeature, {
      ...route`PATCH /data-tables/${table.id}/columns/${column.id}`,
      effect: 'write',
      summary: `rename the column "${column.name}" of the data table ${label(table)} to "${input.newName}"`,
      body: { name: input.newName },
    });
  },
  view: ({ name }) => `Renamed the column to "${name}".`,
});

export const removeColumn = defineHandler({
  async run(input: Selection & { column: string }, ctx) {
    const { n8n, table, column } = await selectColumn(input, ctx);
    await perform(n8n, columnFeature, {
      ...route`DELETE /data-tables/${table.id}/columns/${column.id}`,
      effect: 'destructive',
      summary: `delete the column "${column.name}" and its values from the data table ${label(table)}`,
    });
    return column;
  },
  view: ({ name }) => `Deleted the column "${name}".`,
});
