import { bodyFields, limitField } from '../../kit/fields.ts';
import { defineResource, nameArgument, nameBodyFields, newNameField, projectField } from './resource.ts';

const tables = defineResource({
  name: 'data-tables',
  aliases: ['data-table', 'dt'],
  summary: 'Manage data tables, and move rows in and out',
  singular: 'data table',
  key: 'table',
  sample: 'orders',
  complete: 'table',
  toolset: 'data',
});
const handlers = () => import('../tables.ts');
const columnHandlers = () => import('../columns.ts');
const rowHandlers = () => import('../rows.ts');
const importHandlers = () => import('../import-rows.ts');

const filterFields = {
  filter: {
    type: 'list',
    placeholder: 'CONDITION',
    help: "Such as status=open, 'total>10' or 'note~text', or n8n's JSON form",
  },
  any: { type: 'boolean', help: 'Match any one of the filters, not all' },
} as const;
const all = { type: 'boolean', help: 'Every row, in place of a filter' } as const;

const valueFields = {
  ...bodyFields,
  set: { ...bodyFields.set, placeholder: 'COLUMN=VALUE', help: 'One value' },
};
const rowFields = {
  ...valueFields,
  file: { ...bodyFields.file, help: 'Read rows from CSV, JSON or JSON Lines; - is stdin' },
  data: { ...bodyFields.data, help: 'A row, or a list of rows, as JSON' },
  decimal: { type: 'string', choices: ['point', 'comma'], help: 'The decimal mark of the numbers' },
  dateOrder: { type: 'string', choices: ['dmy', 'mdy'], help: 'How to read a date like 01/02/2027' },
  keepTotals: { type: 'boolean', help: 'Take a CSV row that looks like totals as data' },
} as const;

const column = { type: 'string', positional: true, required: true, help: 'Name of the column' } as const;

export const nouns = [tables.noun];

export const commands = [
  tables.list({ input: {}, load: async () => (await handlers()).list }),
  tables.get({
    summary: 'Show a data table and its columns',
    input: {},
    load: async () => (await handlers()).get,
  }),
  tables.onOne('rows', {
    summary: 'List or export the rows of a data table',
    effect: 'read',
    examples: [
      "data-tables rows orders --filter status=open --filter 'total>10'",
      'data-tables rows orders -o csv',
    ],
    input: {
      ...filterFields,
      search: { type: 'string', placeholder: 'TEXT', help: 'Only rows with this text in any column' },
      sort: { type: 'string', placeholder: 'COLUMN[:desc]', help: 'Order of the rows (default: id)' },
      limit: limitField,
    },
    load: async () => (await rowHandlers()).rows(),
  }),
  tables.create({
    examples: [
      'data-tables create orders --column status --column total:number',
      'data-tables create --file orders.table.json',
    ],
    input: {
      name: nameArgument,
      column: {
        type: 'list',
        commas: true,
        placeholder: 'NAME[:TYPE]',
        help: 'A column; its type is string (the default), number, boolean or date',
      },
      project: projectField,
      ...bodyFields,
    },
    load: async () => (await handlers()).create,
  }),
  tables.update({
    aliases: ['rename'],
    summary: 'Rename a data table',
    examples: ['data-tables update orders --name orders_2027'],
    input: { name: newNameField, ...nameBodyFields },
    load: async () => (await handlers()).update,
  }),
  tables.onOne('add-rows', {
    summary: 'Add rows from CSV, JSON or JSON Lines',
    effect: 'write',
    details:
      'Every row is checked before the first is written. The columns id, createdAt and updatedAt are ignored, ' +
      'so the output of `rows` can be added as it is. Times without an offset are UTC.',
    examples: [
      'data-tables add-rows orders --file orders.csv',
      'data-tables add-rows orders --set status=open --set total=12.5',
    ],
    input: {
      ...rowFields,
      skip: { type: 'integer', placeholder: 'N', help: 'Leave out the first N rows, to resume an import' },
    },
    load: async () => (await importHandlers()).add,
  }),
  tables.onOne('update-rows', {
    summary: 'Set values in the rows that match a filter',
    effect: 'write',
    details: 'Prints the changed rows. Exits 3 if no row matches.',
    examples: ['data-tables update-rows orders --filter status=open --set status=closed'],
    input: { ...filterFields, all: { ...all, raises: 'destructive' }, ...valueFields },
    load: async () => (await rowHandlers()).update,
  }),
  tables.onOne('upsert-rows', {
    summary: 'Update the rows that match, or else add them',
    effect: 'write',
    details: 'Takes one row with --filter, or any number of rows with --key. Each row is one request.',
    examples: [
      'data-tables upsert-rows orders --filter order=a1 --set status=paid',
      'data-tables upsert-rows orders --key order --file orders.csv',
    ],
    input: {
      ...filterFields,
      key: { type: 'list', commas: true, placeholder: 'COLUMN', help: 'Match each row by these columns' },
      ...rowFields,
    },
    load: async () => (await importHandlers()).upsert,
  }),
  tables.onOne('delete-rows', {
    summary: 'Delete the rows that match a filter',
    effect: 'destructive',
    details: 'With -o json, jsonl or csv it prints the deleted rows, which `add-rows` takes back.',
    examples: ['data-tables delete-rows orders --filter status=closed'],
    input: { ...filterFields, all },
    load: async () => (await rowHandlers()).remove(),
  }),
  tables.onOne('add-column', {
    summary: 'Add a column',
    effect: 'write',
    examples: ['data-tables add-column orders paid --type boolean'],
    input: {
      column,
      type: {
        type: 'string',
        choices: ['string', 'number', 'boolean', 'date'],
        default: 'string',
        help: 'Its type',
      },
      index: { type: 'integer', placeholder: 'N', help: 'Its position, from 0 (default: last)' },
    },
    load: async () => (await columnHandlers()).add,
  }),
  tables.onOne('rename-column', {
    summary: 'Rename a column',
    effect: 'write',
    examples: ['data-tables rename-column orders note comment'],
    input: { column, newName: { ...column, help: 'Its new name' } },
    load: async () => (await columnHandlers()).rename,
  }),
  tables.onOne('delete-column', {
    summary: 'Delete a column and its values',
    effect: 'destructive',
    examples: ['data-tables delete-column orders note'],
    input: { column },
    load: async () => (await columnHandlers()).remove,
  }),
  tables.delete({
    summary: 'Delete a data table and its rows',
    input: {},
    load: async () => (await handlers()).remove,
  }),
];
