import { groupBy } from '../groups.ts';
import type { Named } from '../n8n/named.ts';
import { allowedCallers, type Reference, referencesOf } from '../workflows/references.ts';
import type { WorkflowDocument } from '../workflows/types.ts';
import { isPlaceholder, isUniqueId, kindOf, placeholder, referenceKey } from './identity.ts';
import type { Entry, Inventory, Ledger, LooseReference, Pair, Plan, Wish } from './types.ts';

interface Resolution {
  target?: Named | undefined;
  /** Absent where the reference will work. */
  problem?: Omit<LooseReference, 'workflow' | 'node'>;
}

export interface Resolver {
  resolve(reference: Reference): Resolution;
  learned: Plan['learned'];
  /** The entries of --map that have met a reference. */
  used: Set<string>;
}

/** The id and name that the workflow has, or will have, on the target. */
export const targetOf = ({ wanted, current }: Pair): Named => ({
  id: current?.id ?? placeholder(`workflow:${wanted.key}`, wanted.document.name),
  name: wanted.document.name,
});

function indexed(entries: readonly Entry[], complete: boolean, unnamed: readonly Entry[] = []) {
  const byId = new Map([...unnamed, ...entries].map((entry) => [entry.id, entry]));
  return { byId, byName: groupBy(entries, ({ name }) => name.normalize()), complete };
}

/** What the target will hold once the plan has run. An archived workflow answers to its id only. */
function poolsOf(wish: Wish, pairs: readonly Pair[], inventory: Inventory) {
  const matched = new Set(pairs.map(({ current }) => current?.id));
  const others = inventory.workflows.filter(({ id, isArchived }) => !matched.has(id) && !isArchived);
  const poolOf = (kind: 'credential' | 'table') => {
    const made = (wish.chores ?? []).flatMap((chore) => (chore.kind === kind && chore.makes) || []);
    return indexed([...inventory[kind].entries, ...made], inventory[kind].complete);
  };
  const inUse = pairs.filter(({ wanted }) => !wanted.archived).map(targetOf);
  return {
    workflow: indexed([...others, ...inUse], true, [...inventory.workflows, ...pairs.map(targetOf)]),
    credential: poolOf('credential'),
    table: poolOf('table'),
  };
}

/** A copied file still has the `id` of its original, which keeps the references to it. */
function workflowsBySourceId(pairs: readonly Pair[]): Map<string, Named> {
  const claimsOf = (claimants: readonly Pair[]) =>
    claimants.flatMap((pair) => pair.wanted.ids.map((id) => [id, targetOf(pair)] as const));
  const originals = pairs.filter(
    ({ wanted: { ids }, current }) => ids.includes(current?.id ?? '') && ids.at(-1) === ids[0],
  );
  return new Map([...claimsOf(pairs.toReversed()), ...claimsOf(originals)]);
}

/** Finds each reference's counterpart on the target: by --map, the saved map, its id, then its name and type. */
export function createResolver(wish: Wish, pairs: readonly Pair[], inventory: Inventory): Resolver {
  const { ledger, names, asked = [] } = wish;
  const pools = poolsOf(wish, pairs, inventory);
  const ownWorkflows = workflowsBySourceId(pairs);
  const learned: Plan['learned'] = { references: new Map(), map: new Map() };
  const used = new Set<string>();

  function search(reference: Reference, key: string): Resolution {
    const kind = kindOf(reference);
    const { id } = reference;
    const name = names.get(key) || reference.name;
    const type = (kind === 'credential' && reference.key) || undefined;
    const pool = pools[kind];
    const fits = (entry: Entry) => type === undefined || (entry.type ?? type) === type;
    const withId = (wanted = '') => [pool.byId.get(wanted) ?? []].flat().find(fits);
    const withName = (wanted = '') => (pool.byName.get(wanted.normalize()) ?? []).filter(fits);
    const onTrust = (trusted: string | undefined) =>
      pool.complete || !trusted ? undefined : { id: trusted, name: reference.name ?? name ?? '' };
    const loose = (status: LooseReference['status'], candidates?: Entry[]) => ({
      problem: { status, kind, id, name, type, candidates: candidates?.map((entry) => entry.id) },
    });

    const own = kind === 'workflow' && id !== undefined ? ownWorkflows.get(id) : undefined;
    if (own) return { target: own };

    const [from, to] = asked.find(([word]) => word === id || word === name) ?? [];
    const [named, ...alike] = withName(to);
    const chosen = to && (withId(to) ?? (alike.length === 0 ? named : undefined) ?? onTrust(to));
    if (from && chosen) {
      used.add(from);
      return { target: chosen };
    }

    const isOwnId = typeof ledger.references.get(key) === 'string';
    const sameId = withId(id);
    const isSame = sameId && (isUniqueId(sameId.id) || isOwnId || (name ?? sameId.name) === sameId.name);
    const saved = ledger.map.get(key);
    const known =
      withId(saved) ?? onTrust(saved) ?? (isSame ? sameId : undefined) ?? (isOwnId ? onTrust(id) : undefined);
    const found = (target: Entry) => ({ target, ...(type && isPlaceholder(target.id) && loose('empty')) });
    if (known) return found(known);

    // A file that is written by hand may give a name in place of the id.
    const namesakes = withName(name ?? id);
    const only = namesakes.length === 1 ? namesakes[0] : undefined;
    // n8n binds a dangling credential to a namesake by itself.
    if (names.get(key) === null) return { ...loose('dangling'), target: type ? only : undefined };
    if (only) return found(only);
    return namesakes.length > 1
      ? loose('ambiguous', namesakes)
      : loose(pool.complete ? 'missing' : 'unverified');
  }

  const resolved = new Map<string, Resolution>();
  function resolve(reference: Reference): Resolution {
    const key = referenceKey(reference);
    const question = `${key}\n${reference.key}\n${reference.name}`;
    const resolution = resolved.get(question) ?? search(reference, key);
    resolved.set(question, resolution);

    const { target, problem } = resolution;
    if (target && problem?.status !== 'dangling' && reference.id !== undefined) {
      if (target.id === reference.id) learned.references.set(key, target.name);
      else learned.map.set(key, target.id);
    }
    return resolution;
  }
  return { resolve, learned, used };
}

/** What each id in these workflows stands for on their own instance, for a later match by name elsewhere. */
export function describeReferences(
  workflows: readonly Pick<WorkflowDocument, 'nodes' | 'settings'>[],
  inventory: Record<'credential' | 'table', Inventory['table']> & { workflows: readonly Named[] },
): Ledger['references'] {
  const pools = {
    workflow: indexed(inventory.workflows, true),
    credential: indexed(inventory.credential.entries, inventory.credential.complete),
    table: indexed(inventory.table.entries, inventory.table.complete),
  };
  const names: Ledger['references'] = new Map();
  for (const reference of [...workflows.flatMap(referencesOf), ...workflows.flatMap(allowedCallers)]) {
    const { id, name = '' } = reference;
    const { byId, byName, complete } = pools[kindOf(reference)];
    const found = id === undefined ? byName.get(name.normalize())?.[0] : byId.get(id);
    names.set(referenceKey(reference), found?.name ?? (complete ? null : name));
  }
  return names;
}
