import type { Context } from '../../core/context.ts';
import {
  attempt,
  type Check,
  checkEnvironment,
  checkInstance,
  checkModes,
  checkRegistry,
  checkTriggerFile,
  failed,
} from '../../core/health/setup.ts';
import { type Registry, readRegistry } from '../../core/instances/registry.ts';
import { noInstance } from '../../core/instances/select.ts';
import { withProgress } from '../../core/surroundings.ts';
import { oneLine } from '../../core/text.ts';
import type { Column, Screen } from '../../core/view.ts';
import { checkGuards } from '../agent/check.ts';
import { paintStatus } from '../kit/render/status.ts';

async function instanceChecks(ctx: Context, { instances }: Registry): Promise<Check[]> {
  const { instance } = ctx.options;
  const aliases: (string | undefined)[] =
    instance === undefined ? instances.map(({ alias }) => alias) : [instance];
  if (instance === undefined && ctx.env.N8N_URL && !ctx.env.N8NCTL_INSTANCE) aliases.push(undefined);
  if (aliases.length > 0)
    return (await Promise.all(aliases.map((alias) => checkInstance(ctx, alias)))).flat();
  const { message, hint } = noInstance();
  return [{ subject: 'config', check: 'instances', ...failed(message, hint) }];
}

async function guardChecks(ctx: Context): Promise<Check[]> {
  const findings = await checkGuards(ctx);
  if (findings.length === 0) {
    const detail = 'None here. If coding agents use n8nctl, see `n8nctl agent guard`';
    return [{ subject: 'guard', check: 'installed', status: 'ok', detail }];
  }
  return findings.map(({ host, scope, check, ...rest }) => ({
    subject: 'guard',
    check: `${host} (${scope}) ${check}`,
    ...rest,
  }));
}

export async function run(_: unknown, ctx: Context): Promise<Check[]> {
  // Before the registry is read, since reading one that is corrupt moves it.
  const modes = await attempt('config', 'file modes', () => checkModes(ctx));
  let registry: Registry = { version: 1, instances: [] };
  const stored = await attempt('config', 'registry', async () => {
    registry = await readRegistry(ctx);
    return checkRegistry(ctx, registry);
  });
  const rest = await withProgress(ctx.ui, 'Checking', () =>
    Promise.all([
      attempt('config', 'environment', () => checkEnvironment(ctx, registry)),
      attempt('config', 'triggers', () => checkTriggerFile(ctx)),
      instanceChecks(ctx, registry),
      guardChecks(ctx),
    ]),
  );
  const checks = [...stored, ...modes, ...rest.flat()];
  if (checks.some(({ status }) => status === 'failed')) ctx.exitAs('failed');
  return checks;
}

export function view(checks: Check[], screen: Screen): string {
  const { color } = screen;
  const lines = checks.flatMap(({ subject, check, status, detail, hint }, index) => [
    ...(subject === checks[index - 1]?.subject ? [] : [color.bold(subject)]),
    `  ${paintStatus(status.padEnd(7), screen)}  ${check}: ${oneLine(detail)}`,
    ...(hint && status !== 'ok' ? [`           ${color.dim(oneLine(hint))}`] : []),
  ]);
  return lines.join('\n');
}

export const columns: Column<Check>[] = ['subject', 'check', 'status', 'detail', 'hint'].map((key) => ({
  key,
}));
