import type { Context } from '../context.ts';
import { canonicalJson } from '../json.ts';
import { fingerprint, saveMark } from '../plan/identity.ts';
import { linkTo } from '../plan/ledger.ts';
import type { Ledger, Link, NamedDocument } from '../plan/types.ts';
import type { Workflow } from '../workflows/types.ts';
import { digestOfDocument, documentNames, isFolder, keyOf, type WorkflowFile } from './folder.ts';
import { formatOf, type Layout, toFileDocument } from './layout.ts';
import type { Lock } from './lock.ts';
import { folded, oldestFirst, stemMaker } from './names.ts';
import { hasLayout, holdsComments, pathIn } from './write-file.ts';

/** `edited`: only the file has changed, so it stays. `conflict`: both have, or it is not known which. */
export type PullVerdict = 'created' | 'updated' | 'unchanged' | 'edited' | 'conflict';

interface Pulled {
  stored: Workflow;
  /** The stored workflow as a file would have it. */
  document: NamedDocument;
  digest: string;
  file?: WorkflowFile | undefined;
  link?: Link | undefined;
}

const beyondFingerprint = ({
  name,
  description,
  tags,
  nodes,
  connections,
  nodeGroups,
  ...rest
}: NamedDocument) => canonicalJson(rest);

/** Whether the file has this fingerprint, and nothing else that the server lacks. A formatter changes neither. */
const holds = (file: WorkflowFile, print: string | undefined, { document }: Pulled): boolean =>
  fingerprint(file.document) === print && beyondFingerprint(file.document) === beyondFingerprint(document);

/** Spares the hashing where the server has saved nothing, and the file is the same, since the last pull. */
const lastPulledDigest = (stored: Workflow, file: Pulled['file'], link: Pulled['link']) =>
  link?.pulled && link.file === file?.digest && link.saved === saveMark(stored) ? link.file : undefined;

/** Which side has changed since the two last agreed. */
function judgePull(pulled: Pulled): PullVerdict {
  const { stored, digest, file, link } = pulled;
  if (!file) return 'created';
  if (file.digest === digest || holds(file, fingerprint(stored), pulled)) return 'unchanged';
  const isServerSame = link?.base === fingerprint(stored);
  const isFileSame = link?.file === file.digest || holds(file, link?.base, pulled);
  if (!isFileSame) return isServerSame ? 'edited' : 'conflict';
  // A file that was applied may differ for good, by ids of another instance or by what n8n fills in.
  return isServerSame && !link.pulled ? 'unchanged' : 'updated';
}

/** The link once the file has been brought up to date, or found to be so. */
export function linkAfterPull({ stored, file, link, digest }: Pulled, wasWritten: boolean): Link {
  // Hashing is most of the work of a pull that finds nothing new.
  if (!wasWritten && link?.pulled && link.saved && link.file === digest && file?.digest === digest)
    return link;
  const next = linkTo(stored, link);
  const isAsApplied = !wasWritten && link?.base === next.base && !link.pulled;
  return { ...next, file: wasWritten ? digest : file?.digest, pulled: isAsApplied ? undefined : true };
}

export interface PullOptions extends Partial<Layout> {
  dir: string;
  force: boolean | undefined;
}

export interface PullJob extends Pulled {
  key: string;
  path: string;
  status: PullVerdict;
}

/** Takes into account what the verdict on the content does not: --force, a new layout, and comments. */
async function statusOf(ctx: Context, pulled: Pulled, options: PullOptions): Promise<PullVerdict> {
  const { file } = pulled;
  const verdict = judgePull(pulled);
  const status = verdict === 'unchanged' && file && !hasLayout(file, options) ? 'updated' : verdict;
  if (options.force) return status === 'edited' || status === 'conflict' ? 'updated' : status;
  return status === 'updated' && file && (await holdsComments(ctx, file)) ? 'conflict' : status;
}

/** A lock can come from anywhere, so a path in it is followed only downwards. */
const isPlainKey = (key: string) => key.split(/[/\\]/).every((part) => /^[^.]/.test(part));

/** Gives a workflow without a file the one that it had, or else a name that nothing else has or had. */
function keyMaker(present: readonly string[], lock: Lock, ledger: Ledger): (stored: Workflow) => string {
  const taken = new Set(present.map(folded));
  const free = [...ledger.workflows].filter(([key]) => isPlainKey(key) && !taken.has(folded(key)));
  const former = new Map(free.map(([key, { id }]) => [id, key]));
  const known = [...lock.instances.values()].flatMap(({ workflows }) => [...workflows.keys()]);
  const newKey = stemMaker('workflow', [...present, ...known]);
  return ({ id, name }) => former.get(id) ?? newKey(name);
}

/** Where each workflow goes, and whether its file is to be written. `matches` is by the workflow's id. */
export async function planPull(
  ctx: Context,
  workflows: readonly Workflow[],
  {
    matches,
    lock,
    ledger,
  }: { matches: ReadonlyMap<unknown, Pick<Pulled, 'file' | 'link'>>; lock: Lock; ledger: Ledger },
  options: PullOptions,
): Promise<PullJob[]> {
  const keyFor = keyMaker(
    isFolder(ctx, options.dir) ? documentNames(ctx, options.dir).map(keyOf) : [],
    lock,
    ledger,
  );
  const jobs: PullJob[] = [];
  for (const stored of oldestFirst(workflows)) {
    const { file, link } = matches.get(stored.id) ?? {};
    const document = toFileDocument(stored);
    const digest = lastPulledDigest(stored, file, link) ?? digestOfDocument(document);
    const pulled = { stored, document, digest, file, link };
    const status = await statusOf(ctx, pulled, options);
    const key = file?.key ?? keyFor(stored);
    const format = file
      ? (status === 'updated' && options.format) || formatOf(file.path)
      : (lock.layout.format ?? 'json');
    jobs.push({ ...pulled, key, status, path: pathIn(format, options.dir, key, file) });
  }
  return jobs;
}
