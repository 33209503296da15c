import { isObject } from '../json.ts';
import { label } from '../n8n/named.ts';
import { type Difference, diffWorkflows } from '../workflows/diff.ts';
import { tagNamesOf } from '../workflows/payload.ts';
import { prepareUpdate } from '../workflows/prepare.ts';
import { referencesOf, remapReferences } from '../workflows/references.ts';
import type { Graph, Workflow, WorkflowDocument, WorkflowNode } from '../workflows/types.ts';
import { fingerprint, halvesOf, withPlaceholdersNamed } from './identity.ts';
import type { Resolver } from './resolve.ts';
import type { Actual, Blocker, NamedDocument, Pair, Step, Wish } from './types.ts';

export const remapped = <T extends WorkflowDocument>(document: T, { resolve }: Resolver): T =>
  remapReferences(document, (reference) => resolve(reference).target);

/** Each node as `change` leaves it, if the stored graph has one of its name and type. */
function besideTwins<T extends Graph>(
  graph: T,
  stored: Graph,
  change: (node: WorkflowNode, twin: WorkflowNode) => WorkflowNode,
): T {
  const twins = new Map(stored.nodes.map((node) => [node.name, node]));
  const nodes = graph.nodes.map((node) => {
    const twin = twins.get(node.name);
    return twin?.type === node.type ? change(node, twin) : node;
  });
  return { ...graph, nodes };
}

/** The name beside a credential's id is only a note, which goes stale on a rename and is no reason to write. */
export const withStoredCredentialNames = <T extends Graph>(graph: T, stored: Graph): T =>
  besideTwins(graph, stored, (node, twin) => {
    if (!node.credentials) return node;
    const entries = Object.entries(node.credentials).map(([type, credential]) => {
      const held = twin.credentials?.[type];
      const isSame = isObject(credential) && isObject(held) && credential.id && credential.id === held.id;
      return [type, isSame ? { ...credential, name: held.name } : credential];
    });
    return { ...node, credentials: Object.fromEntries(entries) };
  });

/** The document as it should be stored on the target. */
export function documentFor({ wanted, current }: Pair, resolver: Resolver): NamedDocument {
  const given = remapped(wanted.document, resolver);
  if (!current) return given;
  const document = withStoredCredentialNames(given, current);
  if (!wanted.promoted) return document;
  return {
    ...besideTwins(document, current, (node, { webhookId }) => (webhookId ? { ...node, webhookId } : node)),
    tags: [...new Set([...tagNamesOf(current), ...tagNamesOf(document)])],
  };
}

/** A document that says nothing of tags leaves them alone. */
function tagsDiffer(current: Workflow, document: WorkflowDocument): boolean {
  const listed = (workflow: WorkflowDocument) =>
    JSON.stringify([...new Set(tagNamesOf(workflow).map((name) => name.normalize()))].sort());
  return Array.isArray(document.tags) && listed(current) !== listed(document);
}

function compare(current: Workflow, document: WorkflowDocument, { server }: Actual) {
  const { changed, notStored } = prepareUpdate(current, document, server, true);
  return { changed: tagsDiffer(current, document) ? [...changed, 'tags'] : changed, notStored };
}

/** Whether the stored workflow is what writing this version of its file would leave. */
export const holdsVersion = (
  current: Workflow,
  version: WorkflowDocument,
  actual: Actual,
  resolver: Resolver,
) =>
  compare(current, withStoredCredentialNames(remapped(version, resolver), current), actual).changed.length ===
  0;

/** What writing the document would change. A description that it lacks is cleared, so that counts. */
export const differencesOf = ({ current, document }: Pick<Step, 'current' | 'document'>): Difference[] =>
  current
    ? withPlaceholdersNamed(diffWorkflows(current, { description: '', nodeGroups: [], ...document }))
    : [];

/** A file stands for a workflow in use, and its workflow has been archived since. */
export const isArchivedBehind = ({ wanted, current }: Pair): boolean =>
  wanted.file !== undefined && Boolean(current?.isArchived) && wanted.document.isArchived !== true;

/** Neither side has moved since they last agreed, so whatever differs is n8n's own rewriting. */
function isSettled({ wanted, current, link }: Pair, resolver: Resolver): boolean {
  if (!current || !link?.file || link.file !== wanted.digest || link.base !== fingerprint(current))
    return false;
  const held = new Set(referencesOf(current).map(({ id }) => id));
  return referencesOf(wanted.document).every((reference) => {
    const { target, problem } = resolver.resolve(reference);
    return !target || reference.id === undefined || problem?.status === 'dangling' || held.has(target.id);
  });
}

/** Which halves of the stored workflow hold an edit that its source has never seen. */
export function driftOf(current: Workflow, base: string, wish: Wish): { content: boolean; tags: boolean } {
  const seen = [base, ...(wish.written?.get(current.id) ?? [])].map(halvesOf);
  const now = halvesOf(fingerprint(current));
  return {
    content: seen.every(({ content }) => content !== now.content),
    tags: seen.every(({ tags }) => tags !== now.tags),
  };
}

export const conflictOver = (current: Workflow, wanted: Pair['wanted'] | undefined): Blocker => ({
  code: 'conflict',
  message: `${label(current)} has been changed on the server since it was last ${wanted?.promoted ? 'synced' : 'pulled or applied'}.`,
  hint: wanted?.promoted
    ? 'Make the same change at the source, or overwrite it with --force.'
    : 'Commit your files, `workflows pull --force` and merge the two; or overwrite the change with --force.',
});

/** What has to be written for one workflow, and the conflict that stands in the way, if any. */
export function planContent(
  pair: Pair,
  wish: Wish,
  actual: Actual,
  resolver: Resolver,
): { step: Step; conflict?: Blocker } {
  const { wanted, current, link } = pair;
  const step: Step = { ...pair, document: documentFor(pair, resolver), changed: [] };
  if (!current || isSettled(pair, resolver)) return { step };

  const { changed, notStored } = compare(current, step.document, actual);
  // The two are written apart, so an interrupted run may have left one of them done.
  const drift = link && changed.length > 0 ? driftOf(current, link.base, wish) : undefined;
  const overwrites = changed.some((part) =>
    part === 'tags' ? drift?.tags && !wanted.promoted : (drift?.content ?? wanted.isStale),
  );
  const isSafe = !overwrites || wish.force || wanted.isSuccessor;
  if (isSafe) return { step: { ...step, changed, notStored } };

  const differences = differencesOf(step);
  // Someone has only moved nodes about, which is no reason to stop, nor to move them back.
  if (differences.length === 0) return { step: { ...step, isRearranged: true } };
  return {
    step: { ...step, changed, isDisputed: true },
    conflict: { ...conflictOver(current, wanted), differences },
  };
}
