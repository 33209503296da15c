import { label } from '../n8n/named.ts';
import { type Difference, diffWorkflows } from '../workflows/diff.ts';
import { tagNamesOf } from '../workflows/payload.ts';
import { prepareUpdate } from '../workflows/prepare.ts';
import { referencesOf, remapReferences } from '../workflows/references.ts';
import type { Workflow, WorkflowDocument } from '../workflows/types.ts';
import { fingerprint, withoutTags } from './identity.ts';
import type { Resolver } from './resolve.ts';
import type { Actual, Blocker, NamedDocument, Pair, Step, Wish } from './types.ts';

export const remapped = <T extends WorkflowDocument>(document: T, { resolve }: Resolver): T =>
  remapReferences(document, (reference) => resolve(reference).target);

/** The document as it should be stored on the target. */
export function documentFor({ wanted, current }: Pair, resolver: Resolver): NamedDocument {
  const document = remapped(wanted.document, resolver);
  if (!wanted.promoted || !current) return document;
  const twins = new Map(current.nodes.map((node) => [`${node.type} ${node.name}`, node]));
  const nodes = document.nodes.map((node) => {
    const webhookId = twins.get(`${node.type} ${node.name}`)?.webhookId;
    return webhookId ? { ...node, webhookId } : node;
  });
  return { ...document, nodes, tags: [...new Set([...tagNamesOf(current), ...tagNamesOf(document)])] };
}

/** A document that says nothing of tags leaves them alone. */
function tagsDiffer(current: Workflow, document: WorkflowDocument): boolean {
  const listed = (workflow: WorkflowDocument) =>
    JSON.stringify([...new Set(tagNamesOf(workflow).map((name) => name.normalize()))].sort());
  return Array.isArray(document.tags) && listed(current) !== listed(document);
}

function changedParts(current: Workflow, document: WorkflowDocument, { server }: Actual): string[] {
  const { changed } = prepareUpdate(current, document, server, true);
  return tagsDiffer(current, document) ? [...changed, 'tags'] : changed;
}

/** What writing the document would change. A description that it lacks is cleared, so that counts. */
export const differencesOf = ({ current, document }: Pick<Step, 'current' | 'document'>): Difference[] =>
  current ? diffWorkflows(current, { description: '', nodeGroups: [], ...document }) : [];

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

/** Whether the stored workflow holds an edit that its source has never seen. */
export function hasDrifted(current: Workflow, base: string, wish: Wish, withTags = true): boolean {
  const compared = withTags ? (print: string) => print : withoutTags;
  const seen = [base, ...(wish.written?.get(current.id) ?? [])];
  return !seen.map(compared).includes(compared(fingerprint(current)));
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

  const changed = changedParts(current, step.document, actual);
  const ownsTags = Array.isArray(wanted.document.tags) && !wanted.promoted;
  const isKnownVersion = (earlier: WorkflowDocument) =>
    changedParts(current, remapped(earlier, resolver), actual).length === 0;
  const isSafe =
    changed.length === 0 ||
    wish.force ||
    !link ||
    !hasDrifted(current, link.base, wish, ownsTags) ||
    wanted.earlier?.some(isKnownVersion);
  if (isSafe) return { step: { ...step, changed } };

  const differences = differencesOf(step);
  // Someone has only moved nodes about, which is no reason to stop, nor to move them back.
  if (differences.length === 0) return { step: { ...step, isRearranged: true } };
  return {
    step: { ...step, changed, isDisputed: true },
    conflict: { ...conflictOver(current, wanted), differences },
  };
}
