import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import type { Picture, PictureEdge } from './picture.ts';

export type { Point };

export const card = { width: 168, height: 66 };
const columnGap = 68;
const margin = 32;

/** dagre adds a node for each column that a line crosses, which is quadratic where many share a far end. */
const mostCrossedColumns = 600;
/** dagre's best choice of columns takes half a minute on the densest graph that is allowed. */
const mostEdgesRankedExactly = 250;

/** The connections from one node to another, which are drawn as one line. */
export interface Wire {
  from: string;
  to: string;
  edges: PictureEdge[];
  /** The points that the line passes between its two nodes. */
  via: Point[];
}

export interface Layout {
  width: number;
  height: number;
  /** The middle of each node, by name. */
  centres: Map<string, Point>;
  wires: Wire[];
}

function wiresOf(edges: PictureEdge[]): Wire[] {
  const wires = new Map<string, Wire>();
  for (const edge of edges) {
    const { from, to } = edge;
    const key = JSON.stringify([from, to]);
    wires.get(key)?.edges.push(edge) ?? wires.set(key, { from, to, edges: [edge], via: [] });
  }
  return [...wires.values()];
}

/** The shortest wires, as many as dagre can route quickly. For most workflows that is all of them. */
function routable(wires: Wire[]): Wire[] {
  const targets = new Map<string, string[]>();
  for (const { from, to } of wires) targets.get(from)?.push(to) ?? targets.set(from, [to]);
  const depths = new Map<string, number>();
  function stepsToEnd(name: string): number {
    if (!depths.has(name)) {
      // Set first, so that a loop ends here.
      depths.set(name, 0);
      depths.set(name, Math.max(-1, ...(targets.get(name) ?? []).map(stepsToEnd)) + 1);
    }
    return depths.get(name) as number;
  }
  const crossed = ({ from, to }: Wire) => Math.abs(stepsToEnd(from) - stepsToEnd(to)) - 1;

  const candidates = wires.filter(({ from, to }) => from !== to);
  const tooLong = new Set<Wire>();
  let total = 0;
  for (const wire of candidates.toSorted((a, b) => crossed(a) - crossed(b))) {
    total += crossed(wire);
    if (total > mostCrossedColumns) tooLong.add(wire);
  }
  return candidates.filter((wire) => !tooLong.has(wire));
}

/** A way along the lower margin, for a wire that was not routed. */
function detour(from: Point, to: Point, height: number): Point[] {
  const reach = Math.sign(to.x - from.x) * (card.width / 2 + columnGap);
  return [from.x + reach, to.x - reach].map((x) => ({ x, y: height - margin / 2 }));
}

export function layOut({ nodes, edges }: Picture): Layout {
  if (nodes.length === 0) return { width: 0, height: 0, centres: new Map(), wires: [] };
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({
    rankdir: 'LR',
    ranker: edges.length > mostEdgesRankedExactly ? 'tight-tree' : 'network-simplex',
    nodesep: 28,
    edgesep: 18,
    ranksep: columnGap,
    marginx: margin,
    marginy: margin,
  });
  const ids = new Map(nodes.map(({ name }, index) => [name, `n${index}`]));
  const id = (name: string) => ids.get(name) as string;
  const wires = wiresOf(edges);
  for (const { name } of nodes) graph.setNode(id(name), { ...card });
  for (const { from, to } of routable(wires)) graph.setEdge(id(from), id(to), {});
  layout(graph, { useDynamic: false });

  // dagre's own height leaves out lines that pass around the nodes, and it puts a first branch lowest.
  const bends = graph.edges().flatMap((edge) => graph.edge(edge).points ?? []);
  const levels = [margin, (graph.graph().height ?? 0) - margin, ...bends.map(({ y }) => y)];
  const bottom = Math.max(...levels) + margin;
  const height = bottom - Math.min(...levels) + margin;
  const mirrored = ({ x, y }: Point) => ({ x, y: bottom - y });

  const centreOf = (name: string) => mirrored(graph.node(id(name)) as Point);
  for (const wire of wires) {
    const routed = graph.edge(id(wire.from), id(wire.to))?.points?.slice(1, -1).map(mirrored);
    wire.via = routed ?? detour(centreOf(wire.from), centreOf(wire.to), height);
  }
  const centres = new Map(nodes.map(({ name }) => [name, centreOf(name)]));
  return { width: graph.graph().width ?? 0, height, centres, wires };
}
