import { count } from '../text.ts';
import { formatDuration } from '../time.ts';
import type { Picture, PictureEdge, PictureNode } from './picture.ts';

/** What became of a node, in words, so that no drawing depends on colour alone. Empty for a plain node. */
export function outcomeOf({ state, result }: PictureNode): string {
  if (state === 'success' && result)
    return `${count(result.items, 'item')}, ${formatDuration(result.durationMs)}`;
  if (state === 'unfinished' && result) return result.status;
  if (state === 'error') return 'failed';
  if (state === 'skipped') return 'not run';
  return state === 'plain' ? '' : state;
}

/** The line under a node's name. */
export const captionOf = (node: PictureNode): string =>
  [node.type, outcomeOf(node)].filter(Boolean).join(' · ');

export const titleOf = ({ name, execution }: Picture): string =>
  execution ? `${name}, execution ${execution.id}: ${execution.status}` : name;

/** Why this node failed, if it did. */
export function causeAt({ execution }: Picture, { name, result }: PictureNode): string | undefined {
  const failure = execution?.error;
  if (failure?.node !== name) return result?.error;
  return failure.description ? `${failure.message} (${failure.description})` : failure.message;
}

export const isSubNodeEdge = ({ type }: PictureEdge): boolean => type !== 'main';

/** The fill and the outline of a node with a result, on a light page. */
export const stateColours = {
  success: ['#e9f7ee', '#1a7f43'],
  error: ['#fdecec', '#cf222e'],
  missing: ['#fdecec', '#cf222e'],
  unfinished: ['#fff6dd', '#9a6700'],
  skipped: ['#f6f7f9', '#c3c8d1'],
  disabled: ['#f6f7f9', '#c3c8d1'],
} as const;
