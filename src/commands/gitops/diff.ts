import type { Context } from '../../core/context.ts';
import { CliError, ifFound } from '../../core/errors.ts';
import { readWorkflowFile, toWanted } from '../../core/gitops/folder.ts';
import { openLock, referenceNames } from '../../core/gitops/lock.ts';
import { folderAround } from '../../core/gitops/root.ts';
import { apiPath } from '../../core/http/query.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label } from '../../core/n8n/named.ts';
import { differencesOf, documentFor, isArchivedBehind } from '../../core/plan/content.ts';
import { listWorkflows } from '../../core/plan/inventory.ts';
import { openLocalBooks } from '../../core/plan/ledger.ts';
import { answersTo } from '../../core/plan/match.ts';
import { type Observation, observe } from '../../core/plan/observe.ts';
import { createResolver } from '../../core/plan/resolve.ts';
import type { Pair, Wish } from '../../core/plan/types.ts';
import { liveOrDraft } from '../../core/plan/version.ts';
import { count, oneLine, someOf } from '../../core/text.ts';
import type { Column, Screen } from '../../core/view.ts';
import { type Difference, diffWorkflows } from '../../core/workflows/diff.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';
import type { Graph, Workflow } from '../../core/workflows/types.ts';
import { liveGraph } from '../../core/workflows/versions.ts';
import { differenceText } from '../workflows/diff-view.ts';
import { indented } from './report.ts';
import { openFolder, readPromotion, refuseSameInstance } from './source.ts';

interface Input {
  workflow: string[] | undefined;
  file: string | undefined;
  dir: string | undefined;
  to: string | undefined;
  live: boolean | undefined;
  fromVersion: string | undefined;
  toVersion: string | undefined;
  exitCode: boolean | undefined;
}

/** A workflow that differs. `added`: only the `to` side has it. `removed`: only the `from` side. */
interface Compared {
  id: string | undefined;
  name: string;
  status: 'changed' | 'added' | 'removed';
  from: string;
  to: string;
  differences: Difference[];
}

async function graphAt(n8n: N8n, workflow: Workflow, version: string): Promise<Graph> {
  if (version === 'draft' || version === workflow.versionId) return workflow;
  const graph =
    version === 'live'
      ? liveGraph(workflow)
      : await ifFound(n8n.get<Graph>(apiPath`/workflows/${workflow.id}/${version}`));
  if (graph?.nodes) return graph;
  const what = version === 'live' ? 'published version' : `version ${version}`;
  const hint = 'See `n8nctl workflows history`, or compare it with --file, --dir or --to.';
  throw new CliError('not_found', `The workflow ${label(workflow)} has no ${what}.`, hint);
}

async function compareVersions(
  n8n: N8n,
  { workflow = [], fromVersion = 'live', toVersion = 'draft' }: Input,
) {
  if (workflow.length === 0)
    throw new CliError(
      'usage',
      'Nothing to compare is named.',
      'Name a workflow, or use --file, --dir or --to.',
    );
  const compared: Compared[] = [];
  for (const reference of workflow) {
    const stored = await findWorkflow(n8n, reference);
    const at = async (version: string) => {
      const { nodes, connections } = await graphAt(n8n, stored, version);
      return { nodes, connections };
    };
    const differences = diffWorkflows(await at(fromVersion), await at(toVersion));
    compared.push({
      id: stored.id,
      name: stored.name,
      status: 'changed',
      from: fromVersion,
      to: toVersion,
      differences,
    });
  }
  return compared;
}

const unarchived: Difference = {
  part: 'workflow',
  change: 'changed',
  path: 'isArchived',
  before: true,
  after: false,
};

/** Compares as apply and sync would write: with each workflow matched, and each reference remapped. */
function comparePairs(
  wish: Wish,
  { pairs, actual }: Observation,
  sides: Pick<Compared, 'from' | 'to'>,
  input: Input,
  isWanted = (_: Pair) => true,
) {
  const resolver = createResolver(wish, pairs, actual);
  return pairs.filter(isWanted).map((pair): Compared => {
    const { wanted, current, rivals } = pair;
    const { name } = wanted.document;
    if (rivals) {
      const message = `"${name}" could be any of these workflows on ${sides.from}: ${someOf(rivals.map(({ id }) => id))}.`;
      throw new CliError(
        'usage',
        message,
        'Compare its file with one of them: `workflows diff ID --file FILE`.',
        { code: 'ambiguous' },
      );
    }
    const stored = current && input.live ? liveOrDraft(current) : current;
    const differences = differencesOf({ current: stored, document: documentFor(pair, resolver) });
    if (isArchivedBehind(pair)) differences.unshift(unarchived);
    return {
      id: current?.id,
      name,
      status: current ? 'changed' : 'added',
      ...sides,
      to: wanted.file ?? sides.to,
      differences,
    };
  });
}

