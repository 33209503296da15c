import { execFile } from 'node:child_process';
import { basename, dirname, parse, posix, relative } from 'node:path';
import { promisify } from 'node:util';
import type { Context } from '../context.ts';
import { parseDocument } from '../documents.ts';
import { decodeText, largestInputBytes } from '../store/user-files.ts';
import { toWorkflowDocument } from '../workflows/document.ts';
import type { WorkflowDocument } from '../workflows/types.ts';
import type { WorkflowFile } from './folder.ts';
import { joinSideFiles, parameterText, pointersOf } from './side-files.ts';

const mostCommits = 50;

/**
 * The committed versions of a workflow's file, newest first; none outside git. They show that what a server
 * holds came from this folder, where a CI job applied it and did not commit the lock.
 */
export async function* committedVersions(ctx: Context, file: WorkflowFile): AsyncGenerator<WorkflowDocument> {
  const folder = dirname(file.path);
  const options = {
    cwd: ctx.userPath(folder, 'read'),
    env: ctx.env,
    signal: ctx.signal,
    encoding: 'buffer',
    maxBuffer: largestInputBytes,
  } as const;
  const git = async (...args: string[]) =>
    decodeText((await promisify(execFile)('git', ['--literal-pathspecs', ...args], options)).stdout, 'git');
  const own = basename(file.path);
  // `convert` changes the ending.
  const names = new Set([own, ...['json', 'yaml'].map((ending) => `${parse(own).name}.${ending}`)]);

  async function versionAt(commit: string): Promise<WorkflowDocument | undefined> {
    const read = (name: string) => git('cat-file', 'blob', `${commit}:./${posix.normalize(name)}`);
    for (const name of names) {
      const text = await read(name).catch(() => undefined);
      if (text === undefined) continue;
      const document = toWorkflowDocument(await parseDocument(text, name), name);
      const sideFiles = [];
      for (const side of pointersOf(document))
        sideFiles.push({ ...side, text: parameterText(await read(side.name)) });
      return joinSideFiles(document, sideFiles);
    }
    return undefined;
  }

  const paths = [...names, ...file.sideFiles.map(({ path }) => relative(folder, path))];
  // Without --full-history, git leaves out the side of a merge that lost, which may be the deployed one.
  const walk = ['rev-list', '--full-history', `--max-count=${mostCommits}`, 'HEAD', '--', ...paths];
  for (const commit of (await git(...walk).catch(() => '')).split('\n').filter(Boolean)) {
    const version = await versionAt(commit).catch(() => undefined);
    if (version) yield version;
  }
}
