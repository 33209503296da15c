// Where each node goes: where the editor has it, or else where dagre puts it.
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from '@dagrejs/dagre';
import { card, columnGap, type Link, type Point } from './geometry.ts';
import type { PictureNode } from './picture.ts';

/** The editor's nodes are squares of about 100 with the name below, so its rows shrink and its columns widen. */
const scale = { x: 1.1, y: 0.8 };
/** Nodes closer than this in the editor hide each other. */
const overlap = 50;
/** Wider stretches with no node, as where sticky notes were, are closed up. */
const widestStep = { x: 440, y: 300 };
const leastGap = 12;

interface Spot {
  name: string;
  stored: Point;
  centre: Point;
}

/** Goes along one axis, keeping the nodes' order and their alignment. `least` may push a node further on. */
function spread(spots: Spot[], axis: 'x' | 'y', least: (spot: Spot) => number): void {
  const lines = new Map<number, Spot[]>();
  for (const spot of spots) lines.get(spot.stored[axis])?.push(spot) ?? lines.set(spot.stored[axis], [spot]);
  let last: { stored: number; drawn: number } | undefined;
  for (const [stored, line] of [...lines].sort(([a], [b]) => a - b)) {
    const scaled = last ? last.drawn + Math.min(stored - last.stored, widestStep[axis]) * scale[axis] : 0;
    last = { stored, drawn: Math.max(scaled, ...line.map(least)) };
    for (const { centre } of line) centre[axis] = last.drawn;
  }
}

/** The editor's picture, widened where cards need room. Undefined where it lacks a node or hides one. */
export function storedPlaces(nodes: PictureNode[], links: Link[]): Map<string, Point> | undefined {
  const spots = nodes.flatMap(({ name, position }) =>
    position ? { name, stored: { x: position[0], y: position[1] }, centre: { x: 0, y: 0 } } : [],
  );
  if (spots.length < nodes.length) return undefined;
  spread(spots, 'y', () => 0);

  const sharesRow = (a: Spot, b: Spot) => Math.abs(a.centre.y - b.centre.y) < card.height + 2;
  const hides = (a: Spot, b: Spot) =>
    a !== b && Math.abs(a.stored.x - b.stored.x) < overlap && sharesRow(a, b);
  if (spots.some((a) => spots.some((b) => hides(a, b)))) return undefined;

  const sources = new Map(nodes.map(({ name }) => [name, new Set<string>()]));
  for (const { from, to, isAttachment } of links) if (!isAttachment) sources.get(to)?.add(from);
  spread(spots, 'x', (spot) => {
    const before = sources.get(spot.name) as Set<string>;
    let least = 0;
    for (const other of spots) {
      const distance = spot.stored.x - other.stored.x;
      if (distance < overlap) continue;
      const isInRow = sharesRow(spot, other);
      const leadsHere = before.has(other.name) && (isInRow || distance > 2 * overlap);
      if (leadsHere || isInRow)
        least = Math.max(least, other.centre.x + card.width + (leadsHere ? columnGap : leastGap));
    }
    return least;
  });
  return new Map(spots.map(({ name, centre }) => [name, centre]));
}

/** dagre adds a node for each column that a line crosses, which is quadratic where many share a far end. */
const mostCrossedColumns = 600;
/** dagre's best choice of columns takes half a minute on the densest graph that is allowed. */
const mostLinksRankedExactly = 250;

/** The shortest links, as many as dagre can take quickly. For most workflows that is all of them. */
function shortest(links: Link[]): Link[] {
  const targets = new Map<string, string[]>();
  for (const { from, to } of links) targets.get(from)?.push(to) ?? targets.set(from, [to]);
  const depths = new Map<string, number>();
  function stepsToEnd(name: string): number {
    if (!depths.has(name)) {
      // Set first, so that a loop ends here.
      depths.set(name, 0);
      depths.set(name, Math.max(-1, ...(targets.get(name) ?? []).map(stepsToEnd)) + 1);
    }
    return depths.get(name) as number;
  }
  const crossed = ({ from, to }: Link) => Math.abs(stepsToEnd(from) - stepsToEnd(to)) - 1;

  const candidates = links.filter(({ from, to }) => from !== to);
  const tooLong = new Set<Link>();
  let total = 0;
  for (const link of candidates.toSorted((a, b) => crossed(a) - crossed(b))) {
    total += crossed(link);
    if (total > mostCrossedColumns) tooLong.add(link);
  }
  return candidates.filter((link) => !tooLong.has(link));
}

export function computedPlaces(nodes: PictureNode[], links: Link[]): Map<string, Point> {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({
    rankdir: 'LR',
    ranker: links.length > mostLinksRankedExactly ? 'tight-tree' : 'network-simplex',
    nodesep: 28,
    edgesep: 18,
    ranksep: columnGap,
  });
  const ids = new Map(nodes.map(({ name }, index) => [name, `n${index}`]));
  const id = (name: string) => ids.get(name) as string;
  for (const { name } of nodes) graph.setNode(id(name), { ...card });
  for (const { from, to } of shortest(links)) graph.setEdge(id(from), id(to), {});
  layout(graph, { useDynamic: false });

  // dagre puts a first branch lowest.
  const mirrored = ({ x, y }: Point) => ({ x, y: -y });
  return new Map(nodes.map(({ name }) => [name, mirrored(graph.node(id(name)) as Point)]));
}
