import { splitPair, typedValue } from '../../core/body.ts';
import { parseJson } from '../../core/documents.ts';
import { nodeNamed, parameterPath } from '../../core/edit/apply.ts';
import { type Operation, readOperations, type Wire } from '../../core/edit/operations.ts';
import { readPath } from '../../core/edit/paths.ts';
import { holdsText } from '../../core/edit/text-parameters.ts';
import { CliError } from '../../core/errors.ts';
import type { Catalog } from '../../core/nodes/catalog.ts';
import type { WorkflowDocument } from '../../core/workflows/types.ts';

type ListFlag =
  | 'set'
  | 'unset'
  | 'property'
  | 'setting'
  | 'unsetSetting'
  | 'addNode'
  | 'removeNode'
  | 'renameNode'
  | 'disable'
  | 'enable'
  | 'connect'
  | 'disconnect';

export type EditFlags = Record<ListFlag, string[] | undefined> & { node: string | undefined };

/** Settings that hold text even where it looks like a number. */
const textSettings = ['errorWorkflow', 'callerIds'];

/** `FROM[:OUTPUT]->TO[:INPUT]`, with `@TYPE` after it for a connection that is not `main`. */
function readWire(text: string, names: readonly string[]): Wire {
  const [, ends = '', type] = /^(.*?)(?:@(ai_\w+|main))?$/s.exec(text) ?? [];
  const [from, to, ...extra] = ends.split('->').map((end) => end.trim());
  if (!from || !to || extra.length > 0) {
    throw new CliError('usage', `"${text}" is not a connection.`, `Write it in quotes, like 'If:1->Notify'.`);
  }
  const split = (end: string): [string, number | undefined] => {
    const [, name, index] = (!names.includes(end) && /^(.+):(\d{1,3})$/.exec(end)) || [];
    return name === undefined ? [end, undefined] : [name, Number(index)];
  };
  const [[source, output], [target, input]] = [split(from), split(to)];
  return { from: source, to: target, output, input, type };
}

/** The longest of the names that the text starts with, before this separator. */
const leadingName = (text: string, separator: string, names: readonly string[]) =>
  names.filter((name) => text.startsWith(name + separator)).sort((a, b) => b.length - a.length)[0];

/** The node and the rest: from --node, or else from a leading `NODE.`. */
function readPlace(text: string, flag: string, chosen: string | undefined, names: readonly string[]) {
  if (chosen !== undefined) return { node: chosen, rest: text };
  const node = leadingName(text, '.', names);
  if (node !== undefined) return { node, rest: text.slice(node.length + 1) };
  throw new CliError(
    'usage',
    `${flag} names no node of this workflow.`,
    `Add --node NAME, or write ${flag} 'NODE.path…'.`,
  );
}

/** `OLD=NEW`, where the old name may itself hold a "=". */
function readRename(text: string, names: readonly string[]): [node: string, to: string] {
  const known = leadingName(text, '=', names);
  const [node, to] =
    known === undefined ? splitPair(text, '--rename-node') : [known, text.slice(known.length + 1)];
  return [node, to.trim()];
}

/** Flags name nodes as they are called before the edit, so renames and removals come last. */
export async function operationsOfFlags(
  flags: EditFlags,
  workflow: WorkflowDocument,
  catalog?: Catalog,
): Promise<Operation[]> {
  const each = (flag: ListFlag, read: (text: string) => Operation) => (flags[flag] ?? []).map(read);
  const newNodes = await Promise.all((flags.addNode ?? []).map((text) => parseJson(text, '--add-node')));
  const additions = newNodes.flatMap((node) => readOperations({ op: 'addNode', node }));
  const nodes = [
    ...workflow.nodes,
    ...additions.flatMap((added) => (added.op === 'addNode' ? added.node : [])),
  ];
  const names = nodes.map(({ name }) => name);

  const assignment = (text: string, flag: string) => {
    const { node, rest } = readPlace(text, flag, flags.node, names);
    const [path, value] = splitPair(rest, flag);
    return { node, path, value };
  };
  return [
    ...additions,
    ...each('unset', (text) => {
      const { node, rest } = readPlace(text, '--unset', flags.node, names);
      return { op: 'unset', node, path: rest };
    }),
    ...each('set', (text) => {
      const { node, path, value } = assignment(text, '--set');
      const { parameters = {}, type, typeVersion = 1 } = nodeNamed({ ...workflow, nodes }, node);
      // A path or a JSON body must not turn into a number or an object.
      const place = parameterPath(parameters, path);
      const now = readPath(parameters, place);
      const isText =
        (typeof now === 'string' && !now.startsWith('=')) ||
        holdsText(catalog?.get(type), typeVersion, place);
      return { op: 'set', node, path, value: isText ? value : typedValue(value) };
    }),
    ...each('property', (text) => {
      const { value, ...place } = assignment(text, '--property');
      return { op: 'setProperty', ...place, value: place.path === 'notes' ? value : typedValue(value) };
    }),
    ...each('unsetSetting', (key) => ({ op: 'unsetSetting', key })),
    ...each('setting', (text) => {
      const [key, value] = splitPair(text, '--setting');
      return { op: 'setSetting', key, value: textSettings.includes(key) ? value : typedValue(value) };
    }),
    ...each('disable', (node) => ({ op: 'disableNode', node })),
    ...each('enable', (node) => ({ op: 'enableNode', node })),
    ...each('disconnect', (text) => ({ op: 'disconnect', ...readWire(text, names) })),
    ...each('connect', (text) => ({ op: 'connect', ...readWire(text, names) })),
    ...each('removeNode', (node) => ({ op: 'removeNode', node })),
    ...each('renameNode', (text) => {
      const [node, to] = readRename(text, names);
      return readOperations({ op: 'renameNode', node, to })[0] as Operation;
    }),
  ];
}
