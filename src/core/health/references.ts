import { allTables } from '../data-tables/tables.ts';
import { CliError, ifFound } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import { probeInstance } from '../instances/probe.ts';
import { capabilitiesOf } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { allCredentials } from '../resources/credentials.ts';
import { unlessUnlistable } from '../resources/resource.ts';
import { count } from '../text.ts';
import { getWorkflow } from '../workflows/lookup.ts';
import { pointsAtWorkflow, type Reference } from '../workflows/references.ts';
import { type Checkup, cannotTell, type Finding, finding } from './finding.ts';
import { type Inventory, type Outline, outlineOf } from './inventory.ts';

/** Undefined where the target is in order. */
type State = 'missing' | 'unpublished' | 'archived' | 'unclear' | undefined;

const nouns = {
  credential: 'credential',
  table: 'data table',
  workflow: 'sub-workflow',
  errorWorkflow: 'error workflow',
};

function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => (loaded ??= load());
}

/** From 2.0 on, a workflow must be published to be called. No route says so, but only 2.x has this one. */
async function callsOnlyPublished(n8n: N8n): Promise<boolean | undefined> {
  if ((await capabilitiesOf(n8n)).has('GET /data-tables')) return true;
  const { version } = await probeInstance(n8n);
  return version === null ? undefined : Number.parseInt(version, 10) >= 2;
}

function targetReader(n8n: N8n, inventory: Inventory): (reference: Reference) => Promise<State> {
  const credentials = once(() => unlessUnlistable(allCredentials(n8n)));
  const tables = once(() => unlessUnlistable(allTables(n8n)));
  const needsPublishing = once(() => callsOnlyPublished(n8n));

  async function credentialState({ id, name, key }: Reference): Promise<State> {
    const known = await credentials();
    if (!known) return 'unclear';
    const exists = known.some((item) => item.type === key && (id ? item.id === id : item.name === name));
    return exists ? undefined : 'missing';
  }

  // A list can skip an item, and some servers list only the tables of the key's own project.
  async function tableState({ id, name }: Reference): Promise<State> {
    const known = await tables();
    const isNamed = (table: { name: string }) => table.name.toLowerCase() === name?.toLowerCase();
    if (known?.some((table) => (id ? table.id === id : isNamed(table)))) return undefined;
    if (!known || !id) return 'unclear';
    const table = await ifFound(n8n.get(apiPath`/data-tables/${id}`)).catch((error) =>
      // n8n checks the form of an id before it looks for it.
      error instanceof CliError && error.status === 400 ? undefined : Promise.reject(error),
    );
    return table ? undefined : 'missing';
  }

  async function workflowState({ id }: Reference): Promise<State> {
    if (!id) return 'unclear';
    const target = inventory.get(id) ?? (await ifFound(getWorkflow(n8n, id).then(outlineOf)));
    if (!target) return 'missing';
    if (target.active) return undefined;
    const isNeeded = await needsPublishing();
    if (isNeeded === undefined) return 'unclear';
    return isNeeded ? (target.isArchived ? 'archived' : 'unpublished') : undefined;
  }

  const readers = {
    credential: credentialState,
    table: tableState,
    workflow: workflowState,
    errorWorkflow: workflowState,
  };
  const states = new Map<string, Promise<State>>();
  return (reference) => {
    const { kind, key, id, name } = reference;
    const target = JSON.stringify([kind, key, id ?? name]);
    const state =
      states.get(target) ??
      readers[kind](reference).catch((error) =>
        error instanceof CliError && error.status === 403 ? ('unclear' as const) : Promise.reject(error),
      );
    states.set(target, state);
    return state;
  };
}

/** The published workflows and, since 1.x runs them unpublished, whatever those call. */
function inProduction(inventory: Inventory): Set<Outline> {
  const reached = new Set([...inventory.values()].filter(({ active }) => active));
  for (const { references } of reached) {
    for (const { id = '' } of references.filter(pointsAtWorkflow)) {
      const callee = inventory.get(id);
      if (callee) reached.add(callee);
    }
  }
  return reached;
}

function adviceOn(state: State, noun: string, isLive: boolean): string {
  if (!isLive) {
    return `This workflow is not published. Choose another ${noun}, archive the workflow, or leave such workflows out with --published.`;
  }
  if (state === 'missing')
    return `Choose another ${noun} and publish, unless it is only hidden from this key.`;
  return `${state === 'archived' ? 'Unarchive and publish' : 'Publish'} the ${noun}: n8n does not run it until then.`;
}

export async function checkReferences(
  { n8n, alias }: Checkup,
  inventory: Inventory,
  publishedOnly: boolean,
): Promise<Finding[]> {
  const stateOf = targetReader(n8n, inventory);
  const live = inProduction(inventory);
  const findings: Finding[] = [];
  const unclear = new Map<string, number>();

  for (const workflow of inventory.values()) {
    const isLive = live.has(workflow);
    if (!isLive && (publishedOnly || workflow.isArchived)) continue;
    for (const reference of workflow.references) {
      const state = await stateOf(reference);
      const noun = nouns[reference.kind];
      if (state === 'unclear') unclear.set(noun, (unclear.get(noun) ?? 0) + 1);
      // A draft may well call another draft.
      else if (state === 'missing' || (state && isLive)) {
        const { id, node } = reference;
        const name = (pointsAtWorkflow(reference) && inventory.get(id ?? '')?.name) || reference.name;
        const target = id && name ? label({ id, name }) : (id ?? `"${name}"`);
        const hint = adviceOn(state, noun, isLive);
        const cause = `The ${noun} ${target} is ${state}.`;
        findings.push(finding(alias, workflow, { kind: 'reference', node: node?.name ?? null, cause, hint }));
      }
    }
  }
  for (const [noun, amount] of unclear) {
    const question = `the ${noun}s are in place (${count(amount, 'reference')})`;
    findings.push(finding(alias, null, cannotTell(question, 'This n8n, or this key, does not show them.')));
  }
  return findings;
}
