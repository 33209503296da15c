import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { isFolder, readFolder, type WorkflowFile } from '../../core/gitops/folder.ts';
import { formatOf } from '../../core/gitops/layout.ts';
import { type Lock, referenceNames } from '../../core/gitops/lock.ts';
import {
  linkAfterPull,
  type PullJob,
  type PullOptions,
  type PullVerdict,
  planPull,
} from '../../core/gitops/pull.ts';
import { writeEach } from '../../core/gitops/write-each.ts';
import { removeWorkflowFile, writeWorkflowFile } from '../../core/gitops/write-file.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { openDescriptions } from '../../core/plan/details.ts';
import { listPools } from '../../core/plan/inventory.ts';
import { dropStaleLinks } from '../../core/plan/ledger.ts';
import { matchWorkflows } from '../../core/plan/match.ts';
import { describeReferences } from '../../core/plan/resolve.ts';
import type { Ledger } from '../../core/plan/types.ts';
import { count, oneLine, shellWord, someOf } from '../../core/text.ts';
import type { Column, Screen } from '../../core/view.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { openFolder, type Selection, selectFrom, selectsAll } from './source.ts';

interface Input extends Selection, PullOptions {
  prune: boolean | undefined;
}

interface Row {
  id: string;
  name: string;
  file: string;
  /** `gone`: the workflow is deleted or archived, and its file stays. */
  status: PullVerdict | 'gone' | 'removed';
  dryRun?: true;
}

async function reportSecrets(ctx: Context, jobs: readonly PullJob[]): Promise<void> {
  const { findSecrets } = await import('../../core/validate/secrets.ts');
  for (const { path, document } of jobs) {
    for (const node of document.nodes) {
      for (const secret of findSecrets(node.parameters)) {
        const place = `${secret.path.join('.')} of the node "${node.name}"`;
        ctx.ui.warn(
          `${path} holds what looks like ${secret.kind}, in ${place}. Move it into a credential before you commit.`,
        );
      }
    }
  }
}

/** Notes what the ids in the files stand for, so that another instance can match them by name. */
async function noteReferences(
  n8n: N8n,
  lock: Lock,
  pulled: readonly Workflow[],
  listed: readonly Workflow[],
) {
  const { references } = lock.ledgerOf(n8n.instance.url);
  const elsewhere = referenceNames(lock);
  for (const [key, name] of describeReferences(pulled, {
    ...(await listPools(n8n, pulled)),
    workflows: listed,
  })) {
    // An id that an apply has carried here from another instance is not this one's own.
    if (references.has(key) || !elsewhere.has(key)) references.set(key, name);
  }
}

function conflictError(conflicts: readonly PullJob[], dir: string): CliError {
  const files = conflicts.map(({ path }) => path);
  return new CliError(
    'refused',
    `Nothing was written: ${count(files.length, 'file')} may lose local edits or comments to the server's version: ${someOf(files)}.`,
    `See the differences with \`n8nctl workflows diff --dir ${shellWord(dir)}\`. Commit your edits, pull with --force, and merge.`,
    { code: 'conflict', details: { files } },
  );
}

/** The files whose workflows are deleted or archived. An edited one is removed only with --force. */
function goneFiles(
  pairs: readonly { file: WorkflowFile; current?: Workflow | undefined }[],
  ledger: Ledger,
  input: Input,
) {
  if (!selectsAll(input)) return [];
  return pairs.flatMap(({ file, current }) => {
    const link = ledger.workflows.get(file.key);
    if (!link || (current && !current.isArchived)) return [];
    const isRemoved = input.prune && (input.force || link.file === file.digest);
    const row: Row = {
      id: link.id,
      name: link.name,
      file: file.path,
      status: isRemoved ? 'removed' : 'gone',
    };
    return { file, row };
  });
}

