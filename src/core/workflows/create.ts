import { randomUUID } from 'node:crypto';
import { CliError, isError } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import { capabilitiesOf } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { unsupportedError } from '../n8n/replies.ts';
import { checkTagName, ensureTags, setWorkflowTags } from '../tags.ts';
import { isEmptyValue } from './content.ts';
import { getWorkflow } from './lookup.ts';
import { unmask } from './masked.ts';
import {
  createShape,
  extrasOf,
  fitKeys,
  fitNodes,
  fitSettings,
  tagNamesOf,
  updateShape,
  withIdentity,
  withInputIndexes,
} from './payload.ts';
import { ignoredSettings, noteRebindings, repliesAsStored, warnNotStored } from './read-back.ts';
import { settingChanges } from './settings.ts';
import type { Workflow, WorkflowDocument, WorkflowNode } from './types.ts';

const longestName = 128;

/** 1.x stores a longer name, and then refuses every update of that workflow. */
export function checkWorkflowName(name: string): void {
  const { length } = [...name];
  if (name.trim() !== '' && length <= longestName) return;
  const message = `A workflow's name has 1 to ${longestName} characters, and this one has ${name.trim() ? length : 0}.`;
  throw new CliError('usage', message, 'Give another with --name.');
}

/** Runs a later step of a change, and makes its failure say what has already been done. */
export async function afterwards<T>(done: string, step: () => Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    throw error instanceof CliError ? error.retold(`${done} ${error.message}`) : error;
  }
}

async function readCreated(n8n: N8n, created: Workflow): Promise<Workflow> {
  try {
    return await getWorkflow(n8n, created.id);
  } catch (error) {
    // A key that may only create cannot read back, and then n8n's reply is all there is.
    if (isError(error, 'denied')) return created;
    if (!(error instanceof CliError)) throw error;
    if (error.kind !== 'not_found')
      throw error.retold(
        `The workflow ${label(created)} was created, but could not be read back. ${error.message}`,
      );
    throw new CliError(
      'unreachable',
      `n8n acknowledged "${created.name}", but does not have it.`,
      'n8n 1.x on SQLite loses writes that arrive together. Run the command again, with no other writer at work.',
      { code: 'server_fault' },
    );
  }
}

interface CreateOptions {
  projectId?: string | undefined;
  /** For a dry run and a prompt, where the caller has more steps in mind. */
  summary?: string;
  /** Called once n8n is at work on it. */
  onSent?: (() => void) | undefined;
}

/** Creates the workflow unpublished, with its tags, and gives it as the server stored it. */
export async function createWorkflow(
  n8n: N8n,
  given: WorkflowDocument & { name: string },
  { projectId, summary = `create the workflow "${given.name}"`, onSent }: CreateOptions = {},
): Promise<Workflow> {
  const { name } = given;
  const document = unmask(given);
  const tagNames = tagNamesOf(document);
  checkWorkflowName(name);
  tagNames.forEach(checkTagName);

  const server = await capabilitiesOf(n8n);
  const shape = createShape(server);
  if (projectId !== undefined && !('projectId' in shape)) {
    throw unsupportedError(n8n.instance, 'creating a workflow in a project');
  }
  const nodes = fitNodes(withIdentity(document.nodes), shape);
  const settings = fitSettings(settingChanges({}, document.settings ?? {}, false), shape);
  const extras = fitKeys(extrasOf(document), shape);
  // Some keys, such as the description, are taken by PUT only.
  const later = fitKeys(
    Object.fromEntries(extras.dropped.map((key) => [key, document[key]])),
    updateShape(server),
  );
  warnNotStored(n8n, name, [...later.dropped, ...settings.dropped, ...nodes.dropped]);

  const content = {
    name,
    nodes: nodes.kept,
    connections: withInputIndexes(document.connections),
    settings: settings.kept,
  };
  const staticData = isEmptyValue(document.staticData) ? undefined : document.staticData;
  const body = { ...content, ...extras.kept, staticData, projectId };
  const created = await n8n.perform<Workflow>({
    effect: 'write',
    summary,
    method: 'POST',
    path: '/workflows',
    body,
    onSent,
  });

  const hasLater = !isEmptyValue(later.kept);
  await afterwards(`The workflow ${label(created)} was created, but not finished.`, async () => {
    if (hasLater) {
      const path = apiPath`/workflows/${created.id}`;
      const whole = { ...content, nodes: created.nodes, ...later.kept };
      await n8n.perform({ effect: 'write', summary, method: 'PUT', path, body: whole });
    }
    if (tagNames.length > 0) await setWorkflowTags(n8n, created, await ensureTags(n8n, tagNames));
  });

  const isKnown = repliesAsStored(server) && !hasLater && tagNames.length === 0;
  const stored = isKnown ? created : await readCreated(n8n, { ...created, ...later.kept });
  warnNotStored(n8n, name, ignoredSettings(content, stored));
  noteRebindings(n8n, content, stored);
  return stored;
}

/** The node with a webhook id of its own. The editor also makes that id the path of a new webhook or form. */
export function withNewWebhookId(node: WorkflowNode): WorkflowNode {
  if (node.webhookId === undefined) return node;
  const webhookId = randomUUID();
  const followsId = node.parameters?.path === node.webhookId;
  return { ...node, webhookId, ...(followsId && { parameters: { ...node.parameters, path: webhookId } }) };
}

/** The project for a copy of this workflow, so that it reaches the same credentials and tables. */
export async function owningProject(n8n: N8n, workflow: Workflow): Promise<string | undefined> {
  if (!('projectId' in createShape(await capabilitiesOf(n8n)))) return undefined;
  return workflow.shared?.find(({ role }) => role === 'workflow:owner')?.projectId;
}
