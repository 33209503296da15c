import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label, type Named } from '../../core/n8n/named.ts';
import { projectIdOf } from '../../core/projects.ts';
import { withWorkflowsSaved } from '../../core/resources/endangered.ts';
import {
  type Folder,
  folders,
  foldersIn,
  listFolders,
  pickFolder,
  rootFolderId,
} from '../../core/resources/folders.ts';
import { rehearse } from '../../core/resources/rehearsal.ts';
import { namedAs, perform, read, route } from '../../core/resources/resource.ts';
import { gather, take } from '../../core/streams.ts';
import { count } from '../../core/text.ts';
import {
  type Maybe,
  type NameInput,
  optionalText,
  readFields,
  requiredText,
  told,
  updatedColumn,
} from './handlers.ts';

interface Selection {
  folder: string;
  project: Maybe;
}

type FolderInput = NameInput & { parent: Maybe; project: Maybe };

async function select(input: Selection, ctx: Context) {
  const n8n = await ctx.n8n();
  const all = await gather(listFolders(n8n, input.project));
  const folder = pickFolder(n8n, all, input.folder);
  const neighbours = all.filter(({ projectId }) => projectId === folder.projectId);
  const idOfNeighbour = (reference: Maybe) =>
    reference === '/'
      ? rootFolderId
      : reference === undefined
        ? undefined
        : pickFolder(n8n, neighbours, reference).id;
  return { n8n, folder, idOfNeighbour, named: label(namedAs(folders, folder)) };
}

async function withTotals(n8n: N8n, folder: Folder) {
  const target = route`GET /projects/${folder.projectId}/folders/${folder.id}`;
  return {
    ...folder,
    ...(await read<{ totalWorkflows: number; totalSubFolders: number }>(n8n, 'folders', target)),
  };
}

const readFolder = (input: FolderInput, ctx: Context) =>
  readFields(input, ctx, { name: input.name, parentFolderId: input.parent });

export const list = defineHandler({
  run: async (input: { project: Maybe; limit: Maybe<number> }, ctx) =>
    take(listFolders(await ctx.n8n(), input.project), input.limit),
  columns: [
    { key: 'id' },
    { key: 'path' },
    { key: 'projectId' },
    { key: 'workflowCount', header: 'WORKFLOWS' },
    updatedColumn,
  ],
  empty: 'There are no folders.',
});

export const get = defineHandler({
  async run(input: Selection, ctx) {
    const { n8n, folder } = await select(input, ctx);
    return withTotals(n8n, folder);
  },
  columns: ['id', 'path', 'projectId', 'totalWorkflows', 'totalSubFolders'].map((key) => ({ key })),
});

export const create = defineHandler({
  async run(input: FolderInput, ctx) {
    const body = await readFolder(input, ctx);
    const name = requiredText(body, 'name', 'NAME');
    const within = optionalText(body, 'parentFolderId') ?? '/';
    const n8n = await ctx.n8n();
    const parent = within === '/' ? undefined : (await select({ ...input, folder: within }, ctx)).folder;
    const projectId = parent?.projectId ?? (await projectIdOf(n8n, input.project)) ?? 'personal';
    if (!parent) await rehearse(n8n, () => foldersIn(n8n, projectId));
    return perform<Named>(n8n, 'folders', {
      ...route`POST /projects/${projectId}/folders`,
      effect: 'write',
      summary: `create the folder "${name}"`,
      body: { name, parentFolderId: parent?.id },
    });
  },
  view: (folder) => `Created the folder ${label(folder)}.`,
});

export const update = defineHandler({
  async run(input: FolderInput & Selection, ctx) {
    const body = await readFolder(input, ctx);
    const [name, parent] = [optionalText(body, 'name'), optionalText(body, 'parentFolderId')];
    if ((name ?? parent) === undefined)
      throw new CliError('usage', 'Nothing to change.', 'Give --name or --parent.');
    const { n8n, folder, idOfNeighbour, named } = await select(input, ctx);
    return perform<Named>(n8n, 'folders', {
      ...route`PATCH /projects/${folder.projectId}/folders/${folder.id}`,
      effect: 'write',
      summary: `update the folder ${named}`,
      body: { name, parentFolderId: idOfNeighbour(parent) },
    });
  },
  view: (folder) => `Updated the folder ${label(folder)}.`,
});

export const remove = defineHandler({
  async run(input: Selection & { moveTo: Maybe; force: Maybe<boolean> }, ctx) {
    const { n8n, folder, idOfNeighbour, named } = await select(input, ctx);
    const transferToFolderId = idOfNeighbour(input.moveTo);
    const { totalWorkflows, totalSubFolders } = await withTotals(n8n, folder);
    const contents = `${count(totalWorkflows, 'workflow')} and ${count(totalSubFolders, 'folder')}`;
    if (totalWorkflows + totalSubFolders > 0 && !transferToFolderId && !input.force) {
      const hint = 'Keep them with --move-to FOLDER, or pass --force to unpublish and archive the workflows.';
      throw new CliError('refused', `The folder ${named} holds ${contents}.`, hint, { code: 'not_empty' });
    }
    const summary = `delete the folder ${named}, which holds ${contents}`;
    const target = route`DELETE /projects/${folder.projectId}/folders/${folder.id}`;
    const projectIds = totalWorkflows > 0 && !transferToFolderId ? [folder.projectId] : [];
    await withWorkflowsSaved(n8n, { projectIds, action: 'archive', summary }, () =>
      perform(n8n, 'folders', { ...target, effect: 'destructive', summary, query: { transferToFolderId } }),
    );
    return folder;
  },
  view: told('Deleted', folders),
});