function leftOver(
  { pairs, actual }: Observation,
  sides: Pick<Compared, 'from' | 'to'>,
  counts: (workflow: Workflow) => boolean,
) {
  const matched = new Set(pairs.map(({ current }) => current?.id));
  return actual.workflows
    .filter((workflow) => !matched.has(workflow.id) && !workflow.isArchived && counts(workflow))
    .map(({ id, name }): Compared => ({ id, name, status: 'removed', ...sides, differences: [] }));
}

async function compareFile(ctx: Context, n8n: N8n, path: string, input: Input) {
  const [reference, ...more] = input.workflow ?? [];
  if (more.length > 0)
    throw new CliError('usage', '--file holds one workflow.', 'Name at most one to compare it with.');
  const lock = await openLock(ctx, folderAround(ctx, path));
  const wanted = toWanted(await readWorkflowFile(ctx, path), lock);
  const asked =
    reference === undefined ? [] : [[wanted.key, (await findWorkflow(n8n, reference)).id] as const];
  const wish = {
    workflows: [wanted],
    ledger: lock.ledgerOf(n8n.instance.url),
    names: referenceNames(lock),
    asked,
  };
  return comparePairs(wish, await observe(n8n, wish), { from: n8n.instance.alias, to: path }, input);
}

async function compareFolder(ctx: Context, n8n: N8n, folder: string, input: Input) {
  const { wish, listed } = await openFolder(ctx, n8n, folder);
  const observation = await observe(n8n, wish, { listed });
  const sides = { from: n8n.instance.alias, to: folder };
  const { workflow: words = [] } = input;
  const stray = words.find((word) => !wish.workflows.some((wanted) => answersTo(wanted, word)));
  if (stray !== undefined)
    throw new CliError('not_found', `${folder} has no workflow "${stray}".`, 'Give its name, id or file.');
  if (words.length > 0)
    return comparePairs(wish, observation, sides, input, ({ wanted }) =>
      words.some((word) => answersTo(wanted, word)),
    );
  const managed = new Set([...wish.ledger.workflows.values()].map(({ id }) => id));
  return [
    ...comparePairs(wish, observation, sides, input),
    ...leftOver(observation, sides, ({ id }) => managed.has(id)),
  ];
}

async function compareInstances(source: N8n, target: N8n, input: Input) {
  refuseSameInstance(source, target);
  const { ledger } = openLocalBooks(target, source.instance.url);
  const wish = { ...(await readPromotion(source, input, input.live ?? false)), ledger };
  const isAll = !input.workflow?.length;
  const observation = await observe(target, wish, { listed: isAll ? listWorkflows(target) : undefined });
  const sides = { from: target.instance.alias, to: source.instance.alias };
  return [...comparePairs(wish, observation, sides, input), ...leftOver(observation, sides, () => isAll)];
}

async function compare(input: Input, ctx: Context): Promise<Compared[]> {
  const { file, dir, to, fromVersion, toVersion } = input;
  if ([file, dir, to, fromVersion ?? toVersion].filter((side) => side !== undefined).length > 1) {
    throw new CliError(
      'usage',
      'More than one comparison is named.',
      'Use one of --file, --dir, --to and the version flags.',
    );
  }
  const n8n = await ctx.n8n();
  if (file !== undefined) return compareFile(ctx, n8n, file, input);
  if (dir !== undefined) return compareFolder(ctx, n8n, dir, input);
  return to === undefined ? compareVersions(n8n, input) : compareInstances(n8n, await ctx.n8n(to), input);
}

export async function run(input: Input, ctx: Context): Promise<Compared[]> {
  const differing = (await compare(input, ctx)).filter(
    ({ status, differences }) => status !== 'changed' || differences.length > 0,
  );
  if (input.exitCode && differing.length > 0) ctx.exitAs('failed');
  return differing;
}

export function view(compared: Compared[], screen: Screen): string {
  const { color } = screen;
  const sections = compared.map(({ name, status, from, to, differences }) => {
    if (status === 'added') return color.green(oneLine(`+ "${name}" is in ${to}, and not in ${from}`));
    if (status === 'removed') return color.red(oneLine(`- "${name}" is in ${from}, and not in ${to}`));
    return `${color.bold(oneLine(`~ "${name}": ${from} -> ${to}`))}\n${indented(differenceText(differences, screen))}`;
  });
  return [
    ...sections,
    compared.length > 0 ? `Differences in ${count(compared.length, 'workflow')}.` : 'No differences.',
  ].join('\n');
}

export const columns: Column<Compared>[] = [
  { key: 'id' },
  { key: 'name' },
  { key: 'status' },
  { key: 'differences', value: ({ differences }) => differences.length },
];
