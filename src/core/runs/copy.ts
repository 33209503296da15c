import { randomUUID } from 'node:crypto';
import { refuseMisshapen } from '../edit/wires.ts';
import { CliError } from '../errors.ts';
import { isObject, tryParseJson } from '../json.ts';
import { label } from '../n8n/named.ts';
import { givenSettings } from '../workflows/settings.ts';
import type { Connections, Workflow, WorkflowDocument, WorkflowNode } from '../workflows/types.ts';
import { isParameter, isWebhook, webhookRoutes } from '../workflows/webhooks.ts';
import { chooseByName, chooseRoute, type RunRequest } from './call.ts';

/** The Webhook node that a copy gets where the workflow has none. */
export const entryNodeName = 'n8nctl entry';

const triggerTypes = /(trigger|\.(webhook|cron|interval|start|emailReadImap))$/i;

/** Nodes that nothing leads to and that serve no other node. Only these can be triggers, whatever their type. */
function sourceNodes({ nodes, connections }: Workflow): WorkflowNode[] {
  const fed = new Set(
    Object.values(connections).flatMap(({ main = [] }) => main.flat().map((link) => link?.node)),
  );
  const isSubNode = (name: string) => Object.keys(connections[name] ?? {}).some((type) => type !== 'main');
  return nodes.filter(({ name, disabled }) => !disabled && !fed.has(name) && !isSubNode(name));
}

function chooseTrigger(workflow: Workflow, request: RunRequest): WorkflowNode {
  const triggers = sourceNodes(workflow).filter(({ type }) => triggerTypes.test(type));
  if (triggers.length === 0) {
    throw new CliError(
      'usage',
      `The workflow ${label(workflow)} has no trigger to start from.`,
      'Add one, such as a Manual Trigger.',
    );
  }
  const routes = webhookRoutes(workflow, workflow.id);
  if (request.node === undefined && routes.length > 0) return chooseRoute(routes, request).node;
  const ordinary = triggers.filter(({ type }) => !type.endsWith('.errorTrigger'));
  return chooseByName(
    request.node === undefined && ordinary.length > 0 ? ordinary : triggers,
    ({ name }) => name,
    request.node,
  );
}

/** The same webhook at a URL that nobody can guess. */
function movedWebhook(node: WorkflowNode): WorkflowNode {
  const path = String(node.parameters?.path ?? '');
  // A path with parameters is served below the webhook id.
  const hasParameters = path.split('/').some(isParameter);
  return {
    ...node,
    webhookId: randomUUID(),
    parameters: { ...node.parameters, path: hasParameters ? path : randomUUID() },
  };
}

/** Whether a Respond to Webhook node follows this one. n8n starts no webhook whose response mode disagrees. */
function leadsToResponse({ nodes, connections }: Workflow, start: WorkflowNode): boolean {
  const reached = new Set([start.name]);
  for (const name of reached)
    for (const link of connections[name]?.main?.flat() ?? []) if (link) reached.add(link.node);
  return nodes.some(({ name, type }) => reached.has(name) && type === 'n8n-nodes-base.respondToWebhook');
}

/** A Webhook node, and under the trigger's name a node that outputs the body, so that references hold. */
function standInsFor(trigger: WorkflowNode, workflow: Workflow, request: RunRequest): WorkflowNode[] {
  const { name, position = [0, 0] } = trigger;
  const body = tryParseJson(request.body ?? '{}');
  if (![body].flat().every(isObject)) {
    const message = `The body stands in for the output of "${name}", so it must be an object or a list of objects.`;
    throw new CliError('usage', message, `Write it like --data '{"key":"value"}'.`);
  }
  const output = Array.isArray(body)
    ? {
        type: 'n8n-nodes-base.splitOut',
        typeVersion: 1,
        parameters: { fieldToSplitOut: 'body', options: {} },
      }
    : {
        type: 'n8n-nodes-base.set',
        typeVersion: 3.4,
        parameters: { mode: 'raw', jsonOutput: '={{ $json.body }}', options: {} },
      };
  const entry = {
    type: 'n8n-nodes-base.webhook',
    typeVersion: 2,
    parameters: {
      httpMethod: 'POST',
      responseMode: leadsToResponse(workflow, trigger) ? 'responseNode' : 'onReceived',
      options: {},
    },
  };
  return [movedWebhook({ ...entry, name: entryNodeName, position }), { ...output, name, position }];
}

/** The draft as a workflow that can be published beside the original without touching production. */
export function draftCopy(
  workflow: Workflow,
  request: RunRequest,
  name: string,
): WorkflowDocument & { name: string } {
  refuseMisshapen(workflow.connections);
  const trigger = chooseTrigger(workflow, request);
  const others = new Set(sourceNodes(workflow));
  const nodes = workflow.nodes.flatMap((node) => {
    if (node !== trigger) return others.has(node) ? { ...node, disabled: true } : node;
    return isWebhook(node) ? movedWebhook(node) : standInsFor(node, workflow, request);
  });
  const entry: Connections = {
    [entryNodeName]: { main: [[{ node: trigger.name, type: 'main', index: 0 }]] },
  };
  // A trial must not alarm anyone, and its result must be there to read.
  const { errorWorkflow: _, ...settings } = givenSettings(workflow.settings);
  return {
    name,
    nodes,
    connections: isWebhook(trigger) ? workflow.connections : { ...workflow.connections, ...entry },
    settings: {
      ...settings,
      saveDataSuccessExecution: 'all',
      saveDataErrorExecution: 'all',
      availableInMCP: false,
    },
    staticData: workflow.staticData,
  };
}
