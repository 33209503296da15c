import { homedir } from 'node:os';
import { isAbsolute, relative } from 'node:path';
import type { CommandTree } from '../../core/command.ts';
import type { AgentPolicy, Folders } from '../../core/context.ts';
import type { Env } from '../../core/surroundings.ts';
import type { PlannedFile } from '../settings/files.ts';

export type Scope = 'project' | 'user';

/** Where a guard is, or goes. */
export interface Place {
  scope: Scope;
  /** The project's folder. */
  root: string;
  env: Env;
}

export interface Setup extends Place {
  tree: CommandTree;
  policy: AgentPolicy;
  folders: Folders;
}

export interface Finding {
  check: string;
  status: 'ok' | 'warning' | 'failed';
  detail: string;
  hint?: string;
}

/** Something in a host's own settings that keeps it from using the guard. */
export const obstacle = (detail: string, hint: string): Finding => ({
  check: 'loaded',
  status: 'failed',
  detail,
  hint,
});

export interface Host {
  title: string;
  defaultScope: Scope;
  /** The script or plugin that calls the classifier. Where it exists, a guard has been installed. */
  hookFile(place: Place): string;
  plan(setup: Setup): PlannedFile[];
  /** What the user must still do once the files are written. */
  nextSteps(place: Place): string[];
  /** Whatever else decides if the host, started in `cwd`, uses these files. */
  inspect(place: Place, cwd: string): Finding[];
}

/** The path from `~` where it lies in the home folder, so that it also fits a colleague's machine. */
export function fromHome(path: string): string {
  const way = relative(homedir(), path);
  return way.startsWith('..') || isAbsolute(way) ? path : `~/${way}`;
}

/** Drops what only an earlier policy called for, and adds what is missing. */
export function mergeInto(list: unknown[], wanted: readonly string[], earlier: readonly string[]): void {
  const isStale = (item: unknown) => earlier.includes(item as string) && !wanted.includes(item as string);
  const kept = list.filter((item) => !isStale(item));
  list.splice(0, list.length, ...kept, ...wanted.filter((item) => !kept.includes(item)));
}
