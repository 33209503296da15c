import { CliError } from '../errors.ts';
import { isObject, type JsonObject, valueAt } from '../json.ts';
import { didYouMean } from '../suggest.ts';
import { someOf } from '../text.ts';
import { headerMasker } from './masking.ts';
import type { Execution, Item, Task } from './types.ts';

export interface NodeRun {
  status: string;
  durationMs: number;
  /** The items of each output. */
  outputs: JsonObject[][];
  /** What it was given. Only for a run that failed. */
  input?: JsonObject[] | undefined;
  error?: JsonObject | undefined;
}

export interface NodeData {
  name: string;
  runs: NodeRun[];
}

/** One run of one node, placed in time. */
export interface Span {
  node: string;
  status: string;
  /** From the start of the first node. */
  offsetMs: number;
  durationMs: number;
}

type RunData = Record<string, Task[]>;

const runDataOf = (execution: Execution): RunData => execution.data?.resultData?.runData ?? {};
const statusOf = (task: Task) => (task.error ? 'error' : (task.executionStatus ?? 'success'));

/** A file is described, without its bytes. */
function shownItem(item: Item): JsonObject {
  const binary = valueAt(item, 'binary');
  if (!isObject(binary)) return { json: item.json };
  const files = Object.entries(binary).map(([key, file]) => [key, { ...(file as object), data: undefined }]);
  return { json: item.json, binary: Object.fromEntries(files) };
}

const outputsOf = (task: Task | undefined) =>
  Object.values(task?.data ?? {}).flatMap((outputs) => outputs.map((items) => (items ?? []).map(shownItem)));

function inputOf(task: Task, runData: RunData): JsonObject[] {
  return [valueAt(task, 'source')]
    .flat()
    .filter(isObject)
    .flatMap(({ previousNode, previousNodeRun = 0, previousNodeOutput = 0 }) => {
      const source = runData[String(previousNode)]?.[Number(previousNodeRun)];
      return outputsOf(source)[Number(previousNodeOutput)] ?? [];
    });
}

function runOf(task: Task, runData: RunData): NodeRun {
  const { error } = task;
  return {
    status: statusOf(task),
    durationMs: task.executionTime ?? 0,
    outputs: outputsOf(task),
    input: error && inputOf(task, runData),
    error: error && {
      message: error.message,
      description: error.description,
      httpCode: error.httpCode,
      itemIndex: valueAt(error, 'context.itemIndex'),
      request: valueAt(error, 'context.request'),
    },
  };
}

/** What one node put out in each of its runs, with secret headers masked. */
export function nodeData(execution: Execution, wanted: string): NodeData {
  const runData = runDataOf(execution);
  const ran = Object.keys(runData);
  const name = ran.find((one) => one.normalize() === wanted.normalize());
  if (name === undefined) {
    const hint =
      ran.length > 0
        ? `${didYouMean(wanted, ran)}These nodes ran: ${someOf(ran, 30)}.`
        : `n8n has stored no results for it (${execution.status}).`;
    throw new CliError('not_found', `No node "${wanted}" ran in execution ${execution.id}.`, hint);
  }
  const runs = (runData[name] ?? []).map((task) => runOf(task, runData));
  return { name, runs: headerMasker(execution)(runs) };
}

export function waterfallOf(execution: Execution): Span[] {
  const tasks = Object.entries(runDataOf(execution))
    .flatMap(([node, runs]) => (runs ?? []).map((task) => ({ node, task, start: task.startTime ?? 0 })))
    .sort((a, b) => a.start - b.start || (a.task.executionIndex ?? 0) - (b.task.executionIndex ?? 0));
  const first = tasks[0]?.start ?? 0;
  return tasks.map(({ node, task, start }) => ({
    node,
    status: statusOf(task),
    offsetMs: start - first,
    durationMs: task.executionTime ?? 0,
  }));
}
