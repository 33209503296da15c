import { parseDocument } from '../documents.ts';
import type { JsonObject } from '../json.ts';
import type { NamedDocument } from '../plan/types.ts';
import { extrasOf, tagNamesOf } from '../workflows/payload.ts';
import { givenSettings } from '../workflows/settings.ts';
import type { Workflow, WorkflowNode } from '../workflows/types.ts';

export interface Layout {
  format: 'json' | 'yaml';
  sideFiles: boolean;
}

export const formatOf = (path: string): Layout['format'] => (/\.ya?ml$/i.test(path) ? 'yaml' : 'json');

const sortedKeys = (value: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));

/** The editor and the API store a node's keys in different orders. That of its parameters can matter, and stays. */
function inFileOrder({ name, type, typeVersion, id, position, parameters, ...rest }: WorkflowNode) {
  return { name, type, typeVersion, id, position, ...sortedKeys(rest), parameters } as WorkflowNode;
}

/** A stored workflow as its file has it: what a person has made, and nothing that the server or a run adds. */
export function toFileDocument(workflow: Workflow): NamedDocument {
  const { description, pinData: _, ...extras } = extrasOf(workflow);
  return {
    name: workflow.name,
    ...(description !== undefined && { description: description as string }),
    tags: tagNamesOf(workflow).sort(),
    settings: sortedKeys(givenSettings(workflow.settings)),
    nodes: workflow.nodes.map(inFileOrder),
    connections: workflow.connections,
    ...sortedKeys(extras),
  };
}

export async function documentText(document: unknown, format: Layout['format']): Promise<string> {
  if (format === 'json') return `${JSON.stringify(document, null, 2)}\n`;
  const { stringify } = await import('yaml');
  // A YAML 1.1 reader must not take the text "no" or "12:30" for something else.
  const options = {
    lineWidth: 0,
    aliasDuplicateObjects: false,
    compat: 'yaml-1.1',
    blockQuote: 'literal',
  } as const;
  const text = stringify(document, options);
  const readBack = await parseDocument(text, '.yaml').catch(() => undefined);
  // Plain and block styles cannot hold every text, and git may rewrite a bare carriage return.
  return JSON.stringify(readBack) === JSON.stringify(document) && !text.includes('\r')
    ? text
    : stringify(document, { ...options, defaultStringType: 'QUOTE_DOUBLE', doubleQuotedAsJSON: true });
}

/** Comments are the one thing that a YAML file holds beyond its document. */
export async function hasComments(yamlText: string): Promise<boolean> {
  const { Lexer, CST } = await import('yaml');
  const tokens = [...new Lexer().lex(yamlText)];
  return tokens.some((token, index) => token.startsWith('#') && tokens[index - 1] !== CST.SCALAR);
}
