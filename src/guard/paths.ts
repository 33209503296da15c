import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { Folders, Session } from '../core/context.ts';
import { CliError } from '../core/errors.ts';
import { registryFile } from '../core/folders.ts';

/** Folders and files in which agent hosts, and git, keep settings that run or permit commands. */
const hostSettings =
  /(^|\/)(\.(claude|codex|opencode|agents|cursor|vscode|git)|\.(claude|mcp)\.json|opencode\.jsonc?|\.(config|local\/share)\/opencode)(\/|$)/i;

/** The path with every link followed, as far as it exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

function identityOf(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

const refusal = (message: string, hint: string) => new CliError('refused', message, hint, { code: 'policy' });

/** Gives `Context.userPath`: the rules for every path that a caller names. */
export function pathRules(session: Session, folders: Folders) {
  let places: { registry: string; registryId: string | undefined; cwd: string } | undefined;

  return (path: string, access: 'read' | 'write'): string => {
    places ??= {
      registry: realPath(registryFile(folders)),
      registryId: identityOf(registryFile(folders)),
      cwd: realPath(session.cwd),
    };
    const absolute = resolve(session.cwd, path);
    const real = realPath(absolute);

    // The prefix also covers a registry that was set aside as corrupt, and the identity covers hard links.
    if (real.startsWith(places.registry) || (places.registryId && identityOf(real) === places.registryId)) {
      throw refusal(`${path} is the instance registry, which holds API keys.`, 'Name another file.');
    }
    const isAgentWrite = access === 'write' && (session.agentPolicy !== undefined || session.confined);
    if (!isAgentWrite && !session.confined) return absolute;

    const { cwd } = places;
    if (!isInside(cwd, real)) {
      throw refusal(`${path} is outside the working folder.`, `Use a path inside ${session.cwd}.`);
    }
    // Settings hold tokens, and a server may be started above them. One started among them needs its files.
    const isOwn = Object.values(folders)
      .map(realPath)
      .some((folder) => isInside(folder, real) && (isAgentWrite || !isInside(folder, cwd)));
    if (isOwn || hostSettings.test(relative(cwd, real).replaceAll(sep, '/'))) {
      throw refusal(`${path} holds the settings of n8nctl or of an agent host.`, 'Choose another path.');
    }
    return absolute;
  };
}
