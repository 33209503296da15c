import { createHash } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Effect } from '../command.ts';
import { toCliError } from '../errors.ts';
import { encode } from '../http/query.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { writePrivateFile } from '../store/atomic.ts';
import type { Workflow } from './types.ts';

const formatVersion = 1;
const keptPerWorkflow = 20;

export type Action = 'update' | 'publish' | 'unpublish' | 'archive' | 'unarchive' | 'tag' | 'delete';

export interface Snapshot {
  version: typeof formatVersion;
  instanceUrl: string;
  takenAt: string;
  /** What was about to be done. */
  action: Action;
  workflow: Workflow;
}

/** By URL, since an alias can be pointed elsewhere. */
export function instanceFolder(n8n: N8n, purpose: string): string {
  const key = createHash('sha256').update(n8n.instance.url).digest('hex').slice(0, 16);
  return join(n8n.caller.stateFolder, purpose, key);
}

async function saveSnapshot(n8n: N8n, workflow: Workflow, action: Action): Promise<string> {
  const folder = join(instanceFolder(n8n, 'snapshots'), encode(workflow.id));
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

  const names = readdirSync(folder).filter((name) => name.endsWith('.json'));
  for (const name of names.sort().slice(0, -keptPerWorkflow)) rmSync(join(folder, name), { force: true });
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
