import type { AgentPolicy, Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import type { Screen } from '../../core/view.ts';
import type { Scope } from '../../guard/hosts/host.ts';
import { hosts } from '../../guard/hosts/hosts.ts';
import type { HostName } from '../../guard/hosts/names.ts';
import { changesOf, type PlannedFile, writePlanned } from '../../guard/settings/files.ts';

interface Input {
  host: HostName;
  scope: Scope | undefined;
  allWrites: boolean | undefined;
  write: boolean | undefined;
  merge: boolean | undefined;
}

interface FileReport {
  path: string;
  status: 'missing' | 'differs' | 'current' | 'created' | 'merged';
  /** For review: the whole of a missing file, or the change to one that differs. */
  content?: string;
  diff?: string;
  backup?: string | undefined;
}

interface Report {
  host: HostName;
  scope: Scope;
  policy: AgentPolicy;
  files: FileReport[];
  nextSteps: string[];
}

const differs = ({ before, after }: PlannedFile) => before !== undefined && before !== after;

function review(file: PlannedFile): FileReport {
  const { path, before, after } = file;
  if (before === undefined) return { path, status: 'missing', content: after };
  return differs(file) ? { path, status: 'differs', diff: changesOf(file) } : { path, status: 'current' };
}

async function install(file: PlannedFile, ctx: Context): Promise<FileReport> {
  const backup = await writePlanned(ctx, file);
  const status = file.before === undefined ? 'created' : differs(file) ? 'merged' : 'current';
  return { path: file.path, status, backup };
}

async function agreesToMerge(files: PlannedFile[], { ui }: Context): Promise<boolean> {
  if (!ui.interactive) return false;
  for (const file of files) ui.note(`${file.path}\n${changesOf(file)}`);
  return ui.confirm('Merge these changes? Each file is backed up first.');
}

export async function run(input: Input, ctx: Context): Promise<Report> {
  const host = hosts[input.host];
  const scope = input.scope ?? host.defaultScope;
  const policy = input.allWrites ? 'all-writes' : 'default';
  const place = { scope, root: ctx.cwd, env: ctx.env };
  const planned = host.plan({ ...place, tree: ctx.tree, folders: ctx.folders, policy });
  const existing = planned.filter(differs);
  const report = { host: input.host, scope, policy } as const;

  if (ctx.dryRun || !(input.write || input.merge)) {
    const flag = existing.length > 0 ? '--merge' : '--write';
    const isCurrent = planned.every(({ before, after }) => before === after);
    const nextSteps = isCurrent ? [] : [`Nothing was written. Run this with ${flag} to install the guard.`];
    return { ...report, files: planned.map(review), nextSteps };
  }

  const merges = existing.length === 0 || input.merge || (await agreesToMerge(existing, ctx));
  const files: FileReport[] = [];
  for (const file of planned) if (merges || !differs(file)) files.push(await install(file, ctx));
  if (!merges) {
    throw new CliError(
      'refused',
      `The guard is not active: --write changes no existing file, and the current guard is not in ${existing.map(({ path }) => path).join(' or ')}.`,
      'Run this with --merge, which keeps your entries and leaves a backup. With neither flag, it shows the changes.',
      { code: 'guard_not_active', details: { files } },
    );
  }

  const obstacles = host.inspect(place, ctx.cwd).filter(({ check }) => check === 'loaded');
  for (const { detail, hint } of obstacles) ctx.ui.warn(`The guard is not active yet. ${detail} ${hint}`);
  if (obstacles.length > 0) ctx.exitAs('failed');
  return { ...report, files, nextSteps: [...host.nextSteps(place), 'Confirm with `n8nctl agent check`.'] };
}

export function view({ files, nextSteps }: Report, { color }: Screen): string {
  const blocks = files.map(({ path, status, content, diff, backup }) => {
    const text = content ?? diff;
    if (text !== undefined) return `${color.bold(`==> ${path} (${content ? 'new' : 'changes'})`)}\n${text}`;
    return `${status.padEnd(8)}${path}${backup ? ` (backup: ${backup})` : ''}`;
  });
  return [...blocks, '', ...nextSteps].join('\n').trimEnd();
}
