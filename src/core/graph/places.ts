// The places that the editor gives, made to fit cards.
import { groupBy } from '../groups.ts';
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
  const lines = groupBy(spots, ({ stored }) => stored[axis]);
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
