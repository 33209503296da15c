import { execFile } from 'node:child_process';
import { basename, dirname, parse, posix } from 'node:path';
import { promisify } from 'node:util';
import type { Context } from '../context.ts';
import { parseDocument } from '../documents.ts';
import { toWorkflowDocument } from '../workflows/document.ts';
import type { WorkflowDocument } from '../workflows/types.ts';
import { joinSideFiles, sideFilesOf, sideFolderEnding } from './side-files.ts';

const mostCommits = 50;

/**
 * The committed versions of a workflow's file, newest first; none outside git. They show that what a server
 * holds came from this folder, where a CI job applied it and did not commit the lock.
 */
export async function* committedVersions(ctx: Context, path: string): AsyncGenerator<WorkflowDocument> {
  const options = {
    cwd: dirname(ctx.userPath(path, 'read')),
    env: ctx.env,
    signal: ctx.signal,
    maxBuffer: 2 ** 26,
  };
  const git = async (...args: string[]) =>
    (await promisify(execFile)('git', ['--literal-pathspecs', ...args], options)).stdout;
  const name = basename(path);

  async function versionAt(commit: string): Promise<WorkflowDocument> {
    const read = (file: string) => git('cat-file', 'blob', `${commit}:./${posix.normalize(file)}`);
    const document = toWorkflowDocument(await parseDocument(await read(name), name), name);
    const texts = new Map<string, string>();
    for (const side of sideFilesOf(document)) texts.set(side, await read(side));
    return joinSideFiles(document, texts);
  }

  const paths = [name, parse(name).name + sideFolderEnding];
  const commits = await git('rev-list', `--max-count=${mostCommits}`, 'HEAD', '--', ...paths).catch(() => '');
  for (const commit of commits.split('\n').filter(Boolean)) {
    const version = await versionAt(commit).catch(() => undefined);
    if (version) yield version;
  }
}
