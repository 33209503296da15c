import { CliError } from '../errors.ts';
import { type Failure, type NodeResult, reportOf } from '../executions/report.ts';
import type { Execution, ExecutionStatus, Task } from '../executions/types.ts';
import { isObject } from '../json.ts';
import type { Graph, WorkflowNode } from '../workflows/types.ts';
import { outputLabel } from './outputs.ts';

const mostNodes = 1000;
const mostEdges = 3000;

export interface PictureNode {
  name: string;
  /** Without its package: `httpRequest`. */
  type: string;
  /** `missing` stands for a node that only a connection names; `skipped` for one that did not run. */
  state: 'plain' | 'disabled' | 'missing' | 'skipped' | 'success' | 'error' | 'unfinished';
  /** Where the editor shows it. */
  position?: [number, number] | undefined;
  result?: NodeResult | undefined;
}

export interface PictureEdge {
  from: string;
  to: string;
  /** `main`, or the kind of sub-node, such as `ai_tool`. */
  type: string;
  /** Empty where the node has one output. */
  label: string;
  /** How many items left by this output. Only in the picture of an execution. */
  items?: number | undefined;
}

/** What every drawing of a workflow is made from. Node names are unique, and every edge joins two of them. */
export interface Picture {
  name: string;
  execution?: { id: string; status: ExecutionStatus; error?: Failure | undefined };
  nodes: PictureNode[];
  edges: PictureEdge[];
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const entriesOf = (value: unknown) => (isObject(value) ? Object.entries(value) : []);

/** Files are drawn before they are validated, so anything that is not a connection is passed over. */
function* edgesOf(graph: Graph, byName: Map<string, WorkflowNode>, runs: Map<string, Task[]> | undefined) {
  for (const [from, byType] of entriesOf(graph.connections)) {
    for (const [type, value] of entriesOf(byType)) {
      const outputs = listOf(value);
      for (const [index, links] of outputs.entries()) {
        const label = outputLabel(byName.get(from), type, index, outputs.length);
        const sent = (runs?.get(from) ?? []).map((task) => task.data?.[type]?.[index]?.length ?? 0);
        const items = runs && sent.reduce((total, count) => total + count, 0);
        for (const link of listOf(links)) {
          if (isObject(link) && typeof link.node === 'string')
            yield { from, to: link.node, type, label, items };
        }
      }
    }
  }
}

function positionOf({ position }: WorkflowNode): PictureNode['position'] {
  const [x, y] = listOf(position);
  return Number.isFinite(x) && Number.isFinite(y) ? [x as number, y as number] : undefined;
}

function refuseHuge(amount: number, limit: number, things: string): void {
  if (amount <= limit) return;
  throw new CliError(
    'usage',
    `The workflow has ${amount} ${things}, and at most ${limit} can be drawn.`,
    'Split it into sub-workflows, or list its nodes with `n8nctl workflows get`.',
    { code: 'too_large' },
  );
}

export function pictureOf(name: string, graph: Graph, runs?: Map<string, Task[]>): Picture {
  const drawn = graph.nodes.filter(({ type }) => type !== 'n8n-nodes-base.stickyNote');
  const byName = new Map(drawn.map((node) => [node.name, node]));
  const edges = [...edgesOf(graph, byName, runs)];
  const names = new Set([...byName.keys(), ...edges.flatMap(({ from, to }) => [from, to])]);
  refuseHuge(names.size, mostNodes, 'nodes');
  refuseHuge(edges.length, mostEdges, 'connections');

  const nodes = [...names].map((name): PictureNode => {
    const node = byName.get(name);
    if (!node) return { name, type: '', state: 'missing' };
    const type = node.type.slice(node.type.lastIndexOf('.') + 1);
    return { name, type, state: node.disabled ? 'disabled' : 'plain', position: positionOf(node) };
  });
  return { name, nodes, edges };
}

function stateAfter(result: NodeResult | undefined): PictureNode['state'] {
  if (!result) return 'skipped';
  return result.status === 'success' || result.status === 'error' ? result.status : 'unfinished';
}

/** The workflow as it was when it ran, with each node's result. */
export function pictureOfExecution(execution: Execution): Picture {
  const { workflowData, id, status } = execution;
  if (!workflowData) {
    const hint = `Draw the workflow as it is now with \`n8nctl workflows graph ${execution.workflowId}\`.`;
    throw new CliError('not_found', `n8n gave no workflow with execution ${id}.`, hint);
  }
  const report = reportOf(execution, undefined);
  const results = new Map(report.nodes.map((result) => [result.name, result]));
  const runs = new Map(Object.entries(execution.data?.resultData?.runData ?? {}));
  const picture = pictureOf(report.workflowName ?? report.workflowId, workflowData, runs);

  const nodes = picture.nodes.map((node): PictureNode => {
    if (node.state !== 'plain') return node;
    const result = results.get(node.name);
    // A crash leaves no result on the node that it hit.
    const hasFailed = node.name === report.error?.node && status !== 'canceled';
    return { ...node, result, state: hasFailed ? 'error' : stateAfter(result) };
  });
  return { ...picture, nodes, execution: { id: String(id), status, error: report.error } };
}
