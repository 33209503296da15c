import { existsSync } from 'node:fs';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { isFolder, readFolder, readWorkflowFile } from '../../core/gitops/folder.ts';
import { documentText, formatOf, type Layout } from '../../core/gitops/layout.ts';
import { openLock } from '../../core/gitops/lock.ts';
import { hasLayout, holdsComments, pathIn, writeWorkflowFile } from '../../core/gitops/write-file.ts';
import type { NamedDocument } from '../../core/plan/types.ts';
import { count, oneLine, someOf } from '../../core/text.ts';

interface Input {
  path: string;
  to: Layout['format'] | undefined;
  sideFiles: boolean | undefined;
  inline: boolean | undefined;
  out: string | undefined;
  force: boolean | undefined;
}

/** A printed file is the workflow itself where it is JSON, so that `-o json` does not wrap it. */
type Result =
  { converted: { from: string; to: string }[]; dryRun: boolean } | { text: string } | NamedDocument;

const usage = (message: string, hint: string) => new CliError('usage', message, hint);

async function convertFolder(
  { path: folder, out, force }: Input,
  layout: Partial<Layout>,
  ctx: Context,
): Promise<Result> {
  if (out !== undefined)
    throw usage('A folder is converted in place.', 'Leave --out out, and copy the folder first if need be.');
  if (layout.format === undefined && layout.sideFiles === undefined) {
    throw usage('No change is named.', 'Use --to json, --to yaml, --side-files or --inline.');
  }
  const lock = await openLock(ctx, folder);
  const due = (await readFolder(ctx, folder, lock)).filter((file) => !hasLayout(file, layout));
  const commented: string[] = [];
  for (const file of force ? [] : due) if (await holdsComments(ctx, file)) commented.push(file.path);
  if (commented.length > 0) {
    const message = `Converting would drop the comments in ${someOf(commented)}.`;
    throw new CliError('refused', message, 'Move them into the notes of the nodes, or add --force.', {
      code: 'loss',
    });
  }
  const jobs = due.map((file) => ({
    file,
    to: pathIn(layout.format ?? formatOf(file.path), folder, file.key, file),
  }));
  if (!ctx.dryRun) {
    for (const { file, to } of jobs) {
      await writeWorkflowFile(ctx, to, file.document, layout.sideFiles ?? file.sideFiles.length > 0, file);
    }
    lock.layout.format = layout.format ?? lock.layout.format;
    lock.layout.sideFiles = layout.sideFiles ?? lock.layout.sideFiles;
    if (lock.instances.size > 0) await lock.save();
  }
  return { converted: jobs.map(({ file, to }) => ({ from: file.path, to })), dryRun: ctx.dryRun };
}

async function convertFile(
  { path, to, out, force, sideFiles = false }: Input,
  ctx: Context,
): Promise<Result> {
  const { document } = await readWorkflowFile(ctx, path);
  if (out === undefined) {
    if (sideFiles) throw usage('Side files need a place.', 'Name the new workflow file with --out.');
    const isYaml = (to ?? (formatOf(path) === 'json' ? 'yaml' : 'json')) === 'yaml';
    return isYaml ? { text: await documentText(document, 'yaml') } : document;
  }
  if (to !== undefined && to !== formatOf(out))
    throw usage(`${out} is not a name for ${to}.`, `End it in .${to}.`);
  if (!force && existsSync(ctx.userPath(out, 'write'))) {
    throw new CliError(
      'refused',
      `${out} exists already.`,
      'Name another file, or overwrite it with --force.',
      { code: 'loss' },
    );
  }
  await writeWorkflowFile(ctx, out, document, sideFiles);
  return { converted: [{ from: path, to: out }], dryRun: false };
}

export function run(input: Input, ctx: Context): Promise<Result> {
  if (input.sideFiles && input.inline)
    throw usage('--side-files and --inline are opposites.', 'Use one of them.');
  const layout = { format: input.to, sideFiles: input.inline ? false : input.sideFiles };
  return isFolder(ctx, input.path) ? convertFolder(input, layout, ctx) : convertFile(input, ctx);
}

export function view(result: Result): string {
  if ('nodes' in result) return JSON.stringify(result, null, 2);
  if ('text' in result) return result.text;
  const lines = result.converted.map(({ from, to }) => oneLine(from === to ? to : `${from} -> ${to}`));
  return [
    ...lines,
    `${result.dryRun ? 'Dry run: would convert' : 'Converted'} ${count(lines.length, 'workflow')}.`,
  ].join('\n');
}
