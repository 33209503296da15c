import { label } from '../../core/n8n/named.ts';
import { formatAge } from '../../core/time.ts';
import type { Column } from '../../core/view.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { liveGraph, stateOf } from '../../core/workflows/versions.ts';
import { paintStatus } from '../kit/render/status.ts';

export const workflowColumns: Column<Workflow>[] = [
  { key: 'id' },
  { key: 'name' },
  { key: 'state', value: stateOf, paint: paintStatus },
  { key: 'tags', value: ({ tags = [] }) => tags.map(({ name }) => name).join(', ') },
  { key: 'updatedAt', header: 'UPDATED', text: ({ updatedAt }) => formatAge(updatedAt) },
];

/** One line on where a workflow stands after a change. */
export function savedLine(verb: string, workflow: Workflow): string {
  const state =
    liveGraph(workflow) && stateOf(workflow) !== 'published'
      ? 'a draft; the old version is still live'
      : stateOf(workflow);
  return `${verb} ${label(workflow)}: ${state}.`;
}
