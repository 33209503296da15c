import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import {
  digestOfDocument,
  documentNames,
  hasLayout,
  holdsComments,
  keyOf,
  pathIn,
  readFolder,
  removeWorkflowFile,
  type WorkflowFile,
  writeWorkflowFile,
} from '../../core/gitops/folder.ts';
import { formatOf, type Layout, toFileDocument } from '../../core/gitops/layout.ts';
import { type Lock, referenceNames } from '../../core/gitops/lock.ts';
import { oldestFirst, stemMaker } from '../../core/gitops/names.ts';
import { judgePull, linkAfterPull, type Pulled, type PullVerdict } from '../../core/gitops/pull.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { openDescriptions } from '../../core/plan/details.ts';
import { listPools } from '../../core/plan/inventory.ts';
import { dropStaleLinks } from '../../core/plan/ledger.ts';
import { matchWorkflows } from '../../core/plan/match.ts';
import { describeReferences } from '../../core/plan/resolve.ts';
import { withProgress } from '../../core/surroundings.ts';
import { count, oneLine, someOf } from '../../core/text.ts';
import type { Column, Screen } from '../../core/view.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { openFolder, type Selection, selectFrom } from './source.ts';

interface Input extends Selection, Partial<Layout> {
  dir: string;
  force: boolean | undefined;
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

interface Job extends Pulled {
  key: string;
  path: string;
  status: PullVerdict;
}

const writes = ({ status }: Job) => status === 'created' || status === 'updated';

/** Takes into account what the verdict on the content does not: --force, a new layout, and comments. */
async function statusOf(ctx: Context, pulled: Pulled, input: Input): Promise<PullVerdict> {
  const { file } = pulled;
  const verdict = judgePull(pulled);
  const status = verdict === 'unchanged' && file && !hasLayout(file, input) ? 'updated' : verdict;
  if (input.force) return status === 'edited' || status === 'conflict' ? 'updated' : status;
  return status === 'updated' && file && (await holdsComments(ctx, file)) ? 'conflict' : status;
}

async function reportSecrets(ctx: Context, jobs: readonly Job[]): Promise<void> {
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

function conflictError(conflicts: readonly Job[], dir: string): CliError {
  const files = conflicts.map(({ path }) => path);
  return new CliError(
    'refused',
    `Nothing was written: ${count(files.length, 'file')} would lose local edits or comments to the server's version: ${someOf(files)}.`,
    `See the differences with \`n8nctl workflows diff --dir ${dir}\`. Commit your edits, pull with --force, and merge.`,
    { code: 'conflict', details: { files } },
  );
}

async function writeAll(
  ctx: Context,
  jobs: readonly Job[],
  sideFiles: boolean,
  onWritten: (job: Job) => void,
) {
  const limit = pLimit(8);
  let done = 0;
  const results = await withProgress(ctx.ui, 'Writing files', (progress) =>
    Promise.allSettled(
      jobs.map((job) =>
        limit(async () => {
          ctx.signal.throwIfAborted();
          await writeWorkflowFile(
            ctx,
            job.path,
            job.document,
            sideFiles || Boolean(job.file?.sideFiles.length),
            job.file,
          );
          onWritten(job);
          progress.count(++done, jobs.length);
        }),
      ),
    ),
  );
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

export async function run(input: Input, ctx: Context): Promise<Row[]> {
  const { dir } = input;
  const n8n = await ctx.n8n();
  const exists = existsSync(ctx.userPath(dir, 'write'));
  const {
    lock,
    files,
    wish,
    listed: listing,
  } = await openFolder(ctx, n8n, dir, exists ? readFolder : async () => []);
  const { ledger } = wish;
  const listed = await listing;
  const whole = await openDescriptions(n8n).complete(await selectFrom(n8n, listed, input));
  const pairs = matchWorkflows(wish, listed).map((pair, index) => ({
    ...pair,
    file: files[index] as WorkflowFile,
  }));
  const pairOf = new Map(pairs.map((pair) => [pair.current?.id, pair]));
  const formerKeys = new Map([...ledger.workflows].map(([key, { id }]) => [id, key]));

  lock.layout.format = input.format ?? lock.layout.format ?? formatOf(files[0]?.path ?? '');
  lock.layout.sideFiles ||= input.sideFiles;
  const present = new Set(exists ? documentNames(ctx, dir).map(keyOf) : []);
  const newKey = stemMaker('workflow', [
    ...present,
    ...[...lock.instances.values()].flatMap(({ workflows }) => [...workflows.keys()]),
  ]);
  const jobs: Job[] = [];
  for (const stored of oldestFirst([...whole.values()])) {
    const { file, link } = pairOf.get(stored.id) ?? {};
    const document = toFileDocument(stored);
    const pulled = { stored, document, digest: digestOfDocument(document), file, link };
    const former = formerKeys.get(stored.id);
    const key =
      file?.key ??
      (former !== undefined && isPlainKey(former) && !present.has(former) ? former : newKey(stored.name));
    const path = pathIn(input.format ?? (file ? formatOf(file.path) : lock.layout.format), dir, key, file);
    jobs.push({ ...pulled, key, path, status: await statusOf(ctx, pulled, input) });
  }
  const isWholePull = !input.workflow?.length && input.tag === undefined;
  const gone = pairs.flatMap(({ file, current }) => {
    const link = ledger.workflows.get(file.key);
    if (!isWholePull || !link || (current && !current.isArchived)) return [];
    return { file, link, isRemoved: Boolean(input.prune && (input.force || link.file === file.digest)) };
  });
  const rows: Row[] = [
    ...jobs.map(({ stored: { id, name }, path, file, status }) => ({
      id,
      name,
      file: status === 'edited' && file ? file.path : path,
      status,
    })),
    ...gone.map(
      ({ link: { id, name }, file, isRemoved }): Row => ({
        id,
        name,
        file: file.path,
        status: isRemoved ? 'removed' : 'gone',
      }),
    ),
  ];

  const due = jobs.filter(writes);
  const conflicts = jobs.filter(({ status }) => status === 'conflict');
  if (due.length > 0) await reportSecrets(ctx, due);
  if (ctx.dryRun) {
    if (conflicts.length > 0) ctx.exitAs('refused');
    return rows.map((row) => ({ ...row, dryRun: true }));
  }
  if (conflicts.length > 0) throw conflictError(conflicts, dir);
  const removed = gone.filter(({ isRemoved }) => isRemoved).map(({ file }) => file);
  if (due.length + removed.length > 0) {
    await ctx.permit({
      effect: 'read',
      summary: `write ${count(due.length, 'file')} and remove ${removed.length} in ${dir}`,
    });
  }

  await noteReferences(n8n, lock, [...whole.values()], listed);
  for (const job of jobs)
    if (job.status === 'unchanged') ledger.workflows.set(job.key, linkAfterPull(job, false));
  try {
    await writeAll(ctx, due, lock.layout.sideFiles ?? false, (job) =>
      ledger.workflows.set(job.key, linkAfterPull(job, true)),
    );
    for (const file of removed) {
      removeWorkflowFile(ctx, file);
      ledger.workflows.delete(file.key);
    }
    dropStaleLinks(
      ledger,
      new Set([...files, ...jobs].map(({ key }) => key)),
      new Set(listed.map(({ id }) => id)),
    );
  } finally {
    await lock.save();
  }
  return rows;
}

/** A lock can come from anywhere, so a path in it is followed only downwards. */
const isPlainKey = (key: string) => key.split(/[/\\]/).every((part) => /^[^.]/.test(part));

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
