import type { N8n } from '../n8n/client.ts';
import { instanceFolder } from '../workflows/snapshots.ts';
import type { Workflow } from '../workflows/types.ts';
import { digestOf, fingerprint, isPlaceholder, saveMark } from './identity.ts';
import { openNotes } from './local-notes.ts';
import type { Ledger, Link, Pair, Plan, Step } from './types.ts';

/** Enough for a few undos in a row. */
const rememberedWrites = 5;

export const emptyLedger = (): Ledger => ({ workflows: new Map(), references: new Map(), map: new Map() });

/** A save that changes nothing leaves the link as it is, so that a committed lock stays quiet. */
export function linkTo(stored: Workflow, earlier: Link | undefined): Link {
  const base = fingerprint(stored);
  const saved = (earlier?.base === base && earlier.saved) || saveMark(stored);
  return { id: stored.id, name: stored.name, base, saved };
}

/** Whether a file still holds what was pulled, however a formatter has ordered it since. */
export const isAsPulled = ({ wanted, link }: Pair): boolean =>
  link?.pulled === true && (link.file === wanted.digest || link.base === fingerprint(wanted.document));

/** Notes that a step's workflow is stored like this. Only a finished one stands for its file. */
export function recordStored(ledger: Ledger, step: Step, stored: Workflow, isFinished: boolean): void {
  const { wanted, link, current } = step;
  const otherFile = link?.file === wanted.digest ? undefined : link?.file;
  ledger.workflows.set(wanted.key, {
    ...linkTo(stored, link),
    file: isFinished ? wanted.digest : otherFile,
    pulled: (stored === current && isAsPulled(step)) || undefined,
  });
}

/** Drops the links whose workflow is gone, or has passed to a renamed file. */
export function dropStaleLinks(
  ledger: Ledger,
  wantedKeys: ReadonlySet<string>,
  existing: ReadonlySet<string>,
): void {
  const claimed = new Set([...wantedKeys].map((key) => ledger.workflows.get(key)?.id));
  for (const [key, { id }] of ledger.workflows) {
    if (!wantedKeys.has(key) && (claimed.has(id) || !existing.has(id))) ledger.workflows.delete(key);
  }
}

export function recordMatches(ledger: Ledger, { learned }: Plan, ids: ReadonlyMap<string, string>): void {
  for (const [key, name] of learned.references) {
    ledger.references.set(key, name);
    ledger.map.delete(key);
  }
  for (const [key, target] of learned.map) {
    const id = ids.get(target) ?? target;
    if (!isPlaceholder(id)) ledger.map.set(key, id);
  }
}

/** A ledger, and the way to store it. */
export interface Books {
  ledger: Ledger;
  save(): Promise<void>;
}

/** The ledger of a source that has no folder of its own to keep one in. */
export function openLocalBooks(n8n: N8n, source: string): Books {
  const open = <T>(part: string) =>
    openNotes<T>(instanceFolder(n8n, 'plans'), `${digestOf(source)}-${part}`, n8n.caller.dryRun);
  const links = open<Link>('links');
  const map = open<string>('map');
  return {
    ledger: { workflows: links.entries, map: map.entries, references: new Map() },
    save: async () => void (await Promise.all([links.save(), map.save()])),
  };
}

/** What a source has lately written to each workflow. It outlives a `git revert` of the ledger. */
export function openWritten(n8n: N8n, source: string) {
  const { entries, save } = openNotes<string[]>(
    instanceFolder(n8n, 'plans'),
    `${digestOf(source)}-written`,
    n8n.caller.dryRun,
  );
  function add(stored: Workflow): void {
    entries.set(stored.id, [...(entries.get(stored.id) ?? []), fingerprint(stored)].slice(-rememberedWrites));
  }
  return { entries, add, save };
}
