import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Context } from '../context.ts';
import { parseDocument } from '../documents.ts';
import { CliError, cancelledError, fileError } from '../errors.ts';
import { isObject } from '../json.ts';
import { inputName, readUserFile } from '../store/user-files.ts';
import { unwrapWorkflow } from '../workflows/document.ts';
import type { WorkflowDocument } from '../workflows/types.ts';
import { OptimizerRest } from './optimizer.ts';
import type { Path } from './rules.ts';
import { checkShape } from './structure.ts';

/** One file, or what stands in for one. */
export interface Source {
  file: string;
  /** Missing where there is no text for lines to refer to. */
  text?: string;
  /** An export of a whole instance holds many. `at` is the path of each inside the file. */
  workflows: { value: unknown; at: Path }[];
  /** Why there are none. A file that was only met in a folder may well be something else: `isOther`. */
  failure?: { error: CliError; isOther: boolean };
}

/** The path of a wrapped workflow. Unwrapping may copy the workflow, but not its list of nodes. */
function pathTo(nodes: unknown, value: unknown): Path | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  const parts = value as Record<string | number, unknown>;
  if (parts.nodes === nodes) return [];
  for (const key of [0, 'workflow', 'data']) {
    const rest = pathTo(nodes, parts[key]);
    if (rest) return [key, ...rest];
  }
  return undefined;
}

function toSource(file: string, text: string, document: unknown, isNamed: boolean): Source {
  const items = Array.isArray(document) ? document : [document];
  const workflows = items.map((item, index) => {
    const value = unwrapWorkflow(item);
    const at = (isObject(value) && pathTo(value.nodes, item)) || [];
    return { value, at: Array.isArray(document) ? [index, ...at] : at };
  });
  const isWorkflow = (value: unknown) => isObject(value) && ('nodes' in value || 'connections' in value);
  if (workflows.some(({ value }) => isWorkflow(value))) return { file, text, workflows };
  const message = `${inputName(file)} is not a workflow: it has no "nodes" list.`;
  const error = new CliError('usage', message, 'Export one from the editor, or see `n8nctl templates list`.');
  return { file, text, workflows: [], failure: { error, isOther: !isNamed } };
}

function failed(file: string, error: unknown): Source {
  if (!(error instanceof CliError) || error.kind === 'cancelled') throw error;
  return { file, workflows: [], failure: { error, isOther: false } };
}

export async function parseSource(file: string, text: string, isNamed = true): Promise<Source> {
  return toSource(file, text, await parseDocument(text, inputName(file)), isNamed);
}

/** A pulled workflow may keep its code and SQL in files beside it. */
async function withItsSideFiles(source: Source, ctx: Context): Promise<Source> {
  if (!source.text?.includes('$file')) return source;
  const { withSideFiles } = await import('../gitops/side-files.ts');
  const workflows = [];
  for (const { value, at } of source.workflows) {
    const isSound = checkShape(value).length === 0;
    workflows.push({
      at,
      value: isSound ? await withSideFiles(ctx, value as WorkflowDocument, source.file) : value,
    });
  }
  return { ...source, workflows };
}

export const parseFile = async (file: string, text: string, ctx: Context, isNamed = true): Promise<Source> =>
  withItsSideFiles(await parseSource(file, text, isNamed), ctx);

/** JSON and YAML files in name order. Hidden folders, node_modules and links to folders are left out. */
function* filesIn(folder: string, ctx: Context): Generator<string | Source> {
  try {
    const entries = readdirSync(ctx.userPath(folder, 'read'), { withFileTypes: true });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
      const path = join(folder, entry.name);
      if (entry.isDirectory()) yield* filesIn(path, ctx);
      else if (/\.(json|ya?ml)$/i.test(entry.name) && (entry.isFile() || entry.isSymbolicLink())) yield path;
    }
  } catch (error) {
    yield failed(folder, fileError(error, `read ${folder}`));
  }
}

function isFolder(path: string, ctx: Context): boolean {
  try {
    return path !== '-' && statSync(ctx.userPath(path, 'read')).isDirectory();
  } catch {
    return false;
  }
}

async function* eachSource(paths: readonly string[], ctx: Context): AsyncGenerator<Source> {
  const seen = new Set<string>();
  for (const path of paths) {
    const isNamed = !isFolder(path, ctx);
    for (const file of isNamed ? [path] : filesIn(path, ctx)) {
      // Reading is synchronous, so Ctrl-C is only heard in a pause.
      if (seen.size % 200 === 199) await new Promise(setImmediate);
      if (ctx.signal.aborted) throw cancelledError();
      if (typeof file !== 'string') {
        yield file;
        continue;
      }
      const absolute = resolve(ctx.cwd, file);
      if (seen.has(absolute)) continue;
      seen.add(absolute);
      yield await readUserFile(ctx, file)
        .then((text) => parseFile(file, text, ctx, isNamed))
        .catch((error) => failed(file, error));
    }
  }
  if (seen.size === 0) {
    throw new CliError('usage', `There is no JSON or YAML file in ${paths.join(', ')}.`, 'Check the path.');
  }
}

/** Reads files, folders and `-`, each file once. One that cannot be read does not stop the rest. */
export async function* readSources(paths: readonly string[], ctx: Context): AsyncGenerator<Source> {
  const rest = new OptimizerRest();
  try {
    for await (const source of eachSource(paths, ctx)) {
      await rest.count(source.text);
      yield source;
    }
  } finally {
    await rest.end();
  }
}
