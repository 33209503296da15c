import type { Catalog } from '../nodes/catalog.ts';
import { portsOf } from '../nodes/ports.ts';
import { Scope } from '../nodes/scope.ts';
import { basePackage, type NodeType, type Port, type Variant } from '../nodes/types.ts';
import type { Connections, WorkflowNode } from '../workflows/types.ts';
import { checkType, checkVersion } from './node-types.ts';
import { error, type Finding, type Path, type Report, softened, toFinding } from './rules.ts';
import type { NodeNames } from './slips.ts';

/** A node with what the catalog knows about it, and its connections. */
export interface Vertex {
  node: WorkflowNode;
  /** The type without its package, if that is n8n-nodes-base. */
  baseName: string | undefined;
  known: NodeType | undefined;
  /** These four are missing where the type or the version is unknown. */
  variant?: Variant;
  scope?: Scope;
  inputs?: Port[];
  outputs?: Port[];
  /** The variant is that of an earlier version. */
  isGuessed?: boolean;
  incoming: Wire[];
  outgoing: Wire[];
  /** The other ends of the main connections. */
  successors: Vertex[];
  predecessors: Vertex[];
  /** Reports at a path below the node. */
  report: Report;
}

export interface Wire {
  from: Vertex;
  to: Vertex;
  type: string;
  output: number;
  input: number;
  /** The type as the target's entry repeats it. */
  inputType: string;
  /** Its place among the targets of the output. */
  position: number;
}

const basePrefix = `${basePackage}.`;

export const is = ({ baseName }: Vertex, name: string): boolean => baseName === name;

export const pathOfWire = ({ from, type, output, position }: Wire): Path => [
  'connections',
  from.node.name,
  type,
  output,
  position,
];

/** Files order and omit a node's keys in many ways. One shape makes reading them several times faster. */
const uniform = (node: WorkflowNode): WorkflowNode => ({
  name: node.name,
  type: node.type,
  typeVersion: node.typeVersion,
  disabled: node.disabled,
  parameters: node.parameters,
  credentials: node.credentials,
  onError: node.onError,
});

export function toVertex(
  written: WorkflowNode,
  index: number,
  catalog: Catalog,
  findings: Finding[],
): Vertex {
  const node = uniform(written);
  const report: Report = (path, problem) =>
    findings.push(toFinding(problem, node.name, ['nodes', index, ...path]));
  const reportType = node.disabled ? softened(report) : report;
  const known = checkType(node, catalog, reportType);
  const variant = known && checkVersion(node, known, catalog, reportType);
  const scope = variant && Scope.of(variant.parameters, node.parameters ?? {}, node);
  const outputs = variant && scope && portsOf('outputs', node, variant, scope);
  const hasErrorOutput = outputs && node.onError === 'continueErrorOutput';
  return {
    node,
    baseName: node.type.startsWith(basePrefix) ? node.type.slice(basePrefix.length) : undefined,
    known,
    variant,
    scope,
    inputs: variant && scope && portsOf('inputs', node, variant, scope),
    outputs: hasErrorOutput ? [...outputs, { type: 'main', label: 'Error' }] : outputs,
    isGuessed: variant && !variant.versions.includes(node.typeVersion as number),
    incoming: [],
    outgoing: [],
    successors: [],
    predecessors: [],
    report,
  };
}

/** Fills in `incoming` and `outgoing`, and reports the connections that lack an end. */
export function connect(
  vertices: Vertex[],
  connections: Connections,
  names: NodeNames,
  findings: Finding[],
): void {
  const byName = new Map<string, Vertex>();
  for (const vertex of vertices) byName.set(vertex.node.name, vertex);
  function dangling(message: string, missing: string, node: string, path: Path, isValue: boolean): void {
    const { hint, certain } = names.guess(missing);
    const suggestion = `${hint}Connections go by node name. Correct the name, or remove the connection.`;
    const problem = error('dangling-connection', message, suggestion, isValue ? certain : undefined);
    findings.push(toFinding(problem, node, path));
  }

  for (const source in connections) {
    const byType = connections[source];
    const from = byName.get(source);
    if (!from) {
      dangling(
        `Connections start at "${source}", which is not a node.`,
        source,
        source,
        ['connections', source],
        false,
      );
    }
    for (const type in byType) {
      byType[type]?.forEach((targets, output) => {
        targets?.forEach((target, position) => {
          const to = byName.get(target.node);
          if (!to) {
            const path = ['connections', source, type, output, position, 'node'];
            dangling(
              `A connection leads to "${target.node}", which is not a node.`,
              target.node,
              source,
              path,
              true,
            );
          } else if (from) {
            const wire = {
              from,
              to,
              type,
              output,
              input: target.index ?? 0,
              inputType: target.type,
              position,
            };
            from.outgoing.push(wire);
            to.incoming.push(wire);
            if (type !== 'main') return;
            from.successors.push(to);
            to.predecessors.push(from);
          }
        });
      });
    }
  }
}

export const successors = (vertex: Vertex): readonly Vertex[] => vertex.successors;
export const predecessors = (vertex: Vertex): readonly Vertex[] => vertex.predecessors;

/** The starts, and all that `next` leads to from them. Nodes in `found` are not gone through again. */
export function reach(
  starts: Iterable<Vertex>,
  next: (vertex: Vertex) => readonly Vertex[],
  found = new Set<Vertex>(),
) {
  const pending = [...starts];
  for (let vertex = pending.pop(); vertex; vertex = pending.pop()) {
    if (found.has(vertex)) continue;
    found.add(vertex);
    for (const following of next(vertex)) pending.push(following);
  }
  return found;
}

/** Maps each node to a stand-in that it shares with exactly the nodes on a cycle with it (Kosaraju). */
export function cycles(vertices: Vertex[]): Map<Vertex, Vertex> {
  const finished: Vertex[] = [];
  const seen = new Set<Vertex>();
  const stack = vertices.map((vertex) => ({ vertex, isDone: false }));
  for (let step = stack.pop(); step; step = stack.pop()) {
    if (step.isDone) finished.push(step.vertex);
    if (seen.has(step.vertex)) continue;
    seen.add(step.vertex);
    stack.push({ vertex: step.vertex, isDone: true });
    for (const vertex of successors(step.vertex)) stack.push({ vertex, isDone: false });
  }

  const standIns = new Map<Vertex, Vertex>();
  const assigned = new Set<Vertex>();
  for (const root of finished.reverse()) {
    const claim = (vertex: Vertex) => {
      standIns.set(vertex, root);
      return predecessors(vertex);
    };
    reach([root], claim, assigned);
  }
  return standIns;
}
