// Where successes are not saved, n8n deletes a retry that succeeds and leaves the failure as it was. Only a
// note of our own then keeps its work from being done again.

import { join } from 'node:path';
import { CliError } from '../errors.ts';
import { tryParseJson } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { serverFileName } from '../n8n/turns.ts';
import { writePrivateFile } from '../store/atomic.ts';
import { readIfPresent, refuseNewerFormat } from '../store/versioned.ts';
import type { Execution } from './types.ts';

const formatVersion = 1;

interface Note {
  version: typeof formatVersion;
  retryId: string;
  startedAt: string | null;
}

const pathOf = ({ caller, instance }: N8n, id: string) =>
  join(caller.stateFolder, 'retries', serverFileName(instance.url), `${Number(id)}.json`);

export async function noteUnsavedRetry(n8n: N8n, original: Execution, retry: Execution): Promise<void> {
  const note: Note = { version: formatVersion, retryId: String(retry.id), startedAt: retry.startedAt };
  await writePrivateFile(pathOf(n8n, original.id), JSON.stringify(note)).catch((error) => {
    if (!(error instanceof CliError)) throw error;
    n8n.caller.ui.warn(`${error.message} So nothing records that execution ${original.id} is made good.`);
  });
}

function readNote(path: string): Note | undefined {
  const note = tryParseJson(readIfPresent(path) ?? 'null');
  refuseNewerFormat(note, formatVersion, path);
  return (note ?? undefined) as Note | undefined;
}

/** The id of the retry that made this failure good, by n8n's record or by ours. */
export function successfulRetryOf(n8n: N8n, execution: Execution): string | undefined {
  const { id, retrySuccessId, startedAt } = execution;
  if (retrySuccessId) return retrySuccessId;
  const note = readNote(pathOf(n8n, id));
  // A new database at the same address uses the same ids again.
  return note && (note.startedAt ?? '') >= (startedAt ?? '') ? note.retryId : undefined;
}
