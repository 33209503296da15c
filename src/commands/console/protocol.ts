// What the server and the browser app say to each other.
import type { Point } from '../../core/graph/geometry.ts';
import type { Picture } from '../../core/graph/picture.ts';
import type { Finding } from '../../core/health/finding.ts';
import type { Probe } from '../../core/instances/probe.ts';
import type { InstanceSummary } from '../../core/instances/summary.ts';
import type { RunDetail, RunRow } from '../../core/triggers/reports.ts';
import type { HubStatus } from '../trigger/inspect.ts';

/** The result of each command at `POST /api/<noun>/<verb>`. */
export interface Results {
  'instances list': InstanceSummary[];
  'instances add': InstanceSummary;
  'instances update': InstanceSummary;
  'instances remove': InstanceSummary;
  'instances use': InstanceSummary;
  'instances test': Probe;
  'workflows graph': Picture;
  health: Finding[];
  'trigger status': HubStatus;
  'trigger history': RunRow[];
  'trigger show': RunDetail;
  'trigger run': RunRow;
  'trigger retry': RunRow;
  'trigger pause': unknown;
  'trigger resume': unknown;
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

/** `GET /health`. Where there is no trigger file, `file` is null and there are no sources. */
export type Hub = Pick<HubStatus, 'ok' | 'paused' | 'daemons' | 'sources'> & {
  file: string | null;
  warnings: string[];
};

/** `GET /state` */
export type State = Hub & { runs: RunRow[] };

/** The answer to `?detach` where the run has not ended yet. */
export type Accepted = { status: 'accepted' };
