import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { tryParseJson, valueAt } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { writePrivateFile } from '../store/atomic.ts';
import { readIfPresent } from '../store/versioned.ts';
import { contentHash } from './content.ts';
import { instanceFolder } from './snapshots.ts';
import type { Workflow, WorkflowDocument } from './types.ts';

// `workflows get` stamps its output with the hash of what it read. A file keeps that stamp while its owner
// goes on editing and saving it, so what each save of that file left on the server is noted here.

function noteFile(n8n: N8n, id: string, file: string): string {
  const name = createHash('sha256').update(`${id}\n${file}`).digest('hex').slice(0, 24);
  return join(instanceFolder(n8n, 'saves'), `${name}.json`);
}

/** Whether the workflow has been edited since this copy of it was fetched. False for a copy with no stamp. */
export function isStale(
  n8n: N8n,
  current: Workflow,
  document: WorkflowDocument,
  file: string | undefined,
): boolean {
  const base = document.contentHash;
  // People take the id out of a file, so a copy is another workflow's only where it says so.
  const isForeign = ['id', 'createdAt'].some((key) => (document[key] ?? current[key]) !== current[key]);
  if (typeof base !== 'string' || isForeign) return false;
  const now = contentHash(current);
  if (now === base || now === contentHash(document)) return false;
  const note = file && tryParseJson(readIfPresent(noteFile(n8n, current.id, file)) ?? '');
  return valueAt(note, 'base') !== base || valueAt(note, 'result') !== now;
}

export async function noteSave(
  n8n: N8n,
  stored: Workflow,
  document: WorkflowDocument,
  file: string,
): Promise<void> {
  if (typeof document.contentHash !== 'string') return;
  const note = { version: 1, base: document.contentHash, result: contentHash(stored) };
  // Without the note, the next save of this file is taken for a conflict, which is the safe side.
  await writePrivateFile(noteFile(n8n, stored.id, file), JSON.stringify(note)).catch(() => {});
}
