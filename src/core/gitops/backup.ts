import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../context.ts';
import { readRows } from '../data-tables/rows.ts';
import { allTables, columnsOf } from '../data-tables/tables.ts';
import { CliError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import type { Named } from '../n8n/named.ts';
import { openDescriptions } from '../plan/details.ts';
import { auditedCredentials, listWorkflows } from '../plan/inventory.ts';
import { liveOrDraft, versionIn } from '../plan/version.ts';
import { allCredentials } from '../resources/credentials.ts';
import { allVariables } from '../resources/variables.ts';
import { writeAtomically } from '../store/atomic.ts';
import { withLock } from '../store/lock.ts';
import { inBatches } from '../streams.ts';
import { withProgress } from '../surroundings.ts';
import { allTags } from '../tags.ts';
import { isEmptyValue } from '../workflows/content.ts';
import { remapReferences } from '../workflows/references.ts';
import type { Workflow } from '../workflows/types.ts';
import { isDraftAhead } from '../workflows/versions.ts';
import { backupFiles } from './backup-files.ts';
import { toFileDocument } from './layout.ts';
import {
  backupVersion,
  dataFolderPattern,
  type Gap,
  isWithheld,
  type Manifest,
  manifestName,
  readManifest,
  type SavedTable,
  type SavedVariable,
} from './manifest.ts';
import { oldestFirst, stemMaker } from './names.ts';
import { writeEach } from './write-each.ts';

const jsonText = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;
const unlessEmpty = (value: unknown) => (isEmptyValue(value) ? undefined : value);
const byName = <T extends { name: string }>(items: readonly T[]) =>
  items.toSorted((a, b) => (a.name < b.name ? -1 : 1));

/** Credentials get their present names, as they would on a restore. */
function savedWorkflow(workflow: Workflow, credentials: ReadonlyMap<unknown, Named>) {
  const { id, active, isArchived = false, pinData, staticData } = workflow;
  const saved = (version: Workflow) =>
    toFileDocument(
      remapReferences(version, (reference) =>
        reference.kind === 'credential' ? credentials.get(reference.id) : undefined,
      ),
    );
  const live = isDraftAhead(workflow) ? saved(liveOrDraft(workflow)) : undefined;
  return {
    id,
    active,
    isArchived,
    ...saved(workflow),
    activeVersion: live && versionIn(live),
    pinData: unlessEmpty(pinData),
    staticData: unlessEmpty(staticData),
  };
}

/** Reads everything but the rows. A part that the licence, the version or the key withholds is a gap. */
async function readInstance(n8n: N8n) {
  const gaps: Gap[] = [];
  const optional = <T>(part: Gap['part'], items: Promise<T[]>) =>
    items.catch((error): T[] => {
      if (!isWithheld(error)) throw error;
      gaps.push({ part, reason: error.message });
      return [];
    });
  const listed = listWorkflows(n8n, [], true);
  async function audited(error: unknown) {
    const pool = isWithheld(error) ? await auditedCredentials(n8n, await listed) : undefined;
    return pool?.complete ? pool.entries : Promise.reject(error);
  }
  const [whole, tags, variables, tables, credentials] = await Promise.all([
    listed.then(openDescriptions(n8n).complete),
    optional('tags', allTags(n8n)),
    optional('variables', allVariables(n8n)),
    optional('tables', allTables(n8n)),
    optional('credentials', allCredentials(n8n).catch(audited)),
  ]);
  gaps.sort((a, b) => (a.part < b.part ? -1 : 1));
  return { workflows: [...whole.values()], tags, variables, tables, credentials, gaps };
}

type Contents = Awaited<ReturnType<typeof readInstance>>;

async function writeContents(n8n: N8n, contents: Contents, folder: string, last: string | undefined) {
  const files = backupFiles(folder, last);
  const write = (name: string, value: unknown) => files.write(name, jsonText(value));

  const credentialsById = new Map(contents.credentials.map((credential) => [credential.id, credential]));
  const workflowStem = stemMaker('workflow');
  const named = oldestFirst(contents.workflows).map(
    (workflow) => [`workflows/${workflowStem(workflow.name)}.json`, workflow] as const,
  );
  await writeEach(n8n.caller, named, ([name, workflow]) =>
    write(name, savedWorkflow(workflow, credentialsById)),
  );

  const tableStem = stemMaker('table');
  const tables: SavedTable[] = [];
  for (const table of byName(contents.tables)) {
    const columns = columnsOf(table).map(({ name, type }) => ({ name, type }));
    const saved = {
      id: table.id,
      name: table.name,
      columns,
      rows: 0,
      file: `tables/${tableStem(table.name)}.jsonl`,
    };
    await withProgress(n8n.caller.ui, `Saving the rows of "${table.name}"`, (progress) => {
      async function* lines() {
        for await (const rows of inBatches(readRows(n8n, table), 250)) {
          saved.rows += rows.length;
          progress.count(saved.rows);
          yield rows.map((row) => `${JSON.stringify(row)}\n`).join('');
        }
      }
      return files.stream(saved.file, lines());
    });
    tables.push(saved);
  }

  const variables = contents.variables.map(
    ({ key, value, project }): SavedVariable => ({ key, value, project: project?.name }),
  );
  const credentials = byName(contents.credentials).map(({ id, name, type }) => ({ id, name, type }));
  await write('tables.json', tables);
  await write('tags.json', contents.tags.map(({ name }) => name).sort());
  await write(
    'variables.json',
    variables.sort((a, b) => (a.key < b.key ? -1 : 1)),
  );
  await write('credentials.json', credentials);
  return {
    files: Object.fromEntries([...files.checksums].sort()),
    rows: tables.reduce((sum, { rows }) => sum + rows, 0),
  };
}

function refuseOtherInstance(last: Manifest | undefined, n8n: N8n, folder: string): void {
  if (!last || last.instance === n8n.instance.url) return;
  const message = `${folder} holds a backup of ${last.instance}, which one of ${n8n.instance.url} would replace.`;
  throw new CliError('refused', message, 'Give each instance a folder of its own.', { code: 'loss' });
}

/** A key that has lost a scope, or a server that has lost its data, must not cost the only copy. */
function refuseLoss(last: Manifest | undefined, { gaps, workflows }: Contents, folder: string): void {
  const had = (part: string) => (last?.counts?.[part] ?? 0) > 0;
  const gap = gaps.find(({ part }) => had(part));
  const isEmptied = workflows.length === 0 && had('workflows');
  if (!gap && !isEmptied) return;
  const message = `The backup in ${folder} holds ${gap?.part ?? 'workflows'}, and a new one would not. ${gap?.reason ?? 'The instance has none.'}`;
  throw new CliError('refused', message, 'It was left as it is. To go ahead, name another folder.', {
    code: 'loss',
  });
}

export type BackupSummary = Pick<Manifest, 'instance' | 'createdAt' | 'counts' | 'gaps'>;

/** Writes a backup beside the last one, switches the manifest to it, and only then removes the last one. */
export async function backUp(ctx: Context, n8n: N8n, folder: string): Promise<BackupSummary> {
  const root = ctx.userPath(folder, 'write');
  const last = await readManifest(ctx, folder);
  refuseOtherInstance(last, n8n, folder);
  const contents = await readInstance(n8n);
  refuseLoss(last, contents, folder);

  const { gaps, ...parts } = contents;
  const counts = Object.fromEntries(Object.entries(parts).map(([part, items]) => [part, items.length]));
  const summary = { instance: n8n.instance.url, createdAt: new Date().toISOString(), counts, gaps };
  if (ctx.dryRun) return summary;

  const manifestPath = ctx.userPath(join(folder, manifestName), 'write');
  const data = `data-${summary.createdAt.replace(/[-:.]/g, '')}`;
  const remove = (name: string) => rmSync(join(root, name), { recursive: true, force: true });
  async function replace(): Promise<void> {
    try {
      const { files, rows } = await writeContents(
        n8n,
        contents,
        join(root, data),
        last && join(root, last.folder),
      );
      counts.rows = rows;
      ctx.signal.throwIfAborted();
      const manifest: Manifest = {
        version: backupVersion,
        kind: 'n8nctl-backup',
        ...summary,
        folder: data,
        files,
      };
      await writeAtomically(manifestPath, jsonText(manifest), 0o600);
    } catch (error) {
      remove(data);
      throw error;
    }
    for (const name of readdirSync(root)) if (name !== data && dataFolderPattern.test(name)) remove(name);
  }
  await withLock(join(root, manifestName), replace, 30_000, ctx.signal);
  return summary;
}
