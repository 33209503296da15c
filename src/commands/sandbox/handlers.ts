import { splitPair } from '../../core/body.ts';
import { defineHandler } from '../../core/command.ts';
import { readRegistry } from '../../core/instances/registry.ts';
import {
  type SandboxRequest,
  type SandboxStatus,
  sandboxDown,
  sandboxStatus,
  sandboxUp,
} from '../../core/sandbox/sandbox.ts';
import type { Screen } from '../../core/view.ts';
import { details } from '../kit/render/table.ts';

function view({ alias, status, url, n8nVersion, owner, log }: SandboxStatus, screen: Screen): string {
  if (status === 'down') return `The sandbox "${alias}" is down.`;
  const facts = [
    ['Editor', url],
    ['Sign in', `${owner?.email} / ${owner?.password}`],
    ['Log', log],
  ] as const;
  return `The sandbox "${alias}" is up, with n8n ${n8nVersion}.\n${details(facts, screen)}`;
}

const shown = { view, idOf: ({ alias }: SandboxStatus) => alias };

export const up = defineHandler({
  async run(input: Omit<SandboxRequest, 'settings'> & { env: string[] | undefined }, ctx) {
    const settings = Object.fromEntries((input.env ?? []).map((pair) => splitPair(pair, '--env')));
    const status = await sandboxUp({ ...input, settings }, ctx);
    const usual = ctx.env.N8NCTL_INSTANCE || ctx.env.N8N_URL || (await readRegistry(ctx)).default;
    if (usual !== input.name)
      ctx.ui.note(`Another instance is the default. Reach this one with -i ${input.name}.`);
    return status;
  },
  ...shown,
});

export const status = defineHandler({
  run: ({ name }: { name: string }, ctx) => sandboxStatus(name, ctx),
  ...shown,
});

export const down = defineHandler({
  run: (input: { name: string; keepData: boolean | undefined }, ctx) =>
    sandboxDown(input.name, input.keepData ?? false, ctx),
  ...shown,
});
