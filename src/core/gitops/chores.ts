import { insertRows, readRows } from '../data-tables/rows.ts';
import { allTables, createTable, type DataTable, type Row } from '../data-tables/tables.ts';
import type { N8n } from '../n8n/client.ts';
import { placeholder } from '../plan/identity.ts';
import type { Chore, Entry } from '../plan/types.ts';
import { projectIdOf } from '../projects.ts';
import { createCredential, credentialSchema } from '../resources/credentials.ts';
import { allVariables, createVariable, updateVariable, type Variable } from '../resources/variables.ts';
import { allTags, createTag } from '../tags.ts';
import { count } from '../text.ts';
import type { Tag } from '../workflows/types.ts';
import { isWithheld, type SavedVariable } from './manifest.ts';
import type { ArchivedTable, SavedResources } from './read-backup.ts';

// What a restore does apart from workflows. It adds, and never takes away what the target has.

interface Options {
  publish: boolean | undefined;
  projectId: string | undefined;
}

/** Something that the backup has, and that stays as it is on the target. */
export interface Omission {
  kind: Chore['kind'];
  name: string;
  reason: string;
  /** The server cannot take it at all. */
  isLost?: true;
}

type Verdict = Chore | Omission | undefined;

/** Judges each saved item against what the target has, unless it has no such part. */
async function judgeEach<Saved, Own>(
  kind: Chore['kind'],
  saved: readonly Saved[],
  nameOf: (item: Saved) => string,
  list: () => Promise<Own[]>,
  judge: (item: Saved, present: readonly Own[]) => Verdict | Promise<Verdict>,
): Promise<Verdict[]> {
  if (saved.length === 0) return [];
  const present = await list().catch((error) => (isWithheld(error) ? error : Promise.reject(error)));
  if (!Array.isArray(present))
    return saved.map((item) => ({ kind, name: nameOf(item), reason: present.message, isLost: true }));
  const verdicts: Verdict[] = [];
  for (const item of saved) verdicts.push(await judge(item, present));
  return verdicts;
}

function variableChore(
  n8n: N8n,
  saved: SavedVariable,
  present: readonly Variable[],
  { publish }: Options,
): Verdict {
  const { key, value, project } = saved;
  const current = present.find((variable) => variable.key === key && variable.project?.name === project);
  const subject = { kind: 'variable', name: key } as const;
  if (!current) {
    const run = async () => createVariable(n8n, { key, value, projectId: await projectIdOf(n8n, project) });
    return { ...subject, action: 'create', run };
  }
  if (current.value === value) return undefined;
  return publish
    ? { ...subject, action: 'update', run: () => updateVariable(n8n, current, { value }) }
    : { ...subject, reason: 'It has another value now, and published workflows read it. Add --publish.' };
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
): Promise<Verdict> {
  const { name } = saved;
  const namesakes = present.filter((table) => table.name === name);
  const current = present.find(({ id }) => id === saved.id) ?? namesakes[0];
  const fits = saved.columns.every((column) =>
    current?.columns.some((own) => own.name === column.name && own.type === column.type),
  );
  const isSure = current?.id === saved.id || namesakes.length === 1;
  const inPlace = !current ? 0 : fits && isSure ? await rowsInPlace(n8n, current, saved) : undefined;
  if (inPlace === undefined) {
    return {
      kind: 'table',
      name,
      reason: 'It is there with other rows or columns. Empty or rename it first.',
    };
  }
  if (current && inPlace === saved.rows) return undefined;
  return {
    kind: 'table',
    name,
    action: current ? 'update' : 'create',
    detail: count(saved.rows - inPlace, 'row'),
    makes: current ? undefined : { id: placeholder(`table:${saved.id}`, name), name },
    async run() {
      const table = current ?? (await createTable(n8n, saved, projectId));
      await insertRows(n8n, table, after(saved.read(), inPlace));
      return table;
    },
  };
}

export async function resourceChores(
  n8n: N8n,
  { tags, variables, tables }: SavedResources,
  options: Options,
) {
  const tagChore = (name: string, present: readonly Tag[]): Verdict =>
    present.some((tag) => tag.name === name)
      ? undefined
      : { kind: 'tag', name, action: 'create', run: () => createTag(n8n, name) };
  const verdicts = [
    ...(await judgeEach('tag', tags, String, () => allTags(n8n), tagChore)),
    ...(await judgeEach(
      'variable',
      variables,
      ({ key }) => key,
      () => allVariables(n8n),
      (saved, present) => variableChore(n8n, saved, present, options),
    )),
    ...(await judgeEach(
      'table',
      tables,
      ({ name }) => name,
      () => allTables(n8n),
      (saved, present) => tableChore(n8n, saved, present, options),
    )),
  ].filter((verdict) => verdict !== undefined);
  return {
    chores: verdicts.filter((verdict) => 'run' in verdict),
    omissions: verdicts.filter((verdict) => 'reason' in verdict),
  };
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

/** Undefined for a credential of 1.x that no workflow used, since nothing gives its type. */
export function emptyCredentialChore(n8n: N8n, { id, name, type }: Entry): Chore | undefined {
  if (type === undefined) return undefined;
  return {
    kind: 'credential',
    name,
    action: 'create',
    detail: `${type}, empty`,
    makes: { id: placeholder(`credential:${id}:${type}:${name}`, name), name, type },
    run: async () => createCredential(n8n, { name, type, data: await blankData(n8n, type) }),
  };
}
