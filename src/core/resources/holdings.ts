import { allTables, type DataTable } from '../data-tables/tables.ts';
import { CliError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import type { Named } from '../n8n/named.ts';
import { projects } from '../projects.ts';
import { gather } from '../streams.ts';
import { count, someOf } from '../text.ts';
import { allWorkflows, getWorkflow } from '../workflows/lookup.ts';
import { beginChange } from '../workflows/snapshots.ts';
import type { Workflow } from '../workflows/types.ts';
import { allCredentials, type Credential, ownerOf } from './credentials.ts';
import { listResource, takesBodyKey, unlessUnlistable } from './resource.ts';
import type { User } from './users.ts';

/** What n8n deletes along with a project or a user. */
interface Holdings {
  workflows: Workflow[];
  credentials: Credential[];
  tables: DataTable[];
  /** The kinds of which it may own more than can be seen, such as `credentials`. */
  unseen: string[];
}

export const owningShare = (workflow: Workflow) =>
  workflow.shared?.find(({ role }) => role === 'workflow:owner') as
    | { projectId: string; project?: Named }
    | undefined;

async function everything(n8n: N8n): Promise<Holdings> {
  const [workflows, credentials, tables] = await Promise.all([
    gather(allWorkflows(n8n)),
    unlessUnlistable(allCredentials(n8n)),
    unlessUnlistable(allTables(n8n)),
  ]);
  // A server that cannot create a table in another project lists only those of the key's own.
  const seesTables = tables && (await takesBodyKey(n8n, 'POST /data-tables', 'projectId'));
  const unseen = [credentials ? [] : 'credentials', seesTables ? [] : 'data tables'].flat();
  return { workflows, credentials: credentials ?? [], tables: tables ?? [], unseen };
}

const heldBy = (all: Holdings, isHolder: (projectId: string | undefined) => boolean): Holdings => ({
  workflows: all.workflows.filter((workflow) => isHolder(owningShare(workflow)?.projectId)),
  credentials: all.credentials.filter((credential) => isHolder(ownerOf(credential)?.id)),
  tables: all.tables.filter(({ projectId }) => isHolder(projectId)),
  unseen: all.unseen,
});

export const holdingsOfProject = async (n8n: N8n, project: Named): Promise<Holdings> =>
  heldBy(await everything(n8n), (id) => id === project.id);

/** No route leads from a user to their personal project, but its name ends with their address. */
export async function holdingsOfUser(n8n: N8n, user: User): Promise<Holdings> {
  const [all, listed = []] = await Promise.all([
    everything(n8n),
    unlessUnlistable(gather(listResource(n8n, projects))),
  ]);
  const names = new Map<string | undefined, string | undefined>(
    [...listed, ...all.credentials.map(ownerOf)].map((project) => [project?.id, project?.name]),
  );
  for (const workflow of all.workflows) {
    const id = owningShare(workflow)?.projectId;
    if (!names.has(id)) names.set(id, owningShare(await getWorkflow(n8n, workflow.id))?.project?.name);
  }
  const held = heldBy(all, (id) => names.get(id)?.endsWith(`<${user.email}>`) ?? false);
  // Someone who has never signed in has made nothing.
  if (user.isPending) return { ...held, unseen: [] };
  const hasStrayTable = all.tables.some(({ projectId }) => !names.has(projectId));
  return hasStrayTable ? { ...held, unseen: [...new Set([...held.unseen, 'data tables'])] } : held;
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
  const namesOf = (items: Named[]) => items.map(({ name }) => name);
  const seen = kinds
    .filter(([items]) => items.length > 0)
    .map(([items, noun]) => `${count(items.length, noun)} (${someOf(namesOf(items), 5)})`);
  const unseen = held.unseen.length > 0 ? `any ${held.unseen.join(' and ')} that the API does not show` : [];
  const contents = seen.concat(unseen).join(', ');
  if (contents && !force) {
    const hint =
      seen.length > 0
        ? 'Move them first with `workflows transfer` and `credentials transfer`, or pass --force.'
        : "Do this in n8n's editor, which offers to hand them over, or pass --force.";
    throw new CliError('refused', `Deleting ${holder} would also delete ${contents}.`, hint, {
      code: 'not_empty',
    });
  }
  await n8n.permit({ effect: 'destructive', summary: `delete ${holder}${contents && ` with ${contents}`}` });
  for (const { id } of held.workflows) {
    await beginChange(n8n, await getWorkflow(n8n, id), { action: 'delete', effect: 'destructive' });
  }
}
