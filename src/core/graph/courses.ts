// The way of each line. One that ran behind a card would seem to join it, so it goes around.
import { type Course, card, type Link, type Point } from './geometry.ts';

const half = { x: card.width / 2, y: card.height / 2 };
/** How far a line runs straight out of a card, and how far it keeps from one. */
const clearance = 14;
const laneGap = 9;
/** Beyond these, lines share lanes, or a dense graph would be mostly lanes. */
const mostLanes = 100;

/** The space that a card or the level part of a line takes. */
interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

const boxOf = ({ x, y }: Point): Box => ({
  left: x - half.x,
  right: x + half.x,
  top: y - half.y - clearance,
  bottom: y + half.y + clearance,
});

const between = <Item extends Box>(boxes: Item[], a: number, b: number) =>
  boxes.filter(({ left, right }) => right > Math.min(a, b) && left < Math.max(a, b));

function curve(start: Point, end: Point, axis: 'x' | 'y'): Course {
  const middle = { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 };
  const handles = [start, end].map((point) => ({ ...point, [axis]: middle[axis] }));
  const label = { x: middle.x, y: middle.y + (start.y === end.y ? -5 : 3) };
  return { shape: 'curve', points: [start, ...handles, end], label };
}

const samples = Array.from({ length: 31 }, (_, index) => {
  const t = (index + 1) / 32;
  return [(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t ** 2, t ** 3];
});

function isClear({ points }: Course, cards: Box[]): boolean {
  const near = between(cards, (points[0] as Point).x, (points[3] as Point).x);
  if (near.length === 0) return true;
  return samples.every((weights) => {
    const at = (axis: 'x' | 'y') =>
      points.reduce((sum, point, index) => sum + point[axis] * (weights[index] as number), 0);
    const [x, y] = [at('x'), at('y')];
    return !near.some(
      ({ left, right, top, bottom }) =>
        x > left && x < right && y > top + clearance / 2 && y < bottom - clearance / 2,
    );
  });
}

/** The level nearest to `y` that none of the boxes takes; below it, where that is as near. */
function freeLevel(y: number, boxes: Box[]): number {
  let [above, below] = [y, y];
  for (const { top, bottom } of boxes.sort((a, b) => a.top - b.top))
    if (below > top && below < bottom) below = bottom;
  for (const { top, bottom } of boxes.sort((a, b) => b.bottom - a.bottom))
    if (above > top && above < bottom) above = top;
  return y - above < below - y ? above : below;
}

/** Gives the function that finds each link's course among these cards. */
export function router(centres: Map<string, Point>): (link: Link) => Course {
  const cards = [...centres.values()].map(boxOf);
  const lanes: (Box & { to: string })[] = [];

  function around(start: Point, end: Point, to: string): Course {
    const [out, back] = [start.x + clearance, end.x - clearance];
    // Lines to the same node may join.
    const taken = between([...cards, ...lanes.filter((lane) => lane.to !== to)], out, back);
    const isForward = back > out;
    const y = isForward && freeLevel(end.y, taken) === end.y ? end.y : freeLevel(start.y, taken);
    const [left, right] = [Math.min(out, back), Math.max(out, back)];
    if (lanes.length < mostLanes) lanes.push({ left, right, top: y - laneGap, bottom: y + laneGap, to });

    const leaving = y === start.y ? [] : [start.y, y].map((level) => ({ x: out, y: level }));
    const arriving = y === end.y ? [] : [y, end.y].map((level) => ({ x: back, y: level }));
    const label = { x: out + (isForward ? 24 : -36), y: y + 3 };
    return { shape: 'corners', points: [start, ...leaving, ...arriving, end], label };
  }

  return (link) => {
    const [from, to] = [link.from, link.to].map((name) => centres.get(name)) as [Point, Point];
    const [start, end] = [
      { x: from.x + half.x, y: from.y },
      { x: to.x - half.x, y: to.y },
    ];
    const isForward = end.x - start.x >= 2 * clearance;
    if (link.isAttachment && from.y - to.y > card.height + 2 * clearance) {
      // As in the editor, a sub-node hangs from the lower edge of its node.
      const port = to.x + (half.x - clearance) * Math.tanh((from.x - to.x) / (2 * card.width));
      const rising = curve({ x: from.x, y: from.y - half.y }, { x: port, y: to.y + half.y }, 'y');
      if (!isForward || isClear(rising, cards))
        return { ...rising, label: { x: from.x, y: from.y - half.y - 7 } };
    }
    const direct = curve(start, end, 'x');
    return isForward && isClear(direct, cards) ? direct : around(start, end, link.to);
  };
}
