import { CliError } from '../errors.ts';
import { isObject, type JsonObject } from '../json.ts';
import { shortenedMarker } from '../secrets.ts';
import type { WorkflowDocument } from './types.ts';

/** The template gallery wraps a workflow once or twice, and the editor's own API puts it under `data`. */
export function unwrapWorkflow(value: unknown): unknown {
  if (Array.isArray(value)) return value.length === 1 ? unwrapWorkflow(value[0]) : value;
  if (!isObject(value)) return value;
  const key = isObject(value.workflow) ? 'workflow' : isObject(value.data) ? 'data' : undefined;
  // A gallery entry has `nodes` of its own, which only list the node types that it uses.
  if (key === undefined || isObject(value.connections)) return value;
  const inner = unwrapWorkflow(value[key]);
  if (!isObject(inner)) return inner;
  return inner.name || typeof value.name !== 'string' ? inner : { ...inner, name: value.name };
}

function shapeProblem({ nodes, connections, settings, name }: JsonObject): string | undefined {
  if (!Array.isArray(nodes)) return 'it has no "nodes" list';
  const broken = nodes.findIndex(
    (node) => !isObject(node) || typeof node.name !== 'string' || typeof node.type !== 'string',
  );
  if (broken >= 0) return `node ${broken + 1} lacks a "name" or a "type"`;
  if (!isObject(connections ?? {})) return '"connections" is not an object';
  if (!isObject(settings ?? {})) return '"settings" is not an object';
  if (typeof (name ?? '') !== 'string') return '"name" is not text';
  return undefined;
}

/**
 * Takes a workflow as people have it: `get` output, an export, copied nodes, or a gallery download.
 * `text` is what the value was parsed from, where the caller has it.
 */
export function toWorkflowDocument(
  value: unknown,
  source: string,
  text = JSON.stringify(value),
): WorkflowDocument {
  const unusable = (message: string, hint: string) =>
    new CliError('usage', message, hint, { code: 'unreadable' });
  const inner = unwrapWorkflow(value);
  if (Array.isArray(inner)) {
    throw unusable(
      `${source} holds a list of ${inner.length} items, not one workflow.`,
      'Give one workflow at a time.',
    );
  }
  if (text?.includes(shortenedMarker)) {
    throw unusable(
      `${source} is a shortened view of a workflow, and saving it would lose the parts left out.`,
      'Change the workflow with `workflows edit`, or start from the whole of it.',
    );
  }
  const problem = isObject(inner) ? shapeProblem(inner) : 'it is not an object';
  if (problem) {
    throw unusable(
      `${source} is not a workflow: ${problem}.`,
      'Export one from the editor, or see `n8nctl templates list`.',
    );
  }
  const document = inner as WorkflowDocument;
  return { ...document, connections: document.connections ?? {} };
}
