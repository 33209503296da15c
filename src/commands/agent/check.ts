import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { defineHandler } from '../../core/command.ts';
import type { AgentPolicy, Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { ownCommand } from '../../core/installation.ts';
import { tryParseJson, valueAt } from '../../core/json.ts';
import { hookArguments, installedPolicy } from '../../guard/hosts/hook-file.ts';
import type { Finding, Place } from '../../guard/hosts/host.ts';
import { hosts } from '../../guard/hosts/hosts.ts';
import { type HostName, hostNames } from '../../guard/hosts/names.ts';

type GuardFinding = Finding & { host: HostName | null; scope: Place['scope'] | null };

const upwards = (folder: string): string[] => [
  folder,
  ...(dirname(folder) === folder ? [] : upwards(dirname(folder))),
];

/** The nearest project that has this host's guard, and the user's own settings if they have it. */
function guardedPlaces(name: HostName, { cwd, env }: Context): Place[] {
  const { hookFile } = hosts[name];
  const user: Place = { scope: 'user', root: cwd, env };
  const project = upwards(cwd)
    .map((root): Place => ({ scope: 'project', root, env }))
    .find((place) => hookFile(place) !== hookFile(user) && existsSync(hookFile(place)));
  return [...(project ? [project] : []), ...(existsSync(hookFile(user)) ? [user] : [])];
}

/** The decision of the hook, started the way its host starts it. */
function askHook(name: HostName, place: Place, policy: AgentPolicy, command: string): Promise<unknown> {
  const [program, ...args] =
    name === 'opencode'
      ? [...ownCommand(), ...hookArguments(name, policy)]
      : ['sh', hosts[name].hookFile(place)];
  return new Promise((resolve) => {
    const child = execFile(program, args, { env: place.env, timeout: 30_000 }, (error, stdout, stderr) => {
      if (error) resolve(stderr.trim() || error.message);
      else resolve(valueAt(tryParseJson(stdout), 'hookSpecificOutput.permissionDecision') ?? 'nothing');
    });
    child.stdin?.on('error', () => {}).end(JSON.stringify({ tool_name: 'Bash', tool_input: { command } }));
  });
}

async function answering(name: HostName, place: Place, policy: AgentPolicy): Promise<Finding> {
  const commands = ['n8nctl -i x workflows delete 1', 'n8nctl workflows list'];
  const [onDelete, onRead] = await Promise.all(
    commands.map((command) => askHook(name, place, policy, command)),
  );
  if (onDelete === 'deny' && onRead === 'nothing') {
    return { check: 'answering', status: 'ok', detail: 'The hook denies a delete and passes a read.' };
  }
  const detail = `To a ${onDelete === 'deny' ? `read the hook answers: ${onRead}` : `delete the hook answers: ${onDelete}`}`;
  return { check: 'answering', status: 'failed', detail, hint: 'It needs sh, cat and sed on PATH.' };
}

async function checkPlace(name: HostName, place: Place, ctx: Context): Promise<Finding[]> {
  const host = hosts[name];
  const policy = installedPolicy(host.hookFile(place)) ?? 'default';
  const planned = host.plan({ ...place, policy, tree: ctx.tree, folders: ctx.folders });
  const stale = planned.filter(({ before, after }) => before !== after).map(({ path }) => path);
  const others = host.inspect(place, ctx.cwd);
  if (stale.length === 0) {
    const detail = `The files hold the current guard, with the policy "${policy}".`;
    return [{ check: 'current', status: 'ok', detail }, await answering(name, place, policy), ...others];
  }
  // A hook that is not ours any more is not run.
  const flags = `--host ${name} --scope ${place.scope}${policy === 'all-writes' ? ' --all-writes' : ''} --merge`;
  const hint = `Run \`n8nctl agent guard ${flags}\`${place.root === ctx.cwd ? '' : ` in ${place.root}`}.`;
  const detail = `The current guard is not in ${stale.join(' or ')}.`;
  return [{ check: 'current', status: 'failed', detail, hint }, ...others];
}

/** Findings on every guard that applies to the working folder; none where there is no guard. */
export async function checkGuards(
  ctx: Context,
  names: readonly HostName[] = hostNames,
): Promise<GuardFinding[]> {
  const checks = names.flatMap((host) =>
    guardedPlaces(host, ctx).map(async (place) => {
      const findings = await checkPlace(host, place, ctx).catch((error): Finding[] => {
        if (!(error instanceof CliError)) throw error;
        return [{ check: 'current', status: 'failed', detail: error.message, hint: error.hint }];
      });
      return findings.map((finding) => ({ host, scope: place.scope, ...finding }));
    }),
  );
  return (await Promise.all(checks)).flat();
}

export const check = defineHandler({
  async run({ host }: { host: HostName | undefined }, ctx) {
    const findings = await checkGuards(ctx, host ? [host] : hostNames);
    if (findings.length === 0) {
      findings.push({
        host: host ?? null,
        scope: null,
        check: 'installed',
        status: 'failed',
        detail: `No guard${host ? ` for ${hosts[host].title}` : ''} is installed here.`,
        hint: `Run \`n8nctl agent guard --host ${host ?? hostNames.join('|')} --write\`.`,
      });
    }
    if (findings.some(({ status }) => status === 'failed')) ctx.exitAs('failed');
    return findings;
  },
  view(findings, { color }) {
    const paints = { ok: color.green, warning: color.yellow, failed: color.red };
    const lines = findings.flatMap(({ host, scope, status, detail, hint }, index) => {
      const isFirst = findings[index - 1]?.host !== host || findings[index - 1]?.scope !== scope;
      return [
        ...(host && scope && isFirst ? [color.bold(`${hosts[host].title} (${scope})`)] : []),
        `  ${paints[status](status.padEnd(8))}${detail}`,
        ...(hint ? [`          ${hint}`] : []),
      ];
    });
    return lines.join('\n');
  },
  columns: [
    { key: 'host' },
    { key: 'scope' },
    { key: 'check' },
    { key: 'status' },
    { key: 'detail' },
    { key: 'hint' },
  ],
});
