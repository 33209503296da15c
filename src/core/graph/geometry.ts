import type { PictureEdge } from './picture.ts';

export interface Point {
  x: number;
  y: number;
}

export const card = { width: 168, height: 66 };
/** Between two connected cards: room for the name of an output. */
export const columnGap = 60;

/** The connections from one node to another, which are drawn as one line. */
export interface Link {
  from: string;
  to: string;
  edges: PictureEdge[];
  /** Whether it joins a sub-node, such as a model, to the node that uses it. */
  isAttachment: boolean;
}

export interface Course {
  /** The four points of a Bézier curve, or the corners of a line of level and upright parts. */
  shape: 'curve' | 'corners';
  points: Point[];
  label: Point;
}
