import { requireRoute } from '../n8n/capabilities.ts';
import { largestPage, type N8n } from '../n8n/client.ts';
import type { Named } from '../n8n/named.ts';
import { projectIdOf, projects } from '../projects.ts';
import { gather } from '../streams.ts';
import { allWorkflows } from '../workflows/lookup.ts';
import { owningShare } from './holdings.ts';
import { isUnlistable, listResource, pickResource, type Resource, read, route } from './resource.ts';

interface StoredFolder extends Named {
  parentFolderId?: string | null;
  parentFolder?: { id: string } | null;
  workflowCount?: number;
  updatedAt?: string;
}

export interface Folder extends StoredFolder {
  projectId: string;
  /** The names from the top of the project, joined by slashes. */
  path: string;
}

/** n8n's id for the top of a project. */
export const rootFolderId = '0';

export const folders: Resource<Folder> = { singular: 'folder', noun: 'folders', nameOf: ({ path }) => path };

/** Folders page by `skip` and `take`, not by a cursor. */
export async function foldersIn(n8n: N8n, projectId: string): Promise<Folder[]> {
  const byId = new Map<string, StoredFolder>();
  for (let skip = 0; ; ) {
    const query = { skip, take: largestPage, sortBy: 'createdAt:asc' };
    const target = route`GET /projects/${projectId}/folders`;
    const page = await read<{ count: number; data: StoredFolder[] }>(n8n, 'folders', target, query);
    for (const folder of page.data) byId.set(folder.id, folder);
    skip += page.data.length;
    if (page.data.length === 0 || skip >= page.count) break;
  }
  function pathOf(folder: StoredFolder): string {
    const parent = byId.get(folder.parentFolderId ?? folder.parentFolder?.id ?? '');
    return parent ? `${pathOf(parent)}/${folder.name}` : folder.name;
  }
  return [...byId.values()]
    .map((folder) => ({ ...folder, projectId, path: pathOf(folder) }))
    .sort((a, b) => a.path.localeCompare(b.path, 'en'));
}

/** A licence may cover folders but not the list of projects. Workflows then show which projects there are. */
async function everyProjectId(n8n: N8n): Promise<string[]> {
  try {
    return (await gather(listResource(n8n, projects))).map(({ id }) => id);
  } catch (error) {
    if (!isUnlistable(error)) throw error;
    // Without the licence for folders, this says so before every workflow is fetched.
    await foldersIn(n8n, 'personal').catch((failure) => {
      if (failure.code === 'unlicensed') throw failure;
    });
    const ids = new Set<string>();
    for await (const workflow of allWorkflows(n8n)) {
      const share = owningShare(workflow);
      if (share) ids.add(share.projectId);
    }
    if (ids.size === 0) throw error.retold(error.message, 'Give the id of the project with --project.');
    return [...ids];
  }
}

/** The folders of one project, or of all. */
export async function* listFolders(n8n: N8n, project: string | undefined): AsyncGenerator<Folder> {
  await requireRoute(n8n, 'GET /projects/{id}/folders', 'folders');
  const projectId = await projectIdOf(n8n, project);
  for (const id of projectId ? [projectId] : await everyProjectId(n8n)) yield* await foldersIn(n8n, id);
}

/** By id, by path, or by a name that no path has. */
export function pickFolder(n8n: N8n, all: readonly Folder[], reference: string): Folder {
  const isPath = reference.includes('/') || all.some(({ path }) => path === reference);
  return isPath
    ? pickResource(n8n, folders, all, reference.replace(/^\/|\/$/g, ''))
    : pickResource(n8n, { ...folders, nameOf: ({ name }) => name }, all, reference);
}
