import { parseJson } from '../documents.ts';
import { CliError } from '../errors.ts';
import { isObject, type JsonObject } from '../json.ts';
import { cellReader } from './cells.ts';
import { type Cell, type DataTable, findColumn, matchColumn, systemColumns } from './tables.ts';

export interface Condition {
  columnName: string;
  condition: string;
  value: Cell;
}

export interface Filter {
  type: 'and' | 'or';
  filters: Condition[];
}

export const everyRow: Filter = { type: 'and', filters: [{ columnName: 'id', condition: 'gt', value: 0 }] };

/** Longer signs come before those that they start with. */
const conditions: Record<string, string> = {
  '!=': 'neq',
  '<>': 'neq',
  '>=': 'gte',
  '<=': 'lte',
  '==': 'eq',
  '=': 'eq',
  '>': 'gt',
  '<': 'lt',
  '~': 'ilike',
};
const signs = Object.keys(conditions).join('|');
const conditionPattern = new RegExp(`^(\\w+)\\s*(${signs})(?![=<>~])(.*)$`, 's');
const laterCondition = new RegExp(`(?:[,;&|\\s])(\\w+)\\s*(?:${signs})`, 'g');

const badFilter = (text: string, problem: string, hint: string) =>
  new CliError('usage', `The filter "${text}" ${problem}.`, hint, { code: 'invalid_filter' });

function parseCondition(text: string, table: DataTable): Condition {
  const [, name, sign = '', rest = ''] = conditionPattern.exec(text.trim()) ?? [];
  if (name === undefined) {
    const hint =
      "Write it like status=open or 'total>10', with one of = != > >= < <= ~. Quote it for the shell.";
    throw badFilter(text, 'cannot be read', hint);
  }
  const column = findColumn(table, name, '--filter');
  const condition = conditions[sign] as string;
  const typed = rest.trim();
  const quoted = /^(?:"([^"]*)"|'([^']*)')$/.exec(typed);

  // An unset shell variable, or two conditions taken for one, would make `!=` match every row.
  if (typed === '') {
    throw badFilter(
      text,
      'has no value',
      `Write ${name}${sign}null for no value, or '${name}${sign}""' for empty text.`,
    );
  }
  const known = [...table.columns, ...systemColumns];
  if (!quoted && [...typed.matchAll(laterCondition)].some(([, word = '']) => matchColumn(known, word))) {
    const hint =
      'Give each its own --filter, with --any for "or". If it is one value, put it in double quotes.';
    throw badFilter(text, 'seems to hold several conditions', hint);
  }
  if (condition === 'ilike' && column.type !== 'string') {
    throw badFilter(text, `looks for text in a ${column.type} column`, 'Use =, > or < there.');
  }

  if (typed === 'null' && condition !== 'eq' && condition !== 'neq') {
    throw badFilter(
      text,
      'compares with no value',
      'Use = or != with null, or put "null" in quotes for the word.',
    );
  }

  const cells = cellReader();
  const value = cells.read(
    typed === 'null' ? null : (quoted?.[1] ?? quoted?.[2] ?? typed),
    column,
    () => '--filter',
  );
  cells.finish();
  return { columnName: column.name, condition, value };
}

async function parseJsonFilter(text: string): Promise<Filter> {
  const filter = await parseJson(text, '--filter');
  const listed = isObject(filter) && Array.isArray(filter.filters) ? filter.filters : [];
  if (listed.length === 0 || !listed.every(isObject)) {
    const hint =
      'n8n\'s form is {"type":"and","filters":[{"columnName":"status","condition":"eq","value":"open"}]}.';
    throw badFilter(text, 'has no list of "filters"', hint);
  }
  const { type = 'and' } = filter as JsonObject;
  if (type !== 'and' && type !== 'or') throw badFilter(text, 'has an unknown "type"', 'Write "and" or "or".');
  return { ...(filter as object), type } as Filter;
}

/** Conditions such as `status=open` and `total>10`, or one filter in n8n's JSON form. */
export async function parseFilter(texts: readonly string[], table: DataTable, any = false): Promise<Filter> {
  const json = texts.find((text) => /^\s*[{[]/.test(text));
  if (json === undefined) {
    return { type: any ? 'or' : 'and', filters: texts.map((text) => parseCondition(text, table)) };
  }
  if (texts.length > 1 || any) {
    throw badFilter(json, 'is JSON, which cannot be combined', 'Put every condition, and "type", inside it.');
  }
  return parseJsonFilter(json);
}
