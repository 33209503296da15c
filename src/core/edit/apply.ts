import { CliError } from '../errors.ts';
import { isObject, type JsonObject, setOwn } from '../json.ts';
import { didYouMean } from '../suggest.ts';
import { someOf } from '../text.ts';
import { clearableSettings } from '../workflows/settings.ts';
import type { WorkflowDocument, WorkflowNode } from '../workflows/types.ts';
import type { Operation } from './operations.ts';
import { readPath, removePath, writePath } from './paths.ts';
import { renameNode } from './rename.ts';
import { connect, detach, disconnect, refuseMisshapen } from './wires.ts';

export function nodeNamed({ nodes }: WorkflowDocument, name: string): WorkflowNode {
  // A space at the end of a name, or the form of an accent, cannot be seen.
  const onlyLookalike = () => {
    const alike = nodes.filter((node) => node.name.trim().normalize() === name.trim().normalize());
    return alike.length === 1 ? alike[0] : undefined;
  };
  const found =
    nodes.find((node) => node.name === name) ?? nodes.find((node) => node.id === name) ?? onlyLookalike();
  if (found) return found;
  const names = nodes.map((node) => node.name);
  const hint = `${didYouMean(name, names)}Its nodes are ${someOf(
    names.map((known) => `"${known}"`),
    30,
  )}.`;
  throw new CliError('not_found', `The workflow has no node "${name}".`, hint);
}

function checkNewName({ nodes }: WorkflowDocument, name: string): void {
  if (name.trim() === '') throw new CliError('usage', "A node's name cannot be blank.", 'Give it a name.');
  // n8n keeps nodes by name in plain objects, and a run silently ends before such a node.
  if (name in Object.prototype)
    throw new CliError('usage', `n8n cannot run a node named "${name}".`, 'Choose another name.');
  if (!nodes.some((node) => node.name === name)) return;
  throw new CliError('refused', `The workflow already has a node "${name}".`, 'Choose another name.', {
    code: 'conflict',
  });
}

function parametersOf(workflow: WorkflowDocument, name: string): JsonObject {
  const node = nodeNamed(workflow, name);
  node.parameters ??= {};
  return node.parameters;
}

/** People also write the path from the node down, as they see it in the JSON. */
export const parameterPath = (parameters: JsonObject, path: string): string =>
  'parameters' in parameters ? path : path.replace(/^parameters\./, '');

function replaceText(parameters: JsonObject, path: string, find: string, replacement: string): void {
  const text = readPath(parameters, path);
  const parts = typeof text === 'string' ? text.split(find) : [];
  if (parts.length !== 2) {
    const problem = parts.length === 0 ? 'holds no text' : `holds the text to find ${parts.length - 1} times`;
    throw new CliError('usage', `"${path}" ${problem}.`, 'Give a piece of text that it holds exactly once.');
  }
  writePath(parameters, path, parts.join(replacement));
}

function removeNode(workflow: WorkflowDocument, node: WorkflowNode): void {
  workflow.nodes = workflow.nodes.filter((other) => other !== node);
  detach(workflow.connections, node.name);
  if (isObject(workflow.pinData)) delete workflow.pinData[node.name];
  if (!Array.isArray(workflow.nodeGroups)) return;
  workflow.nodeGroups = (workflow.nodeGroups as { nodeIds: string[] }[])
    .map((group) => ({ ...group, nodeIds: group.nodeIds.filter((id) => id !== node.id) }))
    .filter(({ nodeIds }) => nodeIds.length > 0);
}

function addNode(workflow: WorkflowDocument, node: WorkflowNode): void {
  checkNewName(workflow, node.name);
  const [x = -220, y = 0] =
    workflow.nodes.map(({ position = [0, 0] }) => position).sort((a, b) => b[0] - a[0])[0] ?? [];
  workflow.nodes.push({ position: [x + 220, y], ...structuredClone(node) });
}

/** n8n merges settings, so only one whose default is known can be taken back. */
function checkClearable(key: string): void {
  if (clearableSettings.includes(key)) return;
  const hint = `${didYouMean(key, clearableSettings)}These can: ${someOf(clearableSettings, 20)}.`;
  throw new CliError('usage', `"${key}" is not a setting that can be returned to its default.`, hint);
}

function applyToNode(workflow: WorkflowDocument, operation: Extract<Operation, { node: string }>): void {
  const node = nodeNamed(workflow, operation.node);
  switch (operation.op) {
    case 'set':
    case 'unset':
    case 'replace': {
      const parameters = parametersOf(workflow, node.name);
      const path = parameterPath(parameters, operation.path);
      if (operation.op === 'set') writePath(parameters, path, operation.value);
      else if (operation.op === 'replace') replaceText(parameters, path, operation.find, operation.with);
      else removePath(parameters, path);
      return;
    }
    case 'setProperty':
    case 'unsetProperty':
      if (/^(name|id)$/.test(operation.path)) {
        throw new CliError(
          'usage',
          `A node's ${operation.path} cannot be set like this.`,
          'Rename a node with renameNode.',
        );
      }
      if (operation.op === 'setProperty') writePath(node, operation.path, operation.value);
      else removePath(node, operation.path);
      return;
    case 'renameNode':
      if (operation.to !== node.name) checkNewName(workflow, operation.to);
      renameNode(workflow, node, operation.to);
      return;
    case 'removeNode':
      removeNode(workflow, node);
      return;
    case 'disableNode':
      node.disabled = true;
      return;
    case 'enableNode':
      if (node.disabled) delete node.disabled;
  }
}

const rewires: readonly Operation['op'][] = ['connect', 'disconnect', 'removeNode', 'renameNode'];

function apply(workflow: WorkflowDocument, operation: Operation): void {
  switch (operation.op) {
    case 'setSetting':
    case 'unsetSetting':
      if (operation.op === 'unsetSetting') checkClearable(operation.key);
      workflow.settings ??= {};
      setOwn(workflow.settings, operation.key, operation.op === 'setSetting' ? operation.value : null);
      return;
    case 'addNode':
      addNode(workflow, operation.node);
      return;
    case 'connect':
    case 'disconnect': {
      const ends = {
        from: nodeNamed(workflow, operation.from).name,
        to: nodeNamed(workflow, operation.to).name,
      };
      (operation.op === 'connect' ? connect : disconnect)(workflow.connections, { ...operation, ...ends });
      return;
    }
    default:
      applyToNode(workflow, operation);
  }
}

/** A copy of the workflow with the operations applied in order. All that they do not name stays as it is. */
export function applyOperations<T extends WorkflowDocument>(
  workflow: T,
  operations: readonly Operation[],
): T {
  if (operations.some(({ op }) => rewires.includes(op))) refuseMisshapen(workflow.connections);
  const edited = structuredClone(workflow);
  for (const [index, operation] of operations.entries()) {
    try {
      apply(edited, operation);
    } catch (error) {
      if (!(error instanceof CliError) || operations.length === 1) throw error;
      throw error.retold(
        `Operation ${index + 1} (${operation.op}) failed, so none was saved. ${error.message}`,
      );
    }
  }
  return edited;
}
