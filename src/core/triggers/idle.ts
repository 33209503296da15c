import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tryParseJson } from '../json.ts';
import { makePrivateFolder } from '../store/atomic.ts';
import { stampOf } from '../store/stamp.ts';
import { readIfPresent } from '../store/versioned.ts';
import type { Env } from '../surroundings.ts';
import { version as release } from '../version.ts';
import type { Place } from './config/place.ts';

// Nearly every start from cron finds nothing to do. A note from the last one says until when that holds while no
// file changes, which spares the next ones the configuration, the schedules and the ledger.

interface Note {
  version: 1;
  setting: string;
  from: number;
  until: number;
  stamps: Record<string, string>;
}

/** Bounds the harm of a change that no stamp shows, such as the machine's time zone. */
const longestMs = 15 * 60_000;

const noteFile = (place: Place) => join(place.ownFolder, 'idle.json');
const settingOf = (env: Env) => `${release} ${env.TZ}`;

export function isIdle(place: Place, env: Env): boolean {
  const note = tryParseJson(readIfPresent(noteFile(place)) ?? '') as Note | undefined;
  const now = Date.now();
  if (note?.version !== 1 || note.setting !== settingOf(env) || now < note.from || now >= note.until)
    return false;
  return Object.entries(note.stamps).every(([path, stamp]) => stampOf(path) === stamp);
}

export function noteIdle(place: Place, env: Env, nextAt: number, stamps: Note['stamps']): void {
  const from = Date.now();
  const note: Note = {
    version: 1,
    setting: settingOf(env),
    from,
    until: Math.min(nextAt, from + longestMs),
    stamps,
  };
  try {
    makePrivateFolder(place.ownFolder);
    writeFileSync(noteFile(place), JSON.stringify(note), { mode: 0o600 });
  } catch {
    // A note that is missing or torn only costs time.
  }
}
