import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import {
  checkColumnName,
  findTable,
  refuseTakenColumn,
  type TableColumn,
  unknownColumn,
} from '../../core/data-tables/tables.ts';
import { requireRoute } from '../../core/n8n/capabilities.ts';
import { label } from '../../core/n8n/named.ts';
import { perform, route } from '../../core/resources/resource.ts';
import type { Maybe } from './handlers.ts';

interface Selection {
  table: string;
  column: string;
}

const columnFeature = "changing a data table's columns";

async function selectColumn(input: Selection, ctx: Context) {
  const n8n = await ctx.n8n();
  const table = await findTable(n8n, input.table);
  await requireRoute(n8n, 'GET /data-tables/{id}/columns', columnFeature);
  const column = table.columns.find(({ id, name }) => name === input.column || id === input.column);
  if (!column) throw unknownColumn(table, input.column, 'The command', 'not_found');
  return { n8n, table, column: column as TableColumn & { id: string } };
}

export const add = defineHandler({
  async run(input: Selection & { type: string; index: Maybe<number> }, ctx) {
    const { column: name, type, index } = input;
    checkColumnName(name);
    const n8n = await ctx.n8n();
    const table = await findTable(n8n, input.table);
    refuseTakenColumn(table.columns, name);
    return perform<TableColumn>(n8n, columnFeature, {
      ...route`POST /data-tables/${table.id}/columns`,
      effect: 'write',
      summary: `add the ${type} column "${name}" to the data table ${label(table)}`,
      body: { name, type, index },
    });
  },
  view: ({ name, type }) => `Added the ${type} column "${name}".`,
});

export const rename = defineHandler({
  async run(input: Selection & { newName: string }, ctx) {
    checkColumnName(input.newName);
    const { n8n, table, column } = await selectColumn(input, ctx);
    refuseTakenColumn(
      table.columns.filter((other) => other !== column),
      input.newName,
    );
    return perform<TableColumn>(n8n, columnFeature, {
      ...route`PATCH /data-tables/${table.id}/columns/${column.id}`,
      effect: 'write',
      summary: `rename the column "${column.name}" of the data table ${label(table)} to "${input.newName}"`,
      body: { name: input.newName },
    });
  },
  view: ({ name }) => `Renamed the column to "${name}".`,
});

export const remove = defineHandler({
  async run(input: Selection, ctx) {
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
