import { realpathSync } from 'node:fs';
import { dirname, join, posix, sep } from 'node:path';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { groupBy } from '../groups.ts';
import { isObject } from '../json.ts';
import { readUserFile } from '../store/user-files.ts';
import type { WorkflowDocument, WorkflowNode } from '../workflows/types.ts';
import { hasMergeMarkers, refuseMergeMarkers } from './markers.ts';
import { spellingIn, stemMaker } from './names.ts';
import { folderAround } from './root.ts';

// A parameter that holds code may be `{ "$file": "orders.files/total.js" }`. The file holds the text and one
// line end, as editors leave it.

/** Ends the name of the folder that holds one workflow's side files. */
export const sideFolderEnding = '.files';

/** The file behind one parameter. */
export interface SideFile {
  node: string;
  key: string;
  /** As `$file` has it: relative to the workflow's own file. */
  name: string;
  path: string;
  real: string;
  text: string;
  /** It is in a side folder and serves no other parameter, so n8nctl may rewrite or remove it. */
  isOwn?: boolean;
}

const endings = new Map([
  ['jsCode', 'js'],
  ['functionCode', 'js'],
  ['pythonCode', 'py'],
  ['sqlQuery', 'sql'],
]);
const speaksSql =
  /\.(postgres|mySql|microsoftSql|snowflake|oracleDatabase|crateDb|questDb|timescaleDb)(Tool)?$/;

/** Git may rewrite line ends and editors drop a BOM, so text that depends on either stays in the workflow. */
const survivesAsFile = (text: string) =>
  text.trim() !== '' && !/^\ufeff|[\r\0]|\p{Cs}/u.test(text) && !hasMergeMarkers(text);

const endingFor = ({ type }: WorkflowNode, key: string) =>
  key === 'query' && speaksSql.test(type) ? 'sql' : endings.get(key);

const fileOf = (value: unknown) =>
  isObject(value) && typeof value.$file === 'string' && Object.keys(value).length === 1
    ? value.$file
    : undefined;

function mapParameters<T extends WorkflowDocument>(
  document: T,
  change: (node: WorkflowNode, key: string, value: unknown) => unknown,
): T {
  const nodes = document.nodes.map((node) => {
    if (!isObject(node.parameters)) return node;
    const entries = Object.entries(node.parameters).map(([key, value]) => [key, change(node, key, value)]);
    return { ...node, parameters: Object.fromEntries(entries) };
  });
  return { ...document, nodes };
}

export const pointersOf = ({ nodes }: WorkflowDocument): Pick<SideFile, 'node' | 'key' | 'name'>[] =>
  nodes.flatMap((node) =>
    Object.entries(node.parameters ?? {}).flatMap(([key, value]) => {
      const name = fileOf(value);
      return name === undefined ? [] : { node: node.name, key, name };
    }),
  );

/** The parameter that a side file's content stands for. */
export const parameterText = (content: string): string => content.replaceAll('\r\n', '\n').replace(/\n$/, '');

/** The document with each side file's text in its place. */
export function joinSideFiles<T extends WorkflowDocument>(
  document: T,
  sideFiles: readonly Pick<SideFile, 'name' | 'text'>[],
): T {
  if (sideFiles.length === 0) return document;
  const texts = new Map(sideFiles.map(({ name, text }) => [name, text]));
  return mapParameters(document, (_node, _key, value) => texts.get(fileOf(value) ?? '') ?? value);
}

/**
 * Moves code and SQL out of a document whose file is `<stem>.json`. A parameter stays in the file that it has
 * among the `old` ones where it can, and otherwise gets the first name that `isFree` for its text.
 */
export function splitSideFiles(
  whole: WorkflowDocument,
  stem: string,
  old: readonly SideFile[] = [],
  isFree = (_name: string, _text: string) => true,
) {
  const files = new Map<string, string>();
  const kept = new Map<SideFile, string>();
  const held = groupBy(old, ({ node, key }) => `${key} ${node}`);
  const stemFor = stemMaker('code');
  const document = mapParameters(whole, (node, key, value) => {
    if (typeof value !== 'string') return value;
    const side = held.get(`${key} ${node.name}`)?.shift();
    if (side && (side.text === value || (side.isOwn && survivesAsFile(value)))) {
      kept.set(side, value);
      return { $file: side.name };
    }
    const ending = endingFor(node, key);
    if (!ending || !survivesAsFile(value)) return value;
    let name: string;
    do name = posix.join(stem + sideFolderEnding, `${stemFor(node.name)}.${ending}`);
    while (!isFree(name, value));
    files.set(name, value);
    return { $file: name };
  });
  return { document, files, kept };
}

/**
 * The side files of the document that was read from `path`. They must lie below `root`, so that a workflow from
 * elsewhere cannot have a private file sent to a server.
 */
export async function readSideFiles(ctx: Context, document: WorkflowDocument, path: string, root: string) {
  const sideFiles: SideFile[] = [];
  let inside: string | undefined;
  for (const pointer of pointersOf(document)) {
    const refuse = (cause: string, hint: string) =>
      new CliError('usage', `${path} takes a parameter from ${pointer.name}, which ${cause}.`, hint, {
        code: 'unreadable',
      });
    const absoluteOf = (name: string) => ctx.userPath(join(dirname(path), name), 'read');
    const name = spellingIn(absoluteOf, pointer.name);
    if (!name) throw refuse('does not exist', 'Bring the file back, or correct "$file".');
    inside ??= join(realpathSync.native(ctx.userPath(root, 'read')), sep);
    const real = realpathSync.native(absoluteOf(name));
    if (!real.startsWith(inside) || real.includes(`${sep}.`, inside.length - 1)) {
      throw refuse(
        `is hidden or outside ${root}`,
        'Keep side files beside the workflow, or in a folder below it.',
      );
    }
    const sidePath = join(dirname(path), name);
    const text = parameterText(refuseMergeMarkers(await readUserFile(ctx, sidePath), sidePath));
    sideFiles.push({ ...pointer, path: sidePath, real, text });
  }
  return sideFiles;
}

/** The document that was read from `path`, with the text of its side files. */
export const withSideFiles = async <T extends WorkflowDocument>(
  ctx: Context,
  document: T,
  path: string,
  root = folderAround(ctx, path),
): Promise<T> => joinSideFiles(document, await readSideFiles(ctx, document, path, root));

/** Sets `isOwn`, given every side file of a folder. A copied workflow shares those of its original. */
export function markOwnSideFiles(sideFiles: readonly SideFile[]): void {
  for (const [real, [side, ...others]] of groupBy(sideFiles, (each) => each.real)) {
    if (side) side.isOwn = others.length === 0 && dirname(real).endsWith(sideFolderEnding);
  }
}
