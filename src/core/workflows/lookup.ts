import { ifFound, isError } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import { largestPage, type N8n } from '../n8n/client.ts';
import { pickNamed } from '../n8n/named.ts';
import { gather } from '../streams.ts';
import type { Tag, Workflow } from './types.ts';

export const workflowKind = { singular: 'workflow', noun: 'workflows' };

export const getWorkflow = (n8n: N8n, id: string): Promise<Workflow> => n8n.get(apiPath`/workflows/${id}`);

/** Every workflow, archived ones too. List items lack `description`, and these lack pinned data. */
export const allWorkflows = (n8n: N8n): AsyncGenerator<Workflow> =>
  n8n.list<Workflow>('/workflows', { excludePinnedData: true });

/** The whole workflow with this id or exact name. By name, one in use comes before archived namesakes. */
export async function findWorkflow(
  n8n: N8n,
  reference: string,
  get = (id: string) => getWorkflow(n8n, id),
): Promise<Workflow> {
  const byId = /^[\w-]{1,64}$/.test(reference) ? await ifFound(get(reference)) : undefined;
  if (byId) return byId;

  const pick = (workflows: Workflow[]) => {
    const inUse = workflows.filter(
      ({ name, isArchived }) => name.normalize() === reference.normalize() && !isArchived,
    );
    return pickNamed(inUse.length > 0 ? inUse : workflows, reference, workflowKind, n8n.instance.alias);
  };
  // n8n's name filter is a LIKE pattern, which can miss a name with accents or backslashes, and the
  // whole list also gives the "did you mean".
  const { id } = await gather(n8n.list<Workflow>('/workflows', { name: reference, excludePinnedData: true }))
    .then(pick)
    .catch(async (error) =>
      isError(error, 'not_found') ? pick(await gather(allWorkflows(n8n))) : Promise.reject(error),
    );
  return get(id);
}

interface WorkflowFilter {
  active?: boolean | undefined;
  /** Part of the name, in any letter case. */
  name?: string | undefined;
  /** It must have all of them. */
  tags?: readonly Tag[] | undefined;
  projectId?: string | undefined;
  pageSize?: number | undefined;
}

/** n8n narrows the list where it safely can. Its filters are looser than ours, so each is applied again. */
export async function* matchingWorkflows(n8n: N8n, filter: WorkflowFilter): AsyncGenerator<Workflow> {
  const { active, name = '', tags = [], projectId } = filter;
  const fold = (text: string) => text.normalize().toLowerCase();
  const query = {
    active,
    projectId,
    // Its name filter folds only ASCII letters and reads a backslash as an escape; its tag filter splits at commas.
    name: /^[ -[\]-~]+$/.test(name) ? name : undefined,
    tags: tags.find((tag) => !tag.name.includes(','))?.name,
  };
  const pageSize =
    name || tags.length > 0 ? largestPage : Math.min(filter.pageSize ?? largestPage, largestPage);
  for await (const page of n8n.pages<Workflow>('/workflows', query, { pageSize })) {
    yield* page.filter(
      (workflow) =>
        (name === '' || fold(workflow.name).includes(fold(name))) &&
        tags.every((tag) => workflow.tags?.some(({ id }) => id === tag.id)),
    );
  }
}
