import { defineHandler } from '../../core/command.ts';
import { CliError, ifFound } from '../../core/errors.ts';
import { valueAt } from '../../core/json.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { type Named, pickNamed } from '../../core/n8n/named.ts';
import { rehearse } from '../../core/resources/rehearsal.ts';
import { perform, read, route, takesBodyKey } from '../../core/resources/resource.ts';
import { count, someOf } from '../../core/text.ts';
import { allWorkflows, getWorkflow } from '../../core/workflows/lookup.ts';
import { beginChange } from '../../core/workflows/snapshots.ts';
import type { Maybe } from './handlers.ts';

interface Pending extends Named {
  type: string;
  status: string;
  conflict: boolean;
  publishingError?: string;
  contentImportPolicy?: { violations: { message: string }[] };
}

const columns = [
  { key: 'type' },
  { key: 'id' },
  { key: 'name' },
  { key: 'status' },
  { key: 'conflict', text: ({ conflict }: Pending) => (conflict ? 'yes' : '') },
];

async function pendingChanges(n8n: N8n, direction: string): Promise<Pending[]> {
  const target = route`GET /source-control/status`;
  return (await read<{ data: Pending[] }>(n8n, 'previewing or pushing Git changes', target, { direction }))
    .data;
}

/** n8n answers a conflict with the list of changes, bare for a pull and under `conflicts` for a push. */
const explainConflict = (overwritten: string) => (error: unknown) => {
  if (!(error instanceof CliError && error.status === 409)) throw error;
  const changes = valueAt(error.details, 'conflicts') ?? error.details;
  if (!Array.isArray(changes)) throw error;
  const names = (changes as Pending[])
    .filter(({ conflict, status }) => conflict || status === 'modified')
    .map(({ type, name }) => `${type} "${name}"`);
  throw error.retold(
    `The instance and the branch differ in ${someOf(names)}, so nothing was changed.`,
    `Pass --force to overwrite ${overwritten}.`,
  );
};

export const status = defineHandler({
  run: async ({ direction }: { direction: string }, ctx) => pendingChanges(await ctx.n8n(), direction),
  columns,
  empty: 'There are no pending changes.',
});

/** What a pull would change; undefined where n8n has no preview. */
const incoming = (n8n: N8n) =>
  pendingChanges(n8n, 'pull').catch((error) =>
    error.code === 'unsupported' ? undefined : Promise.reject(error),
  );

/** A forced pull overwrites and deletes workflows. Where n8n cannot say which, all are saved. */
async function saveEndangered(n8n: N8n, summary: string): Promise<void> {
  await n8n.permit({ effect: 'destructive', summary });
  const pending = await incoming(n8n);
  const endangered = pending?.filter(({ type }) => type === 'workflow') ?? allWorkflows(n8n);
  for await (const { id } of endangered) {
    const workflow = await ifFound(getWorkflow(n8n, id));
    if (workflow) await beginChange(n8n, workflow, { action: 'update', effect: 'destructive', summary });
  }
}

export const pull = defineHandler({
  async run({ force = false, publish = false }: { force: Maybe<boolean>; publish: Maybe<boolean> }, ctx) {
    const n8n = await ctx.n8n();
    const target = route`POST /source-control/pull`;
    const keepsDrafts = await takesBodyKey(n8n, target.template, 'autoPublish');
    // Without force, n8n refuses a pull that would change any existing workflow.
    if (force && !publish && !keepsDrafts) {
      const message = `On ${n8n.instance.alias} a forced pull may change published workflows at once.`;
      throw new CliError('refused', message, 'Pass --publish to allow that.', { code: 'publish_required' });
    }
    const summary = `pull from the Git branch${force ? ", discarding the instance's own changes" : ''}`;
    await rehearse(n8n, () => incoming(n8n));
    if (force) await saveEndangered(n8n, summary);
    const pulled = await perform<Pending[]>(n8n, 'source control', {
      ...target,
      effect: force ? 'destructive' : 'write',
      summary,
      body: { force, ...(publish && keepsDrafts !== false && { autoPublish: 'published' }) },
    }).catch(explainConflict('what the instance has'));

    for (const { name, publishingError, contentImportPolicy } of pulled) {
      const problem = publishingError ?? contentImportPolicy?.violations[0]?.message;
      if (problem === undefined) continue;
      ctx.ui.warn(`"${name}" was ${publishingError ? 'not published' : 'skipped'}: ${problem}`);
      ctx.exitAs('failed');
    }
    return pulled;
  },
  columns,
  empty: 'The instance is up to date.',
});

interface PushInput {
  items: Maybe<string[]>;
  all: Maybe<boolean>;
  message: string;
  force: Maybe<boolean>;
}

export const push = defineHandler({
  async run({ items = [], all = false, message, force = false }: PushInput, ctx) {
    if (all === items.length > 0) {
      throw new CliError('usage', 'It is not clear what to push.', 'Either name the changes, or pass --all.');
    }
    const n8n = await ctx.n8n();
    const pending = await pendingChanges(n8n, 'push');
    const kind = { singular: 'pending change', noun: 'source-control', listVerb: 'status' };
    const pick = (item: string) => pickNamed(pending, item, kind, n8n.instance.alias);
    const chosen = all ? pending : [...new Set(items.map(pick))];
    if (chosen.length === 0) return [];
    const pushed = await perform<{ data: Pending[] }>(n8n, 'pushing Git changes', {
      ...route`POST /source-control/push`,
      effect: force ? 'destructive' : 'write',
      summary: `${force ? 'force-push' : 'push'} ${count(chosen.length, 'change')} to the Git branch`,
      body: { commitMessage: message, fileNames: chosen.map(({ id, type }) => ({ id, type })), force },
    }).catch(explainConflict('what the branch has'));
    return pushed.data;
  },
  columns,
  empty: 'There is nothing to push.',
});
