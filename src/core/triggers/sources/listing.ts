import { lstatSync, readdirSync, statSync } from 'node:fs';
import { basename, sep } from 'node:path';
import { CliError, fileError, systemCode } from '../../errors.ts';
import { stampFrom, stampOf } from '../../store/stamp.ts';
import { admit, fullBecause, skippedBecause } from '../admission.ts';
import type { Config, WatchSource } from '../config/types.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { LedgerReader } from '../ledger/reader.ts';
import type { Run } from '../ledger/run.ts';

// A watch fires when its files differ from the listing in the ledger. File system events only say when to look,
// so it makes no difference how an editor saves, or whether a daemon or cron sees the change.

const mostFiles = 50_000;
const mostChanges = 1000;

interface Scan {
  /** JSON of a `Listing`. */
  text: string;
  /** The stamp of every file and folder that was looked at. */
  stamps: Record<string, string>;
}

interface Listing {
  watched: string;
  files: [path: string, stamp: string][];
}

export function ignoreTest(source: WatchSource, config: Config): (path: string) => boolean {
  const globs = source.ignore.map((glob) =>
    glob
      .normalize()
      .replace(/[^\w*]/g, '\\$&')
      .replaceAll('*', '.*'),
  );
  const names = new RegExp(`^(?:${globs.join('|')})$`);
  return (path) =>
    path !== source.path &&
    (path === config.stateDir || path === config.ownFolder || names.test(basename(path).normalize()));
}

export function scan(source: WatchSource, config: Config): Scan {
  const isIgnored = ignoreTest(source, config);
  const files: Listing['files'] = [];
  const stamps: Scan['stamps'] = { [source.path]: '' };

  function visit(path: string): void {
    try {
      const stats = (path === source.path ? statSync : lstatSync)(path);
      const stamp = stats.isSymbolicLink() ? stampOf(path) : stampFrom(stats);
      stamps[path] = stamp;
      if (!stats.isDirectory()) files.push([path.slice(source.path.length), stamp]);
      else {
        const entries = readdirSync(path)
          .sort()
          .map((name) => path + sep + name);
        for (const entry of entries) if (!isIgnored(entry)) visit(entry);
      }
    } catch (error) {
      if (systemCode(error) !== 'ENOENT') throw fileError(error, `watch ${path}`);
    }
    if (files.length > mostFiles) {
      const message = `${source.path} holds more than ${mostFiles} files, which is the limit of a watch.`;
      throw new CliError('usage', message, 'Watch a smaller folder, or name folders in "ignore".');
    }
  }

  visit(source.path);
  const watched = [source.path, ...source.ignore].join('\n');
  return { text: JSON.stringify({ watched, files } satisfies Listing), stamps };
}

export function storedListing(ledger: LedgerReader, source: WatchSource): string | undefined {
  const { listing } = ledger.state.of(source.id);
  return listing && ledger.entryAt(listing).listing;
}

/** Empty where there is nothing to compare with: a new watch does not fire for what is already there. */
export function changesBetween(source: WatchSource, stored: string | undefined, scanned: string) {
  if (stored === undefined || stored === scanned) return [];
  const [before, after] = [stored, scanned].map((text) => JSON.parse(text)) as [Listing, Listing];
  if (before.watched !== after.watched) return [];
  const old = new Map(before.files);
  const present = new Map(after.files);
  return [...new Set([...present.keys(), ...old.keys()])]
    .filter((name) => old.get(name) !== present.get(name))
    .map((name) => ({
      event: present.has(name) ? (old.has(name) ? 'change' : 'add') : 'remove',
      path: source.path + name,
    }));
}

/**
 * Records the files as they are now, with a run if they have changed. Does nothing, and says so, while they
 * differ from `expected` or the queue is full. Only inside a transaction, so that no older look wins.
 */
export function admitChanges(ledger: Ledger, config: Config, source: WatchSource, expected?: string) {
  const { text } = scan(source, config);
  const stored = storedListing(ledger, source);
  const changes = changesBetween(source, stored, text);
  let run: Run | undefined;
  if (changes.length > 0) {
    if ((expected ?? text) !== text || fullBecause(ledger.state, config)) return { isSettled: false, text };
    const event = { path: source.path, changed: changes.length, changes: changes.slice(0, mostChanges) };
    const reason = skippedBecause(ledger, source, Date.now());
    run = admit(ledger, source, { cause: 'watch', payload: JSON.stringify(event) }, reason);
  }
  if (text !== stored) ledger.record({ source: source.id, listing: text });
  return { isSettled: true, text, run };
}

export const watchesOf = (config: Config): WatchSource[] =>
  [...config.sources.values()].filter(
    (source): source is WatchSource => source.kind === 'watch' && source.enabled,
  );
