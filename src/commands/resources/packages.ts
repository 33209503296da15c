import { existsSync } from 'node:fs';
import { applySets, splitPair } from '../../core/body.ts';
import { defineHandler } from '../../core/command.ts';
import { CliError } from '../../core/errors.ts';
import { isOk } from '../../core/http/transport.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import { requireRoute } from '../../core/n8n/capabilities.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label } from '../../core/n8n/named.ts';
import { replyError } from '../../core/n8n/replies.ts';
import { projectIdOf } from '../../core/projects.ts';
import { type Danger, withWorkflowsSaved } from '../../core/resources/endangered.ts';
import { listFolders, pickFolder } from '../../core/resources/folders.ts';
import { route } from '../../core/resources/resource.ts';
import { inputName, readUserBytes, writeUserFile } from '../../core/store/user-files.ts';
import { gather } from '../../core/streams.ts';
import { someOf } from '../../core/text.ts';
import { findWorkflow, getWorkflow } from '../../core/workflows/lookup.ts';
import { beginChange } from '../../core/workflows/snapshots.ts';
import { table } from '../kit/render/table.ts';
import type { Maybe } from './handlers.ts';

const isGzip = (bytes: Buffer) => bytes[0] === 0x1f && bytes[1] === 0x8b;

interface ExportInput {
  workflows: Maybe<string[]>;
  folder: Maybe<string[]>;
  project: Maybe<string[]>;
  out: string;
  overwrite: Maybe<boolean>;
  set: Maybe<string[]>;
}

async function selectionOf(n8n: N8n, { workflows = [], folder = [], project = [] }: ExportInput) {
  if (workflows.length + folder.length > 0 === project.length > 0) {
    throw new CliError(
      'usage',
      'It is not clear what to export.',
      'Name workflows and folders, or else projects.',
    );
  }
  const folders = folder.length > 0 ? await gather(listFolders(n8n, undefined)) : [];
  const ids = {
    workflowIds: await Promise.all(workflows.map(async (name) => (await findWorkflow(n8n, name)).id)),
    folderIds: folder.map((name) => pickFolder(n8n, folders, name).id),
    projectIds: await Promise.all(project.map((name) => projectIdOf(n8n, name))),
  };
  return Object.fromEntries(Object.entries(ids).filter(([, list]) => list.length > 0));
}

export const exportPackage = defineHandler({
  async run(input: ExportInput, ctx) {
    const { out } = input;
    if (out === '-') throw new CliError('usage', 'A package cannot go to stdout.', 'Give --out a file name.');
    if (!input.overwrite && existsSync(ctx.userPath(out, 'write'))) {
      throw new CliError('refused', `${out} exists.`, 'Choose another name, or pass --overwrite.');
    }
    const n8n = await ctx.n8n();
    const target = route`POST /n8n-packages/export`;
    await requireRoute(n8n, target.template, 'packages');
    const usual = {
      ...(await selectionOf(n8n, input)),
      missingWorkflowDependencyPolicy: 'include-in-package',
    };
    const body = applySets(usual, input.set ?? []);
    await ctx.permit({ effect: 'read', summary: `write ${out}`, details: body });
    const reply = await n8n.performRaw({ ...target, effect: 'read', summary: 'export a package', body });
    if (!isOk(reply) || !isGzip(reply.body)) throw replyError(reply, { instance: n8n.instance, ...target });
    await writeUserFile(ctx, out, reply.body);
    return { file: out, bytes: reply.body.length };
  },
  view: ({ file, bytes }) => `Wrote ${file} (${bytes} bytes).`,
});

interface ImportInput {
  file: string;
  project: Maybe;
  folder: Maybe;
  onConflict: string;
  publish: Maybe<boolean>;
  overwrite: Maybe<boolean>;
  set: Maybe<string[]>;
}

interface Imported extends JsonObject {
  removedWorkflows?: { name: string; deletion: string }[];
  workflows: { localId: string; name: string; status: string; publishing: JsonObject & { state: string } }[];
}

function importOptions({ set = [], publish, overwrite }: ImportInput): Record<string, string> {
  const pairs = set.map((pair) => splitPair(pair, '--set'));
  const options = Object.fromEntries(pairs.map(([option, value]) => [option, value.trim()]));
  const refuse = (option: string, flag: string) =>
    new CliError('refused', `The option ${option} needs ${flag}.`, `Pass ${flag}, or leave the option out.`);
  for (const [option, value] of Object.entries(options)) {
    if (option === 'workflowConflictPolicy')
      throw new CliError('usage', `--set cannot give ${option}.`, 'Use --on-conflict.');
    if (option === 'workflowPublishingPolicy' && !publish) throw refuse(option, '--publish');
    if (/^(overwrite|hard-delete)$/.test(value) && !overwrite) throw refuse(option, '--overwrite');
  }
  return { ...(publish && { workflowPublishingPolicy: 'match-source' }), ...options };
}

const importRoute = route`POST /n8n-packages/import`;

async function upload(n8n: N8n, archive: Buffer, options: Record<string, Maybe>, summary: string) {
  const form = new FormData();
  for (const [name, value] of Object.entries(options)) if (value !== undefined) form.set(name, value);
  form.set('package', new Blob([new Uint8Array(archive)]), 'package.n8np');
  const encoded = new Response(form);
  return n8n.perform<Imported>({
    ...importRoute,
    effect: 'write',
    summary,
    headers: { 'content-type': encoded.headers.get('content-type') as string },
    body: Buffer.from(await encoded.arrayBuffer()),
  });
}

