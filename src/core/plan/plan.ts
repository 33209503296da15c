import { CliError } from '../errors.ts';
import { label } from '../n8n/named.ts';
import { checkTagName } from '../tags.ts';
import { someOf } from '../text.ts';
import { checkWorkflowName } from '../workflows/create.ts';
import { tagNamesOf } from '../workflows/payload.ts';
import { prepareUpdate } from '../workflows/prepare.ts';
import { refuseArchived } from '../workflows/publish.ts';
import { calleesFirst, referencesOf } from '../workflows/references.ts';
import type { Workflow } from '../workflows/types.ts';
import { refuseUnsafeUpdate } from '../workflows/update.ts';
import { liveGraph } from '../workflows/versions.ts';
import { conflictOver, driftOf, isArchivedBehind, planContent } from './content.ts';
import { answersTo } from './match.ts';
import {
  calleeIds,
  canBePublished,
  planRelease,
  reachedFrom,
  released,
  runningUnpublished,
  writesContent,
} from './release.ts';
import { createResolver, type Resolver, targetOf } from './resolve.ts';
import type { Actual, Blocker, LooseReference, Pair, Plan, Step, Wish } from './types.ts';

export type StepAction = 'create' | 'update' | 'publish' | 'unpublish' | 'archive' | 'unarchive' | 'delete';

export function actionsOf({ current, changed, publish, unpublish, archived }: Step): StepAction[] {
  const applies = {
    unarchive: archived === false,
    unpublish,
    create: !current,
    update: changed.length > 0,
    publish,
    archive: archived === true,
  };
  return (Object.keys(applies) as (keyof typeof applies)[]).filter((action) => applies[action]);
}

export const hasWork = (step: Step): boolean => actionsOf(step).length > 0;

const needsPublish = (message: string): Blocker => ({
  code: 'publish_required',
  message: `The change would go live at once: ${message}.`,
  hint: 'Add --publish to release it.',
});

/** What a single write would refuse, found ahead of the first one. */
function refusalsOf(step: Step, wish: Wish, { server }: Actual): Blocker[] {
  const { wanted, current, document, rivals } = step;
  if (rivals) {
    const message = `"${document.name}" could be any of these workflows: ${someOf(rivals.map(({ id }) => id))}.`;
    return [
      {
        code: 'ambiguous',
        message,
        hint: `Choose with --map "${wanted.key}=ID", or create it with --map "${wanted.key}=new".`,
      },
    ];
  }
  try {
    checkWorkflowName(document.name);
    tagNamesOf(document).forEach(checkTagName);
    if (current && wanted.archived === undefined) refuseArchived(current);
    if (current && writesContent(step)) {
      const update = prepareUpdate(current, document, server, true);
      refuseUnsafeUpdate({ ...current, isArchived: false }, update, server, wish);
    }
    return [];
  } catch (error) {
    if (!(error instanceof CliError)) throw error;
    const message =
      error.kind === 'usage' ? `${wanted.file ?? document.name}: ${error.message}` : error.message;
    return [
      { code: error.code, message, hint: error.kind === 'usage' ? 'Correct it at the source.' : error.hint },
    ];
  }
}

/** The changes that would reach production without --publish, beyond those to a published workflow itself. */
function hiddenReleases(steps: readonly Step[], actual: Actual): Blocker[] {
  const running = runningUnpublished(actual);
  return steps.flatMap((step) => {
    const { current, archived } = step;
    if (current?.active && archived) return needsPublish(`archiving ${label(current)} unpublishes it`);
    const caller = current && !current.active && writesContent(step) && running.get(current.id);
    return caller
      ? needsPublish(`this n8n runs ${label(current)} as it is saved, for the published ${label(caller)}`)
      : [];
  });
}

function looseReferencesOf({ wanted, publish }: Step, resolver: Resolver, goesLive: boolean) {
  const { document, live } = wanted;
  const inUse = typeof live === 'object' && publish ? { ...document, ...live } : document;
  return referencesOf(inUse).flatMap((reference) => {
    const { problem } = resolver.resolve(reference);
    if (!problem) return [];
    const loose: LooseReference = { ...problem, workflow: document.name, node: reference.node?.name };
    return { loose, blocks: goesLive && problem.status !== 'dangling' && !reference.node?.disabled };
  });
}

function describeLoose({
  status,
  kind,
  id,
  name,
  type,
  candidates = [],
  workflow,
  node,
}: LooseReference): string {
  const what = [type, kind === 'table' ? 'data table' : kind, name && `"${name}"`, id && `(${id})`];
  const state = {
    missing: 'which is missing',
    ambiguous: `which could be any of ${someOf(candidates)}`,
    dangling: 'which does not exist at the source either',
    unverified: 'which this server or key cannot look up',
    empty: 'which is created empty',
  };
  const user = node === undefined ? `The settings of "${workflow}" name` : `"${node}" in "${workflow}" needs`;
  return `${user} the ${what.filter(Boolean).join(' ')}, ${state[status]}.`;
}

