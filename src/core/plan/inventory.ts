import pLimit from 'p-limit';
import { allTables } from '../data-tables/tables.ts';
import { ifFound, isError } from '../errors.ts';
import { isObject, valueAt } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import type { Named } from '../n8n/named.ts';
import { allCredentials } from '../resources/credentials.ts';
import { isUnlistable } from '../resources/resource.ts';
import { withProgress } from '../surroundings.ts';
import { getWorkflow } from '../workflows/lookup.ts';
import { type Reference, referencesOf } from '../workflows/references.ts';
import type { Workflow, WorkflowDocument } from '../workflows/types.ts';
import { listedDigest } from './identity.ts';
import type { Entry, Inventory, Pool } from './types.ts';

/** Hides the round trips of a slow link. n8n itself gains nothing from more. */
const parallelReads = 4;

/** Fetching this many workflows takes about as long as one page of a list. */
export const mostFetched = 12;

/** The workflows with these ids, in full, without those that do not exist. */
export async function fetchWorkflows(
  n8n: N8n,
  ids: readonly string[],
  onEach?: (workflow: Workflow) => void,
) {
  const limit = pLimit(parallelReads);
  const fetching = limit.map(ids, async (id) => {
    const workflow = await ifFound(getWorkflow(n8n, id));
    if (workflow) onEach?.(workflow);
    return workflow ?? [];
  });
  return (await fetching.finally(() => limit.clearQueue())).flat();
}

/** Every workflow. One of the `expected` ids that is not listed is asked for, since paging can skip it. */
export async function listWorkflows(n8n: N8n, expected: Iterable<Named> = [], withPins = false) {
  const workflows: Workflow[] = [];
  const skipped = new Set([...expected].map(({ id }) => id));
  let linked: Workflow[] = [];
  // A page is hashed while the server works on the next.
  const onSent = () => linked.forEach(listedDigest);
  await withProgress(n8n.caller.ui, `Listing the workflows of ${n8n.instance.alias}`, async (progress) => {
    for await (const page of n8n.pages<Workflow>(
      '/workflows',
      { excludePinnedData: !withPins },
      { onSent },
    )) {
      progress.count(workflows.push(...page));
      linked = page.filter(({ id }) => skipped.delete(id));
    }
  });
  return [...workflows, ...(await fetchWorkflows(n8n, [...skipped]))];
}

const unlisted = (): Pool => ({ entries: [], complete: false });

const poolOf = (entries: Promise<Entry[]>): Promise<Pool> =>
  entries.then(
    (listed) => ({ entries: listed, complete: true }),
    (error) => (isUnlistable(error) ? unlisted() : Promise.reject(error)),
  );

export const credentialPool = (n8n: N8n): Promise<Pool> => poolOf(allCredentials(n8n));

/** The credentials and tables, each asked for only if one of these documents refers to any. */
export async function listPools(n8n: N8n, documents: readonly Pick<WorkflowDocument, 'nodes'>[]) {
  const kinds = new Set(documents.flatMap(({ nodes }) => referencesOf({ nodes })).map(({ kind }) => kind));
  const [credential, table] = await Promise.all([
    kinds.has('credential') ? credentialPool(n8n) : unlisted(),
    kinds.has('table') ? poolOf(allTables(n8n)) : unlisted(),
  ]);
  return { credential, table };
}

export const credentialsIn = (workflows: readonly Pick<WorkflowDocument, 'nodes'>[]): Entry[] =>
  workflows
    .flatMap(referencesOf)
    .flatMap(({ kind, id, name = '', key }: Reference) =>
      kind === 'credential' && id ? { id, name, type: key } : [],
    );

/**
 * 1.x has no list of credentials. Its audit names those that no published workflow uses, without their
 * types, and the published workflows name the rest.
 */
export async function auditedCredentials(n8n: N8n, workflows: Inventory['workflows']): Promise<Pool> {
  const report = await n8n
    .perform({
      effect: 'read',
      summary: 'audit the credentials',
      method: 'POST',
      path: '/audit',
      body: { additionalOptions: { categories: ['credentials'] } },
    })
    .catch((error) =>
      isError(error, 'denied') || isError(error, 'not_found') ? undefined : Promise.reject(error),
    );
  const sections = [valueAt(report, 'Credentials Risk Report.sections') ?? []].flat();
  const audited = sections.flatMap((section) => valueAt(section, 'location') ?? []).filter(isObject);
  const types = new Map(credentialsIn(workflows).map(({ id, type }) => [id, type]));
  const entries = [
    ...credentialsIn(workflows.filter(({ active }) => active)),
    ...audited.map(({ id, name }) => ({ id: String(id), name: String(name), type: types.get(String(id)) })),
  ];
  return {
    entries: [...new Map(entries.map((entry) => [entry.id, entry])).values()],
    complete: report !== undefined,
  };
}
