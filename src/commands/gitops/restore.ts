import type { Context } from '../../core/context.ts';
import { type Archive, readArchive } from '../../core/gitops/archive.ts';
import { emptyCredentialChore, type Omission, resourceChores } from '../../core/gitops/chores.ts';
import type { Gap } from '../../core/gitops/manifest.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { referenceKey } from '../../core/plan/identity.ts';
import {
  auditedCredentials,
  credentialPool,
  credentialsIn,
  listWorkflows,
} from '../../core/plan/inventory.ts';
import { openLocalBooks } from '../../core/plan/ledger.ts';
import { observe, versionsOf } from '../../core/plan/observe.ts';
import { computePlan } from '../../core/plan/plan.ts';
import { createResolver, describeReferences } from '../../core/plan/resolve.ts';
import type { Actual, Entry, Wish } from '../../core/plan/types.ts';
import { projectIdOf } from '../../core/projects.ts';
import { count } from '../../core/text.ts';
import type { Screen } from '../../core/view.ts';
import type { Reference } from '../../core/workflows/references.ts';
import { changedIds, type Report, reportColumns, reportView } from './report.ts';
import { type PlanInput, parseMap, runPlan } from './run-plan.ts';

interface Input extends PlanInput {
  in: string;
  createCredentials: boolean | undefined;
}

interface Restored extends Report {
  notRestored: Omission[];
  /** The credentials whose secrets a person has to enter. */
  credentialsToEnter: Pick<Entry, 'name' | 'type'>[];
}

/** An export may hold only some of an instance, so what it lacks is not known to dangle. */
function referenceNames({ manifest, workflows, credentials, tables }: Archive): Wish['names'] {
  if (!manifest) return new Map();
  const has = (part: Gap['part']) => !manifest.gaps.some((gap) => gap.part === part);
  return describeReferences(versionsOf(workflows), {
    workflows: workflows.map(({ key, document }) => ({ id: key, name: document.name })),
    credential: { entries: credentials, complete: has('credentials') },
    table: { entries: tables, complete: has('tables') },
  });
}

/** Restore asks about every saved credential, also those that no workflow uses. */
async function withAllCredentials(n8n: N8n, actual: Actual): Promise<Actual> {
  const listed = actual.credential.complete ? actual.credential : await credentialPool(n8n);
  return {
    ...actual,
    credential: listed.complete ? listed : await auditedCredentials(n8n, actual.workflows),
  };
}

function savedCredentials({ manifest, credentials, workflows }: Archive): Entry[] {
  if (manifest?.gaps.every(({ part }) => part !== 'credentials')) return credentials;
  return [
    ...new Map(
      credentialsIn(versionsOf(workflows)).map((entry) => [referenceKey(asReference(entry)), entry]),
    ).values(),
  ];
}

const asReference = ({ id, name, type = '' }: Entry): Reference => ({
  kind: 'credential',
  id,
  name,
  key: type,
});

/** Adds empty credentials to the wish. The map tells namesakes apart. */
function addEmptyCredentials(n8n: N8n, wish: Wish, missing: readonly Entry[]): void {
  for (const credential of missing) {
    const chore = emptyCredentialChore(n8n, credential);
    if (!chore?.makes) continue;
    wish.chores?.push(chore);
    wish.ledger.map.set(referenceKey(asReference(credential)), chore.makes.id);
  }
}

export async function run(input: Input, ctx: Context): Promise<Restored> {
  const asked = parseMap(input.map);
  const archive = await readArchive(ctx, input.in);
  const { manifest, workflows } = archive;
  if (manifest) {
    const files = count(Object.keys(manifest.files).length, 'file');
    ctx.ui.note(`The backup of ${manifest.instance} from ${manifest.createdAt} is whole (${files}).`);
    for (const { part, reason } of manifest.gaps) ctx.ui.note(`It has no ${part}. ${reason}`);
  }
  const n8n = await ctx.n8n();
  const projectId = await projectIdOf(n8n, input.project);
  const books = openLocalBooks(n8n, `restore ${manifest?.instance ?? ctx.userPath(input.in, 'read')}`);
  const names = referenceNames(archive);
  if (manifest?.instance === n8n.instance.url) books.ledger.references = new Map(names);

  const { publish, allowLoss } = input;
  const { chores, omissions } = await resourceChores(n8n, archive, { publish, projectId });
  // Going back is the point of a restore, and a snapshot keeps what it overwrites.
  const wish: Wish = {
    workflows,
    names,
    ledger: books.ledger,
    chores,
    asked,
    publish,
    allowLoss,
    force: true,
  };
  const observation = await observe(n8n, wish, {
    listed: listWorkflows(n8n, books.ledger.workflows.values(), true),
  });
  const { pairs } = observation;
  const saved = savedCredentials(archive);
  const actual = saved.length > 0 ? await withAllCredentials(n8n, observation.actual) : observation.actual;
  const { resolve } = createResolver(wish, pairs, actual);
  const missing = saved.filter((entry) =>
    /missing|unverified/.test(resolve(asReference(entry)).problem?.status ?? ''),
  );
  if (input.createCredentials) addEmptyCredentials(n8n, wish, missing);

  const plan = computePlan(wish, pairs, actual);
  const report = await runPlan(ctx, n8n, plan, { allowLoss, projectId, observation, books });
  const waiting = plan.steps.filter(
    ({ wanted, current }) => wanted.document.active === true && !current?.active,
  );
  if (!publish && waiting.length > 0) {
    ctx.ui.note(
      `The backup has ${count(waiting.length, 'workflow')} as published. To publish them, run this again with --publish.`,
    );
  }
  if (omissions.some(({ isLost }) => isLost)) ctx.exitAs('failed');
  return {
    ...report,
    notRestored: omissions,
    credentialsToEnter: missing.map(({ name, type }) => ({ name, type })),
  };
}

export function view(restored: Restored, screen: Screen): string {
  const lines = restored.credentialsToEnter.map(({ name, type }) => `  "${name}"${type ? ` (${type})` : ''}`);
  const heading = 'n8n gives out no secrets, so enter those of these credentials again:';
  const omitted = restored.notRestored.map(({ kind, name, reason }) =>
    screen.color.yellow(`The ${kind} "${name}" is not restored. ${reason}`),
  );
  return [reportView(restored, screen), ...omitted, ...(lines.length > 0 ? [heading, ...lines] : [])].join(
    '\n',
  );
}

export const columns = reportColumns;
export const idOf = changedIds;
