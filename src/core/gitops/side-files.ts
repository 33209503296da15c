import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, posix, sep } from 'node:path';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { isObject } from '../json.ts';
import { readUserFile } from '../store/user-files.ts';
import type { WorkflowDocument, WorkflowNode } from '../workflows/types.ts';
import { stemMaker } from './names.ts';
import { folderAround } from './root.ts';

// A parameter that holds code may be `{ "$file": "orders.files/total.js" }`. The file holds the text and one
// line end, as editors leave it.

/** Ends the name of the folder that holds one workflow's side files. */
export const sideFolderEnding = '.files';

const endings = new Map([
  ['jsCode', 'js'],
  ['functionCode', 'js'],
  ['pythonCode', 'py'],
  ['sqlQuery', 'sql'],
]);
const speaksSql =
  /\.(postgres|mySql|microsoftSql|snowflake|oracleDatabase|crateDb|questDb|timescaleDb)(Tool)?$/;

/** Git may rewrite line ends and editors drop a BOM, so text that depends on either stays in the workflow. */
const survivesAsFile = (text: string) => text.trim() !== '' && !/^\ufeff|[\r\0]|\p{Cs}/u.test(text);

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

/** Relative to the workflow's own file. */
export const sideFilesOf = ({ nodes }: WorkflowDocument): string[] =>
  nodes.flatMap(({ parameters }) => Object.values(parameters ?? {}).flatMap((value) => fileOf(value) ?? []));

/** The document with each side file's text in its place. `texts` is by the names that `sideFilesOf` gives. */
export const joinSideFiles = <T extends WorkflowDocument>(
  document: T,
  texts: ReadonlyMap<string, string>,
): T =>
  mapParameters(document, (_node, _key, value) => {
    const text = texts.get(fileOf(value) ?? '');
    return text === undefined ? value : text.replaceAll('\r\n', '\n').replace(/\n$/, '');
  });

/** Moves code and SQL out of a document whose file is `<stem>.json`. `taken` are stems to keep clear of. */
export function splitSideFiles(document: WorkflowDocument, stem: string, taken: Iterable<string> = []) {
  const files = new Map<string, string>();
  const stemFor = stemMaker('code', taken);
  const rest = mapParameters(document, (node, key, value) => {
    const ending = endingFor(node, key);
    if (!ending || typeof value !== 'string' || !survivesAsFile(value)) return value;
    const name = posix.join(stem + sideFolderEnding, `${stemFor(node.name)}.${ending}`);
    files.set(name, `${value}\n`);
    return { $file: name };
  });
  return { document: rest, files };
}

/**
 * The document that was read from `path`, with the text of its side files. They must lie below `root`, so
 * that a workflow from elsewhere cannot have a private file sent to a server.
 */
export async function withSideFiles<T extends WorkflowDocument>(
  ctx: Context,
  document: T,
  path: string,
  root = folderAround(ctx, path),
): Promise<T> {
  const texts = new Map<string, string>();
  for (const name of sideFilesOf(document)) {
    const sidePath = join(dirname(path), name);
    const absolute = ctx.userPath(sidePath, 'read');
    const refuse = (cause: string, hint: string) =>
      new CliError('usage', `${path} takes a parameter from ${name}, which ${cause}.`, hint, {
        code: 'unreadable',
      });
    if (!existsSync(absolute)) throw refuse('does not exist', 'Bring the file back, or correct "$file".');
    const inside = join(realpathSync(ctx.userPath(root, 'read')), sep);
    const real = realpathSync(absolute);
    if (
      !real.startsWith(inside) ||
      real
        .slice(inside.length)
        .split(sep)
        .some((part) => part.startsWith('.'))
    ) {
      throw refuse(
        `is hidden or outside ${root}`,
        'Keep side files beside the workflow, or in a folder below it.',
      );
    }
    texts.set(name, await readUserFile(ctx, sidePath));
  }
  return texts.size > 0 ? joinSideFiles(document, texts) : document;
}
