import { isObject } from '../json.ts';
import type { Catalog } from '../nodes/catalog.ts';
import { isExpression } from '../nodes/scope.ts';
import type { WorkflowDocument } from '../workflows/types.ts';
import { checkTexts } from './expressions.ts';
import { checkLoops, checkReach, isTrigger } from './flow.ts';
import { connect, is, toVertex, type Vertex } from './graph.ts';
import { checkScope } from './parameters.ts';
import { checkResponders } from './responders.ts';
import { type Finding, info, pathText, type Report, softened, warning } from './rules.ts';
import { findSecrets } from './secrets.ts';
import { NodeNames } from './slips.ts';
import { checkShape, checkUniqueness } from './structure.ts';
import { checkSubNodes, checkWires } from './wires.ts';

function checkSecrets({ node, report }: Vertex): void {
  for (const { path, kind } of findSecrets(node.parameters)) {
    const message = `${pathText(path)} seems to hold ${kind}, which every export and copy will carry.`;
    report(['parameters', ...path], warning('secret-in-parameter', message, 'Move it into a credential.'));
  }
}

/** Only a note: shared workflows leave credentials out on purpose, and n8n 1 publishes without them. */
function checkCredentials({ node, variant, scope, report }: Vertex): void {
  if (!variant?.credentials.length) return;
  if (isObject(node.credentials) && Object.keys(node.credentials).length > 0) return;
  const needed = variant.credentials.find((use) => use.required && scope?.displays(use));
  if (!needed) return;
  const message = `The node names no ${needed.name} credential, without which n8n 2 does not publish.`;
  const suggestion = `Add "credentials": {"${needed.name}": {"id": "…", "name": "…"}}.`;
  report([], info('missing-credential', message, suggestion));
}

function checkNode(vertex: Vertex, names: NodeNames, isReached: boolean): void {
  const { node, scope, incoming, outgoing, isGuessed } = vertex;
  const inParameters: Report = (path, problem) => vertex.report(['parameters', ...path], problem);
  // Before it publishes, n8n looks at every connected node, even one that no run gets to.
  const isInspected = incoming.length > 0 || outgoing.length > 0 || isTrigger(vertex);
  const isCertain = scope !== undefined && !isGuessed;
  const publishing = isInspected && isCertain ? inParameters : softened(inParameters);
  const running = isReached && isCertain ? inParameters : softened(inParameters);
  const check = { names, type: node.type, publishing, running };

  if (scope) checkScope(scope, [], check);
  else {
    // Without a description, text that is not an expression could be anything, such as code.
    for (const [name, value] of Object.entries(node.parameters ?? {})) {
      if (typeof value !== 'string' || isExpression(value)) checkTexts(value, [name], check);
    }
  }
  checkSubNodes(vertex, isReached && isCertain ? vertex.report : softened(vertex.report));
  if (isInspected) checkCredentials(vertex);
}

/** Checks any JSON value as a workflow, without the network and without running any of it. */
export function validateWorkflow(value: unknown, catalog: Catalog): Finding[] {
  const misshapen = checkShape(value);
  if (misshapen.length > 0) return misshapen;
  const { nodes, connections } = value as WorkflowDocument;

  const findings = checkUniqueness(nodes);
  const names = new NodeNames(nodes.map(({ name }) => name));
  const vertices = nodes.map((node, index) => toVertex(node, index, catalog, findings));
  connect(vertices, connections ?? {}, names, findings);
  const reached = checkReach(vertices, findings);
  checkLoops(vertices);
  checkResponders(vertices);
  for (const vertex of vertices) {
    checkSecrets(vertex);
    if (vertex.node.disabled || is(vertex, 'stickyNote')) continue;
    checkWires(vertex, reached, findings);
    checkNode(vertex, names, reached.has(vertex));
  }
  return findings;
}
