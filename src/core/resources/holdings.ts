import { allTables, type DataTable } from '../data-tables/tables.ts';
import { CliError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import type { Named } from '../n8n/named.ts';
import { gather } from '../streams.ts';
import { count, someOf } from '../text.ts';
import { allWorkflows, getWorkflow } from '../workflows/lookup.ts';
import { beginChange } from '../workflows/snapshots.ts';
import type { Workflow } from '../workflows/types.ts';
import { allCredentials, type Credential, ownerOf } from './credentials.ts';
import { isUnlistable } from './resource.ts';
import type { User } from './users.ts';

/** What n8n deletes along with a project or a user. */
export interface Holdings {
  workflows: Workflow[];
  credentials: Credential[];
  tables: DataTable[];
}

export const owningShare = (workflow: Workflow) =>
  workflow.shared?.find(({ role }) => role === 'workflow:owner') as
    | { projectId: string; project?: Named }
    | undefined;

async function everything(n8n: N8n): Promise<Holdings> {
  const orNone = (error: unknown) => (isUnlistable(error) ? [] : Promise.reject(error));
  const [workflows, credentials, tables] = await Promise.all([
    gather(allWorkflows(n8n)),
    allCredentials(n8n).catch(orNone),
    allTables(n8n).catch(orNone),
  ]);
  return { workflows, credentials, tables };
}

const heldBy = (all: Holdings, isHolder: (projectId: string | undefined) => boolean): Holdings => ({
  workflows: all.workflows.filter((workflow) => isHolder(owningShare(workflow)?.projectId)),
  credentials: all.credentials.filter((credential) => isHolder(ownerOf(credential)?.id)),
  tables: all.tables.filter(({ projectId }) => isHolder(projectId)),
});

export const holdingsOfProject = async (n8n: N8n, project: Named): Promise<Holdings> =>
  heldBy(await everything(n8n), (id) => id === project.id);

/** No route leads from a user to their personal project, but its name ends with their address. */
export async function holdingsOfUser(n8n: N8n, user: User): Promise<Holdings> {
  const all = await everything(n8n);
  const names = new Map<string | undefined, string | undefined>(
    all.credentials.map(ownerOf).map((project) => [project?.id, project?.name]),
  );
  for (const workflow of all.workflows) {
    const id = owningShare(workflow)?.projectId;
    if (!names.has(id)) names.set(id, owningShare(await getWorkflow(n8n, workflow.id))?.project?.name);
  }
  return heldBy(all, (id) => names.get(id)?.endsWith(`<${user.email}>`) ?? false);
}

/** Gets leave to delete `holder` with all that it holds, and saves its workflows locally. */
export async function releaseHoldings(
  n8n: N8n,
  holder: string,
  held: Holdings,
  force = false,
): Promise<void> {
  const kinds: [Named[], string][] = [
    [held.workflows, 'workflow'],
    [held.credentials, 'credential'],
    [held.tables, 'data table'],
  ];
  const contents = kinds
    .filter(([items]) => items.length > 0)
    .map(
      ([items, noun]) =>
        `${count(items.length, noun)} (${someOf(
          items.map(({ name }) => name),
          5,
        )})`,
    )
    .join(', ');
  if (contents && !force) {
    throw new CliError(
      'refused',
      `Deleting ${holder} would also delete ${contents}.`,
      'Move them first with `workflows transfer` and `credentials transfer`, or pass --force.',
      { code: 'not_empty' },
    );
  }
  await n8n.permit({ effect: 'destructive', summary: `delete ${holder}${contents && ` with ${contents}`}` });
  for (const { id } of held.workflows) {
    await beginChange(n8n, await getWorkflow(n8n, id), { action: 'delete', effect: 'destructive' });
  }
}
