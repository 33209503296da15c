import { type Capabilities, capabilitiesOf } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { takesBodyKey } from '../resources/resource.ts';
import { referencesOf } from '../workflows/references.ts';
import type { Graph, Workflow } from '../workflows/types.ts';
import { type Descriptions, openDescriptions } from './details.ts';
import { fingerprint } from './identity.ts';
import { auditedCredentials, listPools, listWorkflows } from './inventory.ts';
import { matchWorkflows } from './match.ts';
import { createResolver } from './resolve.ts';
import type { Actual, Pair, Wanted, Wish } from './types.ts';

export interface Observation {
  actual: Actual;
  pairs: Pair[];
  descriptions: Descriptions;
}

/** Publishing as 2.x knows it came with the choice of a version. */
const publishesCallees = async (n8n: N8n, server: Capabilities) =>
  !server.described ||
  server.has('POST /workflows/{id}/publish') ||
  (await takesBodyKey(n8n, 'POST /workflows/{id}/activate', 'versionId')) !== false;

/** With the file and the listed parts both as they were, the description is taken to be so too. */
function withSettledDescription({ wanted, current, link }: Pair): Workflow | undefined {
  if (!current || !link?.file || link.file !== wanted.digest) return undefined;
  const guessed = { ...current, description: wanted.document.description };
  return fingerprint(guessed) === link.base ? guessed : undefined;
}

/** An edit on the server puts a workflow among the last saved, so these are read and never guessed at. */
const recentChecked = 10;

const lastSaved = (workflows: readonly Workflow[]): Workflow[] =>
  workflows.toSorted((a, b) => (`${a.updatedAt}` < `${b.updatedAt}` ? 1 : -1)).slice(0, recentChecked);

/** Each draft, and each live version that differs from its draft. */
export const versionsOf = (workflows: readonly Wanted[]): Graph[] =>
  workflows.flatMap(({ document, live }) => (typeof live === 'object' ? [document, live] : document));

interface Options {
  /** The instance's workflows, where they have been asked for already. */
  listed?: Promise<Workflow[]> | Workflow[];
  /** Never takes a description to be unchanged without knowing it. */
  thorough?: boolean;
  withPins?: boolean;
}

/** Reads what a plan needs to know of the instance. */
export async function observe(n8n: N8n, wish: Wish, options: Options = {}): Promise<Observation> {
  const documents = versionsOf(wish.workflows);
  const [listed, pools, server] = await Promise.all([
    options.listed ?? listWorkflows(n8n, wish.ledger.workflows.values(), options.withPins),
    listPools(n8n, documents),
    capabilitiesOf(n8n),
  ]);
  const matched = matchWorkflows(wish, listed);
  const byId = new Map(matched.map((pair) => [pair.current?.id, pair]));
  const linked = new Set(wish.prune ? [...wish.ledger.workflows.values()].map(({ id }) => id) : []);
  const descriptions = openDescriptions(n8n);
  const needed = listed.filter(({ id }) => byId.has(id) || linked.has(id));
  const checked = new Set(options.thorough ? needed : lastSaved(needed));
  const whole = await descriptions.complete(needed, (workflow) => {
    const pair = byId.get(workflow.id);
    return pair && !checked.has(workflow) ? withSettledDescription(pair) : undefined;
  });
  const pairs = matched.map((pair) => ({ ...pair, current: pair.current && whole.get(pair.current.id) }));
  const workflows = listed.map((workflow) => whole.get(workflow.id) ?? workflow);
  const actual: Actual = {
    ...pools,
    workflows,
    server,
    publishesCallees: await publishesCallees(n8n, server),
  };

  // The audit is slow on a busy server, so it is kept for a credential that nothing else accounts for.
  if (!actual.credential.complete) {
    const { resolve } = createResolver(wish, pairs, actual);

    const isUnknown = documents
      .flatMap(({ nodes }) => referencesOf({ nodes }))
      .filter(({ kind }) => kind === 'credential')
      .some(
        (reference) => Boolean(wish.asked?.length) || resolve(reference).problem?.status === 'unverified',
      );
    if (isUnknown) actual.credential = await auditedCredentials(n8n, workflows);
  }
  return { actual, pairs, descriptions };
}