async function writeChanges(
  ctx: Context,
  lock: Lock,
  ledger: Ledger,
  due: readonly PullJob[],
  removed: readonly WorkflowFile[],
) {
  await writeEach(ctx, due, async (job) => {
    const sideFiles = Boolean(lock.layout.sideFiles || job.file?.sideFiles.length);
    await writeWorkflowFile(ctx, job.path, job.document, sideFiles, job.file);
    ledger.workflows.set(job.key, linkAfterPull(job, true));
  });
  for (const file of removed) {
    removeWorkflowFile(ctx, file);
    ledger.workflows.delete(file.key);
  }
}

export async function run(input: Input, ctx: Context): Promise<Row[]> {
  const { dir } = input;
  const n8n = await ctx.n8n();
  const folder = await openFolder(ctx, n8n, dir, isFolder(ctx, dir) ? readFolder : async () => []);
  const { lock, files, wish } = folder;
  const { ledger } = wish;
  lock.layout.format = input.format ?? lock.layout.format ?? formatOf(files[0]?.path ?? '');
  lock.layout.sideFiles ||= input.sideFiles;

  const listed = await folder.listed;
  const pairs = matchWorkflows(wish, listed).map((pair, index) => ({
    ...pair,
    file: files[index] as WorkflowFile,
  }));
  const selected = await selectFrom(n8n, listed, input);
  const chosen = [...(await openDescriptions(n8n).complete(selected, pairs)).values()];
  const matches = new Map(pairs.map((pair) => [pair.current?.id, pair]));
  const jobs = await planPull(ctx, chosen, { matches, lock, ledger }, input);
  const gone = goneFiles(pairs, ledger, input);
  const rows = [
    ...jobs.map(({ stored: { id, name }, path, status }): Row => ({ id, name, file: path, status })),
    ...gone.map(({ row }) => row),
  ];

  const withStatus = (...statuses: PullVerdict[]) => jobs.filter(({ status }) => statuses.includes(status));
  const [due, conflicts] = [withStatus('created', 'updated'), withStatus('conflict')];
  if (due.length > 0) await reportSecrets(ctx, due);
  if (ctx.dryRun) {
    if (conflicts.length > 0) ctx.exitAs('refused');
    return rows.map((row) => ({ ...row, dryRun: true }));
  }
  if (conflicts.length > 0) throw conflictError(conflicts, dir);
  const removed = gone.filter(({ row }) => row.status === 'removed').map(({ file }) => file);
  if (due.length + removed.length > 0) {
    const summary = `write ${count(due.length, 'file')} and remove ${removed.length} in ${dir}`;
    await ctx.permit({ effect: 'read', summary });
  }

  await noteReferences(n8n, lock, chosen, listed);
  for (const job of withStatus('unchanged')) ledger.workflows.set(job.key, linkAfterPull(job, false));
  try {
    await writeChanges(ctx, lock, ledger, due, removed);
    const keys = new Set([...files, ...jobs].map(({ key }) => key));
    dropStaleLinks(ledger, keys, new Set(listed.map(({ id }) => id)));
  } finally {
    await lock.save();
  }
  return rows;
}

const remarks: Partial<Record<Row['status'], string>> = {
  edited: 'has local edits, which stay',
  conflict: 'has changed both here and on the server',
  gone: 'is deleted or archived on the server; --prune removes the file unless it is edited',
};

export function view(rows: Row[], { color }: Screen): string {
  const lines = rows
    .filter(({ status }) => status !== 'unchanged')
    .map(({ status, file }) => {
      const remark = remarks[status];
      return remark ? color.yellow(`! ${oneLine(file)} ${remark}`) : `${status} ${oneLine(file)}`;
    });
  const statuses = rows.map(({ status }) => status);
  const parts = [...new Set(statuses)].map(
    (status) => `${statuses.filter((other) => other === status).length} ${status}`,
  );
  const summary =
    rows.length > 0
      ? `${count(rows.length, 'workflow')}: ${parts.join(', ')}.`
      : 'There is no workflow to pull.';
  return [...lines, rows[0]?.dryRun ? `Dry run of ${summary}` : summary].join('\n');
}

export const columns: Column<Row>[] = [{ key: 'id' }, { key: 'name' }, { key: 'file' }, { key: 'status' }];
