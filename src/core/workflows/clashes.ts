import { CliError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { servedMethods } from './registration.ts';
import type { Graph, Workflow } from './types.ts';
import { liveGraph } from './versions.ts';
import { describeRoute, routesOverlap, type WebhookRoute, webhookRoutes } from './webhooks.ts';

const liveRoutes = (workflow: Workflow) => webhookRoutes(liveGraph(workflow) ?? { nodes: [] }, workflow.id);

/** The error that names the other published workflow on one of these routes. n8n's own does not. */
export async function findClash(
  n8n: N8n,
  routes: WebhookRoute[],
  ownId: string,
): Promise<CliError | undefined> {
  if (routes.length === 0) return undefined;
  for await (const other of n8n.list<Workflow>('/workflows', { active: true, excludePinnedData: true })) {
    if (other.id === ownId) continue;
    const taken = liveRoutes(other).find((theirs) => routes.some((ours) => routesOverlap(ours, theirs)));
    if (!taken) continue;
    return new CliError(
      'refused',
      `${describeRoute(taken)} is already served by the workflow ${label(other)}.`,
      'Give one of them another path, or unpublish that workflow.',
      {
        code: 'webhook_conflict',
        details: { workflowId: other.id, workflowName: other.name, path: taken.path },
      },
    );
  }
  return undefined;
}

/** Refuses ahead of the write, since a publish that fails switches a workflow off on older servers. */
export async function refuseClash(n8n: N8n, graph: Graph, workflow?: Workflow): Promise<void> {
  const own = workflow ? liveRoutes(workflow) : [];
  const suspects: WebhookRoute[] = [];
  for (const route of webhookRoutes(graph, workflow?.id ?? '')) {
    const isOwn = (method: string) =>
      own.some((mine) => routesOverlap(mine, { ...route, methods: [method] }));
    const added = route.methods.filter((method) => !isOwn(method));
    const served = added.length > 0 ? await servedMethods(n8n, { ...route, methods: added }) : [];
    if (served?.length) suspects.push(route);
  }
  const clash = await findClash(n8n, suspects, workflow?.id ?? '');
  if (clash) throw clash;
}
