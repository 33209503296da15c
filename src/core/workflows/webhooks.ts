import type { Graph, WorkflowNode } from './types.ts';

/** Where one Webhook node listens. */
export interface WebhookRoute {
  node: WorkflowNode;
  methods: string[];
  /** What follows /webhook/ in the URL. A segment that starts with ":" is a parameter. */
  path: string;
}

const scheduleTypes = /^n8n-nodes-base\.(scheduleTrigger|cron|interval)$/;

export const isWebhook = (node: WorkflowNode): boolean => node.type === 'n8n-nodes-base.webhook';

export const scheduleNodes = ({ nodes }: Pick<Graph, 'nodes'>): WorkflowNode[] =>
  nodes.filter((node) => !node.disabled && scheduleTypes.test(node.type));

const triggerTypes = /^(n8n-nodes-base|@n8n\/n8n-nodes-langchain)\.(\w+Trigger|cron|interval|emailReadImap)$/;
const passiveTriggerTypes = /\.(manual\w*|executeWorkflow|error|evaluation)Trigger$/;

/** n8n's own triggers that publishing has to start, apart from the Webhook node: schedules, forms, mailboxes... */
export const listeningTriggers = ({ nodes }: Pick<Graph, 'nodes'>): WorkflowNode[] =>
  nodes.filter(
    ({ disabled, type }) => !disabled && triggerTypes.test(type) && !passiveTriggerTypes.test(type),
  );

export const isParameter = (segment: string): boolean => segment.startsWith(':');

function pathOf(node: WorkflowNode, workflowId: string): string {
  const path = String(node.parameters?.path ?? '')
    .replace(/^=/, '')
    .trim()
    .replace(/^\/|\/$/g, '');
  if (node.webhookId === undefined) {
    const prefix = `${workflowId}/${encodeURIComponent(node.name.toLowerCase())}`;
    return path ? `${prefix}/${path}` : prefix;
  }
  if (path === '') return node.webhookId;
  return path.split('/').some(isParameter) ? `${node.webhookId}/${path}` : path;
}

function methodsOf({ parameters = {} }: WorkflowNode): string[] {
  const chosen = parameters.httpMethod ?? (parameters.multipleMethods ? ['GET', 'POST'] : 'GET');
  return [chosen].flat().map((method) => String(method).replace(/^=/, '').toUpperCase());
}

/** The routes of the enabled Webhook nodes. */
export function webhookRoutes({ nodes }: Pick<Graph, 'nodes'>, workflowId: string): WebhookRoute[] {
  return nodes
    .filter((node) => isWebhook(node) && !node.disabled)
    .map((node) => ({ node, methods: methodsOf(node), path: pathOf(node, workflowId) }));
}

/** Only n8n can work out a route that is an expression. */
export const isComputed = ({ path, methods }: WebhookRoute): boolean => `${path}${methods}`.includes('{{');

export const routesOverlap = (a: WebhookRoute, b: WebhookRoute): boolean =>
  a.path === b.path && a.methods.some((method) => b.methods.includes(method));

export const describeRoute = ({ methods, path }: WebhookRoute): string =>
  `${methods.join('|')} /webhook/${path}`;

export function webhookUrl(
  instance: { url: string; webhookUrl?: string | undefined },
  segments: readonly string[],
  test = false,
): URL {
  const encoded = segments.map((segment) => encodeURIComponent(segment).replaceAll('%3A', ':'));
  return new URL(`${instance.webhookUrl ?? instance.url}/webhook${test ? '-test' : ''}/${encoded.join('/')}`);
}
