import { homedir } from 'node:os';
import { posix, resolve, sep } from 'node:path';
import type { FileUse } from './shell/scope.ts';

const guardFile =
  /(^|\/)(n8nctl-guard\.(sh|js)|n8nctl\.rules|opencode\.jsonc?|\.claude\/settings(\.local)?\.json|\.codex\/(hooks\.json|config\.toml))$/;
const guardFolder =
  /(^|\/)(\.claude(\/hooks)?|\.codex(\/hooks|\/rules)?|\.opencode(\/plugins)?)(\/\uE000?)?$/;

const guardFileNames = [
  'settings.json',
  'hooks.json',
  'config.toml',
  'n8nctl-guard.sh',
  'n8nctl-guard.js',
  'n8nctl.rules',
];

/** Whether a name with a glob or a variable in it, such as `*.json`, may turn into this one. */
function mayBecome(pattern: string, name: string): boolean {
  const [start = '', ...others] = pattern.split(/[\uE000-\uE002]/);
  const end = others.at(-1);
  return end !== undefined && name.startsWith(start) && name.endsWith(end);
}

const mayMatchGuardFile = (path: string) =>
  guardFolder.test(posix.dirname(path)) &&
  guardFileNames.some((name) => mayBecome(posix.basename(path), name));

const mayBeRegistry = (name: string) =>
  name === '' || name.startsWith('instances.json') || mayBecome(name, 'instances.json');

/** The path from n8nctl's configuration folder on: empty for the folder, undefined for a place outside it. */
function withinConfig(path: string, config: string): string | undefined {
  const usual = /(?:\.config|Preferences)\/n8nctl(?:\/+(.*))?$/s.exec(path);
  if (usual) return usual[1] ?? '';
  const absolute = resolve(path.replace(/^~(?=\/)/, homedir())) + sep;
  // Where the project itself lies in that folder, relative paths mean the project.
  const isOwn =
    absolute.startsWith(config + sep) && (/^[~/]/.test(path) || !(resolve() + sep).startsWith(config + sep));
  return isOwn ? absolute.slice(config.length + 1, -1) : undefined;
}

/** Why an agent must not use this file in this way, if it must not. */
export function fileObjection({ path, access }: FileUse, config: string): string | undefined {
  const own = withinConfig(path, config);
  if (own !== undefined && mayBeRegistry(own)) {
    return 'This call reaches the file that holds the API keys. `n8nctl instances list` shows the instances.';
  }
  const isSetting =
    /^(triggers\.yaml|aliases\.json)$/.test(own ?? '') || guardFile.test(path) || mayMatchGuardFile(path);
  if ((access !== 'read' && isSetting) || (access === 'remove' && guardFolder.test(path))) {
    return 'This call changes the settings of n8nctl or of its guard.';
  }
  return undefined;
}