interface Issue {
  type: string;
  name?: string;
  existingWorkflowId?: string;
  sourceProjectId?: string;
}

/** What blocked an import. n8n has then written nothing. */
const issuesOf = (error: unknown): Issue[] =>
  (error instanceof CliError && (valueAt(error.details, 'issues') as Maybe<Issue[]>)) || [];

const isConflict = ({ type }: Issue) => type === 'workflow-conflict';

function explainIssues(error: unknown): never {
  const issues = issuesOf(error);
  if (issues.length === 0) throw error;
  const list = issues.map((issue) => (issue.name ? `${issue.type} "${issue.name}"` : JSON.stringify(issue)));
  const hint = issues.some(isConflict)
    ? 'Pass --on-conflict skip or --on-conflict new-version.'
    : 'Resolve these, or choose another policy with --set.';
  throw (error as CliError).retold(`Nothing was imported: ${someOf(list)}.`, hint);
}

async function prepareUpdates(n8n: N8n, conflicts: Issue[], publish: Maybe<boolean>): Promise<void> {
  const workflows = [];
  for (const { existingWorkflowId = '' } of conflicts)
    workflows.push(await getWorkflow(n8n, existingWorkflowId));
  const published = workflows.filter(({ active }) => active).map(label);
  if (published.length > 0 && !publish) {
    const message = `Nothing was imported, since n8n may make the new versions live at once: ${someOf(published)}.`;
    throw new CliError('refused', message, 'Pass --publish to allow that.', { code: 'publish_required' });
  }
  for (const workflow of workflows) await beginChange(n8n, workflow, { action: 'update' });
}

type Send = (policies: Record<string, Maybe>) => Promise<Imported>;

/** Only a refused import tells which workflows the package would replace. */
function importWorkflows(n8n: N8n, send: Send, { onConflict, publish }: ImportInput): Promise<Imported> {
  return send({ workflowConflictPolicy: onConflict === 'skip' ? 'skip' : 'fail' }).catch(async (error) => {
    const conflicts = issuesOf(error).filter(isConflict);
    if (onConflict !== 'new-version' || conflicts.length === 0) throw error;
    await prepareUpdates(n8n, conflicts, publish);
    return send({ workflowConflictPolicy: 'new-version' });
  });
}

/** Overwriting a project removes the workflows that the package lacks. Again, only a refusal names the projects. */
function importOverProjects(n8n: N8n, send: Send, input: ImportInput, danger: Omit<Danger, 'projectIds'>) {
  const cautiously: Send = (policies) =>
    send({ ...policies, projectConflictPolicy: 'fail', folderConflictPolicy: undefined });
  return importWorkflows(n8n, cautiously, input).catch((error) => {
    const conflicts = issuesOf(error).filter(({ type }) => type === 'project-conflict');
    if (conflicts.length === 0) throw error;
    const projectIds = conflicts.flatMap(({ sourceProjectId }) => sourceProjectId ?? []);
    return withWorkflowsSaved(n8n, { ...danger, projectIds }, () => importWorkflows(n8n, send, input));
  });
}

export const importPackage = defineHandler({
  async run(input: ImportInput, ctx) {
    const chosen = importOptions(input);
    const archive = await readUserBytes(ctx, input.file);
    if (!isGzip(archive)) {
      const hint = 'Give a .n8np file from `packages export`. For a JSON file, use `workflows create`.';
      throw new CliError('usage', `${inputName(input.file)} is not a package.`, hint, { code: 'unreadable' });
    }
    const n8n = await ctx.n8n();
    await requireRoute(n8n, importRoute.template, 'packages');
    const folder =
      input.folder && pickFolder(n8n, await gather(listFolders(n8n, input.project)), input.folder);
    const place = folder
      ? { projectId: folder.projectId, folderId: folder.id }
      : { projectId: await projectIdOf(n8n, input.project) };
    const summary = `import the package ${input.file}`;
    const send: Send = (policies) => upload(n8n, archive, { ...place, ...chosen, ...policies }, summary);
    const { projectConflictPolicy, folderConflictPolicy = projectConflictPolicy } = chosen;
    const action = chosen.overwriteDeletionPolicy === 'hard-delete' ? 'delete' : 'update';
    const imported = await (projectConflictPolicy === 'overwrite' && folderConflictPolicy === 'overwrite'
      ? importOverProjects(n8n, send, input, { action, summary })
      : importWorkflows(n8n, send, input)
    ).catch(explainIssues);
    for (const { name, deletion } of imported.removedWorkflows ?? [])
      ctx.ui.warn(`"${name}" is not in the package, and was ${deletion}.`);
    if (imported.workflows.some(({ publishing }) => ['failed', 'blocked'].includes(publishing.state))) {
      ctx.exitAs('failed');
    }
    return imported;
  },
  view: ({ workflows }, screen) =>
    table(
      workflows,
      [
        { key: 'localId', header: 'ID' },
        { key: 'name' },
        { key: 'status' },
        { key: 'publishing', text: ({ publishing }) => Object.values(publishing).join(': ') },
      ],
      screen,
    ),
});
