import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { ownCommand } from '../../core/installation.ts';
import { findInstance, readRegistry } from '../../core/instances/registry.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { completeCodexServer } from '../../guard/hosts/codex.ts';
import { planSettings, sectionOf, writePlanned } from '../../guard/settings/files.ts';
import { type Host, hosts } from './hosts.ts';
import type { InstallInput } from './spec.ts';
import { offeredTools } from './tools.ts';

interface Installation {
  host: InstallInput['host'];
  path: string;
  status: 'created' | 'changed' | 'unchanged';
  command: string[];
  tools: number;
  backup: string | undefined;
  dryRun: true | undefined;
}

function settingsFile(host: Host, scope: InstallInput['scope'], ctx: Context): string {
  const files = host.files(ctx.cwd, ctx.env);
  const path = scope ? files[scope] : Object.values(files)[0];
  if (path) return path;
  throw new CliError('usage', `${host.name} has no settings for a project.`, 'Leave --scope out.');
}

const startFlags = (input: InstallInput, instance: string | undefined): string[] => [
  ...(input.toolsets?.length ? ['--toolsets', input.toolsets.join(',')] : []),
  ...(input.readOnly ? ['--read-only'] : []),
  ...(input.allowDestructive ? ['--allow-destructive'] : []),
  ...(instance === undefined ? [] : ['--instance', instance]),
];

function refuseRemote(entry: JsonObject, path: string): void {
  if (entry.url === undefined) return;
  throw new CliError(
    'refused',
    `${path} already has a remote server named "n8nctl".`,
    'Rename or remove it first.',
  );
}

function refuseUnderPolicy(entry: JsonObject, host: Host, path: string): void {
  if (!valueAt(entry, `${host.envKey}.N8NCTL_AGENT_POLICY`)) return;
  throw new CliError(
    'refused',
    `${path} sets an agent policy, under which the server would not start with --allow-destructive.`,
    'Leave the flag out, or remove N8NCTL_AGENT_POLICY from the entry first.',
    { code: 'policy' },
  );
}

export async function run(input: InstallInput, ctx: Context): Promise<Installation> {
  const host = hosts[input.host];
  const path = settingsFile(host, input.scope, ctx);
  const tools = offeredTools(input, ctx).length;
  const registry = await readRegistry(ctx);
  const { instance } = ctx.options;
  if (instance !== undefined) findInstance(registry, instance);
  const [program, ...args] = [...ownCommand(), 'mcp', 'start', ...startFlags(input, instance)];
  const keyVariables = registry.instances.flatMap(({ key }) => ('env' in key ? key.env : []));

  function configure(settings: JsonObject): void {
    const entry = sectionOf(settings, host.section, 'n8nctl');
    refuseRemote(entry, path);
    if (input.allowDestructive) refuseUnderPolicy(entry, host, path);
    Object.assign(entry, host.launch(program, args));
    if (ctx.env.N8NCTL_HOME) sectionOf(entry, host.envKey).N8NCTL_HOME = ctx.folders.config;
    if (input.host === 'codex') completeCodexServer(entry, keyVariables);
  }
  const file = planSettings(path, configure, host.isStrict && host.name);
  const backup = ctx.dryRun ? undefined : await writePlanned(ctx, file);

  if (registry.instances.length === 0) {
    ctx.ui.warn('No instance is registered yet. Add one with `n8nctl instances add ALIAS --url URL`.');
  }
  const status = file.before === undefined ? 'created' : file.before === file.after ? 'unchanged' : 'changed';
  const command = [program, ...args];
  return { host: input.host, path, status, command, tools, backup, dryRun: ctx.dryRun || undefined };
}

export function view({ host, path, status, command, tools, backup, dryRun }: Installation): string {
  if (status === 'unchanged') return `${path} already starts this server.`;
  return [
    `${dryRun ? 'Dry run: would add' : 'Added'} the server "n8nctl", with ${tools} tools, to ${path}:`,
    `  ${command.map(shellWord).join(' ')}`,
    ...(backup ? [`The file as it was is ${backup}.`] : []),
    ...(dryRun ? [] : [hosts[host].nextStep]),
  ].join('\n');
}
