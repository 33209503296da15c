// What the server and the browser app say to each other.
import type { Point } from '../../core/graph/layout.ts';
import type { Picture } from '../../core/graph/picture.ts';
import type { Probe } from '../../core/instances/probe.ts';
import type { InstanceSummary } from '../../core/instances/summary.ts';

/** The result of each command at `POST /api/<noun>/<verb>`. */
export interface Results {
  'instances list': InstanceSummary[];
  'instances add': InstanceSummary;
  'instances update': InstanceSummary;
  'instances remove': InstanceSummary;
  'instances use': InstanceSummary;
  'instances test': Probe;
  'workflows graph': Picture;
}

export type Command = keyof Results;

export interface Answer<Result> {
  result: Result;
  exitCode: number;
  warnings: string[];
}

/** `GET /drawing` */
export interface Drawing {
  picture: Picture;
  svg: string;
  /** The middle of the node that failed, or that the request named. */
  focus: Point | undefined;
}
