import { isObject } from '../../core/json.ts';
import { gather, inBatches } from '../../core/streams.ts';
import type { Column } from '../../core/view.ts';
import { chooseColumns, project } from '../kit/render/columns.ts';

/** Whole rows are held only this many at a time. */
const batchSize = 250;

/** n8n's own names for what a table words otherwise, and a further call needs. */
const alwaysKept = ['active', 'workflowId'];

const keptColumns = (row: unknown) =>
  alwaysKept.flatMap((key) => (isObject(row) && key in row ? { key } : []));

/** A list as its table shows it: n8n lists whole workflows, of which a reply could hold only a few. */
export async function compactRows(
  rows: AsyncIterable<unknown> | unknown[],
  declared: readonly Column[] | undefined,
  asked: readonly string[] | undefined,
): Promise<unknown[]> {
  if (asked?.includes('*') || !(asked?.length || declared)) return gather(rows);
  const compact: unknown[] = [];
  let columns: readonly Column[] | undefined;
  for await (const batch of inBatches(rows, batchSize)) {
    columns ??= [...chooseColumns(batch, declared, asked), ...(asked?.length ? [] : keptColumns(batch[0]))];
    for (const row of batch) compact.push(isObject(row) ? project(row, columns) : row);
  }
  return compact;
}

/**
 * Workflows without what would only fill an agent's context: the second copy of the graph, which `live`
 * gives on request, and after a write the graph itself. Without its nodes, no update takes one as input.
 */
export function withoutRepeats(result: unknown, isWrite: boolean): unknown {
  if (Array.isArray(result)) return result.map((item) => withoutRepeats(item, isWrite));
  if (!isObject(result) || !(result.id && Array.isArray(result.nodes) && isObject(result.connections))) {
    return result;
  }
  const { activeVersion, shared, ...workflow } = result;
  const { nodes, connections, pinData, staticData, ...summary } = workflow;
  return isWrite ? summary : workflow;
}
