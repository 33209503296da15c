import { chmodSync, renameSync, statSync } from 'node:fs';
import type { Context, Folders } from '../context.ts';
import { CliError } from '../errors.ts';
import { registryFile } from '../folders.ts';
import { tryParseJson } from '../json.ts';
import { rememberSecret } from '../secrets.ts';
import { writePrivateFile } from '../store/atomic.ts';
import { withLock } from '../store/lock.ts';
import { readIfPresent, refuseNewerFormat } from '../store/versioned.ts';
import { didYouMean } from '../suggest.ts';
import { someOf } from '../text.ts';
import type { StoredInstance } from './instance.ts';
import isRegistry from './registry.schema.json?validator';

const formatVersion = 1;

export interface Registry {
  version: typeof formatVersion;
  default?: string | undefined;
  instances: StoredInstance[];
}

type Home = Pick<Context, 'folders' | 'ui'> & { dryRun?: boolean };

/** The registry, or what is wrong with it. */
function parse(path: string): Registry | string {
  const text = readIfPresent(path);
  if (text === undefined) return { version: formatVersion, instances: [] };
  const stored = tryParseJson(text);
  refuseNewerFormat(stored, formatVersion, path);
  if (stored === undefined) return 'it is not valid JSON';
  if (!isRegistry(stored))
    return `${isRegistry.errors?.[0]?.instancePath || 'it'} ${isRegistry.errors?.[0]?.message}`;

  const registry = stored as Registry;
  for (const { key, headers } of registry.instances) {
    if ('value' in key) rememberSecret(key.value);
    Object.values(headers ?? {}).forEach(rememberSecret);
  }
  return registry;
}

/** For a call that uses no instance, but prints what another program said. */
export function rememberStoredKeys(folders: Folders): void {
  try {
    parse(registryFile(folders));
  } catch {
    // A call that needs the registry says what is wrong with it.
  }
}

// Only under the lock, so that a file which another process has just rewritten is never moved.
function parseOrSetAside(path: string, home: Home): Registry {
  const registry = parse(path);
  if (typeof registry !== 'string') return registry;
  if (home.dryRun) {
    const message = `The instance registry ${path} is corrupt: ${registry}.`;
    throw new CliError('usage', message, 'Repair it.', { code: 'unreadable' });
  }
  const aside = `${path}.corrupt-${new Date().toISOString().replace(/[-:.]/g, '')}`;
  renameSync(path, aside);
  home.ui.warn(
    `The instance registry was corrupt (${registry}), and was moved to ${aside}. Repair it, or add the instances again.`,
  );
  return { version: formatVersion, instances: [] };
}

export async function readRegistry(home: Home): Promise<Registry> {
  const path = registryFile(home.folders);
  const registry = parse(path);
  return typeof registry === 'string' ? withLock(path, async () => parseOrSetAside(path, home)) : registry;
}

const stickyBit = 0o1000;

/** The folder may have been made by hand. A shared one, such as /tmp, is not ours to close. */
function closeToOthers(folder: string): void {
  const { mode, uid } = statSync(folder);
  if (uid === process.getuid?.() && !(mode & stickyBit)) chmodSync(folder, 0o700);
}

/** Reads, changes and writes the registry as one step. `change` edits it in place. */
export async function changeRegistry<T>(ctx: Context, summary: string, change: (registry: Registry) => T) {
  // A dry run still finds out whether the change is possible.
  if (ctx.dryRun) change(await readRegistry(ctx));
  await ctx.permit({ effect: 'write', summary });

  const path = registryFile(ctx.folders);
  return withLock(path, async () => {
    const registry = parseOrSetAside(path, ctx);
    const result = change(registry);
    const wanted = registry.default;
    if (!registry.instances.some(({ alias }) => alias === wanted))
      registry.default = registry.instances[0]?.alias;
    closeToOthers(ctx.folders.config);
    await writePrivateFile(path, `${JSON.stringify(registry, null, 2)}\n`);
    if (wanted && registry.default && registry.default !== wanted)
      ctx.ui.warn(`The default instance is now ${registry.default}, in place of ${wanted}.`);
    return result;
  });
}

export function findInstance(registry: Registry, alias: string): StoredInstance {
  const found = registry.instances.find((instance) => instance.alias === alias);
  if (found) return found;
  const aliases = registry.instances.map((instance) => instance.alias);
  const hint = aliases.length
    ? `${didYouMean(alias, aliases)}Registered: ${someOf(aliases)}.`
    : 'Register one with `n8nctl instances add ALIAS --url URL`.';
  throw new CliError('not_found', `There is no instance "${alias}".`, hint, { code: 'unknown_instance' });
}
