import { groupBy } from '../groups.ts';
import { oneLine } from '../text.ts';
import type { Screen } from '../view.ts';
import type { Picture, PictureEdge, PictureNode } from './picture.ts';
import { causeAt, isSubNodeEdge, outcomeOf, titleOf } from './words.ts';

const marks = {
  plain: ['●', 'cyan'],
  success: ['✓', 'green'],
  error: ['✗', 'red'],
  missing: ['?', 'red'],
  unfinished: ['…', 'yellow'],
  skipped: ['○', 'dim'],
  disabled: ['○', 'dim'],
} as const;

/** Steps that follow each other stand in one column; only a branch is indented. */
export function toOutline(picture: Picture, { color }: Screen): string {
  const byName = new Map(picture.nodes.map((node) => [node.name, node]));
  const flow = picture.edges.filter((edge) => !isSubNodeEdge(edge));
  const attachments = picture.edges.filter(isSubNodeEdge);
  const leaving = groupBy(flow, ({ from }) => from);
  const attachedTo = groupBy(attachments, ({ to }) => to);
  const shown = new Set<string>();
  const lines = [color.bold(oneLine(titleOf(picture)))];

  function describe(node: PictureNode): string {
    const [mark, paint] = marks[node.state];
    const outcome = outcomeOf(node);
    const parts = [node.type && color.dim(oneLine(node.type)), outcome && color[paint](outcome)];
    return [`${color[paint](mark)} ${oneLine(node.name)}`, ...parts.filter(Boolean)].join('  ');
  }

  const labelOf = ({ label }: PictureEdge) => label && `${oneLine(label)}: `;

  /** `lead` starts the node's own line, and `indent` each line under it. */
  function walk(name: string, lead: string, indent: string): void {
    if (shown.has(name)) {
      lines.push(`${color.dim(lead)}↪ ${oneLine(name)}  ${color.dim('(above)')}`);
      return;
    }
    shown.add(name);
    const node = byName.get(name) as PictureNode;
    lines.push(color.dim(lead) + describe(node));
    const cause = causeAt(picture, node);
    if (cause) lines.push(`${color.dim(indent)}  ${color.red(oneLine(cause))}`);
    for (const edge of attachedTo.get(name) ?? [])
      walk(edge.from, `${indent}  ┆ ${labelOf(edge)}`, `${indent}  ┆ `);

    const edges = leaving.get(name) ?? [];
    for (const [index, edge] of edges.entries()) {
      if (edges.length === 1 && !edge.label) walk(edge.to, indent, indent);
      else if (index < edges.length - 1) walk(edge.to, `${indent}├─ ${labelOf(edge)}`, `${indent}│  `);
      else walk(edge.to, `${indent}└─ ${labelOf(edge)}`, `${indent}   `);
    }
  }

  const reached = new Set([...flow.map(({ to }) => to), ...attachments.map(({ from }) => from)]);
  const names = [...byName.keys()];
  // The second pass finds loops that nothing leads into.
  for (const name of [...names.filter((name) => !reached.has(name)), ...names]) {
    if (shown.has(name)) continue;
    lines.push('');
    walk(name, '', '');
  }
  if (names.length === 0) lines.push(color.dim('It has no nodes.'));
  const failure = picture.execution?.error;
  if (failure && !byName.has(failure.node ?? '')) lines.push('', color.red(oneLine(failure.message)));
  return lines.join('\n');
}
