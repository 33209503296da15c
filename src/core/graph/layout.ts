import { arrange } from './arrange.ts';
import { router } from './courses.ts';
import { type Course, card, type Link, type Point } from './geometry.ts';
import type { Picture, PictureEdge } from './picture.ts';
import { storedPlaces } from './places.ts';
import { isSubNodeEdge } from './words.ts';

const margin = 32;

export type Wire = Link & Course;

export interface Layout {
  width: number;
  height: number;
  /** The middle of each node, by name. */
  centres: Map<string, Point>;
  wires: Wire[];
}

function linksOf(edges: PictureEdge[]): Link[] {
  const links = new Map<string, Link>();
  for (const edge of edges) {
    const { from, to } = edge;
    const isAttachment = isSubNodeEdge(edge);
    const key = JSON.stringify([from, to, isAttachment]);
    links.get(key)?.edges.push(edge) ?? links.set(key, { from, to, isAttachment, edges: [edge] });
  }
  return [...links.values()];
}

export function layOut({ nodes, edges }: Picture): Layout {
  if (nodes.length === 0) return { width: 0, height: 0, centres: new Map(), wires: [] };
  const links = linksOf(edges);
  const centres =
    storedPlaces(nodes, links) ??
    arrange(
      nodes.map(({ name }) => name),
      links,
    );
  const courseOf = router(centres);
  const wires = links.map((link) => ({ ...link, ...courseOf(link) }));

  const extremes = [
    ...[...centres.values()].flatMap(({ x, y }) =>
      [-0.5, 0.5].map((side) => ({ x: x + side * card.width, y: y + side * card.height })),
    ),
    ...wires.flatMap(({ points }) => points),
  ];
  const [xs, ys] = [extremes.map(({ x }) => x), extremes.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs) - margin, Math.min(...ys) - margin];
  const moved = ({ x, y }: Point) => ({ x: x - left, y: y - top });
  return {
    width: Math.max(...xs) + margin - left,
    height: Math.max(...ys) + margin - top,
    centres: new Map([...centres].map(([name, centre]) => [name, moved(centre)])),
    wires: wires.map((wire) => ({ ...wire, points: wire.points.map(moved), label: moved(wire.label) })),
  };
}
