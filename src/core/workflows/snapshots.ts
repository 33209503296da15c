import { createHash } from 'node:crypto';
import {
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Effect } from '../command.ts';
import { CliError, toCliError } from '../errors.ts';
import { encode } from '../http/query.ts';
import { tryParseJson, valueAt } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { writePrivateFile } from '../store/atomic.ts';
import { readIfPresent, refuseNewerFormat } from '../store/versioned.ts';
import type { Workflow } from './types.ts';

const formatVersion = 1;
const keptPerWorkflow = 20;
const limits = { files: 5000, bytes: 256 * 1024 * 1024 };

export type Action =
  'update' | 'publish' | 'unpublish' | 'archive' | 'unarchive' | 'tag' | 'transfer' | 'delete' | 'undo';

interface Snapshot {
  version: typeof formatVersion;
  instanceUrl: string;
  takenAt: string;
  /** What was about to be done. */
  action: Action;
  /** Set once that change has been undone in full. */
  undone?: true;
  workflow: Workflow;
}

export interface StoredSnapshot extends Snapshot {
  id: string;
  path: string;
}

/** By URL, since an alias can be pointed elsewhere. */
export function instanceFolder(n8n: N8n, purpose: string): string {
  const key = createHash('sha256').update(n8n.instance.url).digest('hex').slice(0, 16);
  return join(n8n.caller.stateFolder, purpose, key);
}

const folderOf = (n8n: N8n, id: string) => join(instanceFolder(n8n, 'snapshots'), encode(id));

/** Oldest first, since a name starts with its time. */
function filesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
  return names.sort().map((name) => join(folder, name));
}

function workflowFolders(n8n: N8n): string[] {
  const root = instanceFolder(n8n, 'snapshots');
  const entries = existsSync(root) ? readdirSync(root, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(root, name));
}

/** Drops the oldest snapshots of an instance until the rest are within the limits. */
function trimInstance(n8n: N8n): void {
  // Looking at every file is slow beside one change, so it is done once a minute at most.
  const marker = join(instanceFolder(n8n, 'snapshots'), '.trimmed');
  if (Date.now() - (statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0) < 60_000) return;
  writeFileSync(marker, '', { mode: 0o600 });

  const newestFirst = workflowFolders(n8n)
    .flatMap((folder) => filesIn(folder).map((path) => ({ folder, path, name: basename(path) })))
    .sort((a, b) => (a.name < b.name ? 1 : -1));
  let bytes = 0;
  for (const [index, { folder, path }] of newestFirst.entries()) {
    bytes += statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    if (index < limits.files && bytes <= limits.bytes) continue;
    rmSync(path, { force: true });
    if (readdirSync(folder).length === 0) rmdirSync(folder);
  }
}

/** The snapshot that each call has of each workflow. A change of several steps is undone as one. */
const taken = new WeakMap<N8n, Map<string, string>>();

function takenBy(n8n: N8n): Map<string, string> {
  const known = taken.get(n8n);
  if (known) return known;
  // Ahead of the call's first snapshot, so that a long run never drops its own.
  try {
    trimInstance(n8n);
  } catch {
    // There are none yet, or another process is at work on them.
  }
  const paths = new Map<string, string>();
  taken.set(n8n, paths);
  return paths;
}

/** A workflow that this call has created has no earlier state to go back to. */
export const markCreated = (n8n: N8n, id: string): void => void takenBy(n8n).set(id, '');

async function saveSnapshot(n8n: N8n, workflow: Workflow, action: Action): Promise<string> {
  const earlier = takenBy(n8n).get(workflow.id);
  if (earlier !== undefined) return earlier;
  const folder = folderOf(n8n, workflow.id);
  const takenAt = new Date().toISOString();
  const snapshot: Snapshot = {
    version: formatVersion,
    instanceUrl: n8n.instance.url,
    takenAt,
    action,
    workflow,
  };
  const path = join(folder, `${takenAt.replace(/[-:.]/g, '')}-${process.pid}.json`);
  await writePrivateFile(path, JSON.stringify(snapshot));
  takenBy(n8n).set(workflow.id, path);
  for (const old of filesIn(folder).slice(0, -keptPerWorkflow)) rmSync(old, { force: true });
  return path;
}

interface Intent {
  action: Action;
  effect?: Effect;
  /** Unless given: the action and the workflow's name. */
  summary?: string;
  details?: unknown;
}

/** Gets leave to change a workflow, and saves it as it is. Gives the snapshot's path. */
export async function beginChange(n8n: N8n, workflow: Workflow, intent: Intent): Promise<string> {
  const { action, effect = 'write', summary = `${action} the workflow ${label(workflow)}`, details } = intent;
  await n8n.permit({ effect, summary, details });
  return saveSnapshot(n8n, workflow, action).catch((thrown) => {
    const error = toCliError(thrown);
    throw error.retold(
      `${label(workflow)} was left unchanged, since no local copy could be saved first. ${error.message}`,
    );
  });
}

function readSnapshot(path: string): StoredSnapshot {
  const stored = tryParseJson(readFileSync(path, 'utf8'));
  refuseNewerFormat(stored, formatVersion, path);
  if (!Array.isArray(valueAt(stored, 'workflow.nodes'))) {
    const hint = 'Remove that file to use the snapshots before it.';
    throw new CliError('usage', `The snapshot ${path} is damaged.`, hint, { code: 'unreadable' });
  }
  return { ...(stored as Snapshot), id: basename(path, '.json'), path };
}

/** Newest first. */
export const snapshotsOf = (n8n: N8n, id: string): StoredSnapshot[] =>
  filesIn(folderOf(n8n, id)).reverse().map(readSnapshot);

/** The newest snapshot of each workflow that has one. */
export function* latestSnapshots(n8n: N8n): Generator<StoredSnapshot> {
  for (const folder of workflowFolders(n8n)) yield* filesIn(folder).slice(-1).map(readSnapshot);
}

/** `workflowId` is the id that the workflow has now. */
export function markUndone(
  n8n: N8n,
  workflowId: string,
  { id, path: _, ...snapshot }: StoredSnapshot,
): Promise<void> {
  return writePrivateFile(
    join(folderOf(n8n, workflowId), `${id}.json`),
    JSON.stringify({ ...snapshot, undone: true }),
  );
}

const successorFile = (n8n: N8n, id: string) => join(instanceFolder(n8n, 'successors'), `${encode(id)}.json`);

/** A workflow that is created again takes its snapshots along to its new id. */
export async function passSnapshotsOn({ path }: StoredSnapshot, n8n: N8n, newId: string): Promise<void> {
  const folder = dirname(path);
  const note = JSON.stringify({ version: formatVersion, id: newId });
  await writePrivateFile(successorFile(n8n, decodeURIComponent(basename(folder))), note);
  renameSync(folder, folderOf(n8n, newId));
}

/** The id that a deleted workflow got when it was created again. */
export const successorOf = (n8n: N8n, id: string) =>
  valueAt(tryParseJson(readIfPresent(successorFile(n8n, id)) ?? ''), 'id') as string | undefined;
