import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { Folders } from './context.ts';
import type { Env } from './surroundings.ts';

export function findFolders(env: Env): Folders {
  const platform = envPaths('n8nctl', { suffix: '' });
  const cache = env.N8NCTL_CACHE ? resolve(env.N8NCTL_CACHE) : platform.cache;
  if (!env.N8NCTL_HOME) return { config: platform.config, state: platform.data, cache };
  const home = resolve(env.N8NCTL_HOME);
  return { config: home, state: join(home, 'state'), cache };
}

export const registryFile = (folders: Folders): string => join(folders.config, 'instances.json');
