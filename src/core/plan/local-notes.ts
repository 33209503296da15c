import { join } from 'node:path';
import { tryParseJson, valueAt } from '../json.ts';
import { writePrivateFile } from '../store/atomic.ts';
import { readIfPresent } from '../store/versioned.ts';

const formatVersion = 1;

/**
 * A map in the state folder that only saves time or a question. One that cannot be read starts empty, and one
 * that cannot be written is done without.
 */
export function openNotes<T>(folder: string, name: string, dryRun: boolean) {
  const path = join(folder, `${name}.json`);
  let stored: unknown;
  try {
    stored = tryParseJson(readIfPresent(path) ?? '');
  } catch {}
  const saved = valueAt(stored, 'version') === formatVersion ? valueAt(stored, 'entries') : undefined;
  const entries = new Map<string, T>(Array.isArray(saved) ? saved : []);
  async function save(): Promise<void> {
    if (dryRun) return;
    await writePrivateFile(path, JSON.stringify({ version: formatVersion, entries: [...entries] })).catch(
      () => {},
    );
  }
  return { entries, save };
}