function planDeletions(steps: readonly Step[], wish: Wish, actual: Actual) {
  const { prune, ledger } = wish;
  if (!prune) return { deletions: [], blockers: [] };
  const kept = new Map(steps.flatMap((step) => (step.current ? [[step.current.id, step] as const] : [])));
  const links = new Map([...ledger.workflows.values()].map((link) => [link.id, link]));
  const isDoomed = (workflow: Workflow) =>
    !kept.has(workflow.id) && (links.has(workflow.id) || prune(workflow));
  const doomed = new Map(actual.workflows.filter(isDoomed).map((workflow) => [workflow.id, workflow]));
  const deletions = calleesFirst([...doomed.values()]).reverse();
  if (wish.force || doomed.size === 0) return { deletions, blockers: [] };

  const edited = deletions.filter((workflow) => {
    const link = links.get(workflow.id);
    return link && driftOf(workflow, link.base, wish).content;
  });
  const stillLive = actual.workflows.filter(({ id }) => !doomed.has(id) && !kept.get(id)?.publish);
  const callers = [
    ...steps.map(({ document }) => document),
    ...actual.workflows.filter(({ id, isArchived }) => !doomed.has(id) && !kept.has(id) && !isArchived),
    ...stillLive.flatMap((workflow) => (workflow.active ? { ...workflow, ...liveGraph(workflow) } : [])),
  ];
  const inUse = callers.flatMap((caller) =>
    calleeIds(caller).flatMap((id) => {
      const callee = doomed.get(id);
      return callee ? `${label(callee)} would be deleted, but "${caller.name}" still calls it.` : [];
    }),
  );
  const hint = 'Change or remove the caller too, or break it knowingly with --force.';
  const blockers: Blocker[] = [
    ...edited.map((workflow) => conflictOver(workflow, undefined)),
    ...[...new Set(inUse)].map((message) => ({ code: 'in_use', message, hint })),
  ];
  return { deletions, blockers };
}

function idleChoices({ asked = [] }: Wish, pairs: readonly Pair[], { used }: Resolver): Blocker[] {
  const isMet = (from: string, to: string) =>
    used.has(from) ||
    pairs.some(
      ({ wanted, current }) => answersTo(wanted, from) && [current?.id, current?.name, 'new'].includes(to),
    );
  return asked
    .filter(([from, to]) => !isMet(from, to))
    .map(([from, to]) => ({
      code: 'unused_map',
      message: `--map ${from}=${to} fits nothing: no reference is "${from}", or the target has no single "${to}" of its type.`,
      hint: 'Give an id or exact name on each side.',
    }));
}

function warningsOf(step: Step, wish: Wish, actual: Actual): string[] {
  const { wanted, document, losesDraft, notStored = [] } = step;
  if (isArchivedBehind(step) && !hasWork(step))
    return [
      `The workflow of ${wanted.file} is archived, and stays so. See \`workflows unarchive\`, or \`pull --prune\`.`,
    ];
  // A write names these itself.
  if (notStored.length > 0 && !writesContent(step))
    return [`This n8n cannot store these keys of "${document.name}": ${someOf(notStored)}.`];
  if (losesDraft)
    return [`This n8n's API cannot save a draft, so "${document.name}" gets its live version only.`];
  const staysOff = wish.publish && wanted.live === 'draft' && writesContent(step) && !step.publish;
  return staysOff && !canBePublished(document, { ...actual, publishesCallees: true })
    ? [`"${document.name}" has no trigger that n8n can start, so it is not published.`]
    : [];
}

/** Works out every write that makes the instance as wished, and every reason against. Sends nothing. */
export function computePlan(wish: Wish, pairs: readonly Pair[], actual: Actual): Plan {
  const resolver = createResolver(wish, pairs, actual);
  const contents = pairs.map((pair) => planContent(pair, wish, actual, resolver));
  const drafts = contents.map(({ step }): Step => {
    const { archived } = step.wanted;
    return { ...step, archived: archived === (step.current?.isArchived ?? false) ? undefined : archived };
  });
  const release = wish.publish ? planRelease(drafts, actual, resolver) : { steps: drafts, warnings: [] };
  const nodes = release.steps.map((step) => ({ ...released(step), id: targetOf(step).id, step }));
  const steps = calleesFirst(nodes).map(({ step }) => step);
  const busy = steps.filter(hasWork);

  const running = runningUnpublished(actual);
  const live = reachedFrom(
    nodes,
    ({ id, step }) => step.publish !== undefined || (running.has(id) && writesContent(step)),
  );
  const goesLive = (step: Step) => live.has(targetOf(step).id);
  const loose = steps.flatMap((step) =>
    looseReferencesOf(step, resolver, goesLive(step)).filter(
      ({ loose }) => hasWork(step) || loose.status !== 'dangling',
    ),
  );
  const unresolved = loose
    .filter(({ blocks }) => blocks)
    .map(({ loose }) => ({
      code: 'unresolved_reference',
      message: describeLoose(loose),
      hint: 'Create what is missing, or name its counterpart with --map NAME=ID. Without --publish, drafts are saved as they are.',
    }));
  const pruned = planDeletions(steps, wish, actual);

  return {
    chores: wish.chores ?? [],
    steps,
    deletions: pruned.deletions,
    references: loose.map(({ loose }) => loose),
    blockers: [
      ...idleChoices(wish, pairs, resolver),
      ...contents.flatMap(({ conflict }) => conflict ?? []),
      ...unresolved,
      ...busy.flatMap((step) => refusalsOf(step, wish, actual)),
      ...(wish.publish ? [] : hiddenReleases(busy, actual)),
      ...pruned.blockers,
    ],
    warnings: [
      ...loose.filter(({ blocks }) => !blocks).map(({ loose }) => describeLoose(loose)),
      ...release.warnings,
      ...steps.flatMap((step) => warningsOf(step, wish, actual)),
    ],
    learned: resolver.learned,
  };
}
