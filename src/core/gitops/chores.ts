import { insertRows, readRows } from '../data-tables/rows.ts';
import { allTables, createTable, type DataTable, type Row } from '../data-tables/tables.ts';
import { isError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import { placeholder } from '../plan/identity.ts';
import type { Chore, Entry, Pool } from '../plan/types.ts';
import { projectIdOf } from '../projects.ts';
import { createCredential, credentialSchema } from '../resources/credentials.ts';
import { allVariables, createVariable, updateVariable } from '../resources/variables.ts';
import { allTags, createTag } from '../tags.ts';
import { count } from '../text.ts';
import type { Archive, ArchivedTable } from './archive.ts';

// What a restore does apart from workflows. It adds, and never takes away what the target has.

interface Options {
  publish: boolean | undefined;
  projectId: string | undefined;
}

/** The target's own, or undefined, with a warning, where it has no such part. */
async function existing<T>(
  n8n: N8n,
  what: string,
  saved: readonly unknown[],
  list: (n8n: N8n) => Promise<T[]>,
) {
  if (saved.length === 0) return undefined;
  return list(n8n).catch((error) => {
    if (!isError(error, 'denied') || error.code === 'unauthorized' || error.code === 'key_expired')
      throw error;
    n8n.caller.ui.warn(`${count(saved.length, what)} cannot be restored. ${error.message}`);
    return undefined;
  });
}

async function tagChores(n8n: N8n, { tags }: Archive): Promise<Chore[]> {
  const present = await existing(n8n, 'tag', tags, allTags);
  const names = new Set(present?.map(({ name }) => name));
  const absent = present ? tags.filter((name) => !names.has(name)) : [];
  return absent.map((name) => ({ kind: 'tag', name, action: 'create', run: () => createTag(n8n, name) }));
}

async function variableChores(n8n: N8n, { variables }: Archive, { publish }: Options): Promise<Chore[]> {
  const present = await existing(n8n, 'variable', variables, allVariables);
  return (present ? variables : []).flatMap(({ key, value, project }): Chore | [] => {
    const current = present?.find((variable) => variable.key === key && variable.project?.name === project);
    const chore = { kind: 'variable', name: key } as const;
    if (!current) {
      const run = async () => createVariable(n8n, { key, value, projectId: await projectIdOf(n8n, project) });
      return { ...chore, action: 'create', run };
    }
    if (current.value === value) return [];
    if (publish) return { ...chore, action: 'update', run: () => updateVariable(n8n, current, { value }) };
    n8n.caller.ui.warn(
      `The variable ${key} has another value now. Published workflows read it, so it needs --publish.`,
    );
    return [];
  });
}

/** How many of the saved rows the table starts with, or undefined if it holds any other. */
async function rowsInPlace(n8n: N8n, current: DataTable, saved: ArchivedTable): Promise<number | undefined> {
  const cells = (row: Row) => JSON.stringify(saved.columns.map(({ name }) => row[name] ?? null));
  const stored = readRows(n8n, current);
  let same = 0;
  for await (const row of saved.read()) {
    const next = await stored.next();
    if (next.done) break;
    if (cells(next.value) !== cells(row)) return undefined;
    same++;
  }
  return same;
}

async function* after<T>(items: AsyncIterable<T>, skipped: number): AsyncGenerator<T> {
  let seen = 0;
  for await (const item of items) if (++seen > skipped) yield item;
}

async function tableChore(
  n8n: N8n,
  saved: ArchivedTable,
  present: readonly DataTable[],
  { projectId }: Options,
) {
  const { name } = saved;
  const namesakes = present.filter((table) => table.name === name);
  const current = present.find(({ id }) => id === saved.id) ?? namesakes[0];
  const fits = saved.columns.every((column) =>
    current?.columns.some((own) => own.name === column.name && own.type === column.type),
  );
  const isSure = current?.id === saved.id || namesakes.length === 1;
  const inPlace = !current ? 0 : fits && isSure ? await rowsInPlace(n8n, current, saved) : undefined;
  if (inPlace === undefined) {
    n8n.caller.ui.warn(`The data table "${name}" is there with other rows or columns, and is left as it is.`);
    return undefined;
  }
  if (current && inPlace === saved.rows) return undefined;
  return {
    kind: 'table',
    name,
    action: current ? 'update' : 'create',
    detail: count(saved.rows - inPlace, 'row'),
    makes: current ? undefined : { id: placeholder(`table:${saved.id}`), name },
    async run() {
      const table = current ?? (await createTable(n8n, saved, projectId));
      await insertRows(n8n, table, after(saved.read(), inPlace));
      return table;
    },
  } satisfies Chore;
}

export async function resourceChores(n8n: N8n, archive: Archive, options: Options): Promise<Chore[]> {
  const chores = [...(await tagChores(n8n, archive)), ...(await variableChores(n8n, archive, options))];
  const present = await existing(n8n, 'data table', archive.tables, allTables);
  for (const saved of present ? archive.tables : []) {
    const chore = await tableChore(n8n, saved, present ?? [], options);
    if (chore) chores.push(chore);
  }
  return chores;
}

/** The saved credentials that have no counterpart on the target. */
export function credentialsToEnter(saved: readonly Entry[], { entries }: Pool): Entry[] {
  const isCounterpart = (own: Entry, { id, name, type }: Entry) =>
    (own.id === id || own.name === name) && (own.type ?? type) === (type ?? own.type);
  return saved.filter((credential) => !entries.some((own) => isCounterpart(own, credential)));
}

const blanks: Record<string, unknown> = { number: 0, boolean: false };

/** n8n insists on some fields, and on more of them for some values of others. */
async function blankData(n8n: N8n, type: string) {
  const { properties, required = [], allOf } = await credentialSchema(n8n, type);
  const blankOf = (name: string) => properties[name]?.enum?.[0] ?? blanks[properties[name]?.type ?? ''] ?? '';
  const data: Record<string, unknown> = Object.fromEntries(required.map((name) => [name, blankOf(name)]));
  for (const rule of (allOf ?? []) as Dependency[]) {
    const conditions = Object.entries(rule.if?.properties ?? {});
    const isMet = conditions.every(([name, condition]) =>
      name in data ? condition.enum?.includes(data[name]) : !rule.if?.required,
    );
    const needed = isMet ? (rule.then?.allOf ?? []).flatMap((part) => part.required ?? []) : [];
    for (const name of needed) data[name] ??= blankOf(name);
  }
  return data;
}

interface Dependency {
  if?: { properties?: Record<string, { enum?: unknown[] }>; required?: string[] };
  then?: { allOf?: { required?: string[] }[] };
}

export const emptyCredentialChores = (n8n: N8n, credentials: readonly Entry[]): Chore[] =>
  credentials.flatMap(({ id, name, type }): Chore | [] =>
    type === undefined
      ? []
      : {
          kind: 'credential',
          name,
          action: 'create',
          detail: `${type}, empty`,
          makes: { id: placeholder(`credential:${id}`), name, type },
          run: async () => createCredential(n8n, { name, type, data: await blankData(n8n, type) }),
        },
  );
