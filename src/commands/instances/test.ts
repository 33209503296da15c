import type { Context } from '../../core/context.ts';
import { type Probe, probeInstance } from '../../core/instances/probe.ts';
import { formatAge } from '../../core/time.ts';
import type { Screen } from '../../core/view.ts';

export async function run(input: { alias: string | undefined; allInstances?: boolean }, ctx: Context) {
  const probe = await probeInstance(await ctx.n8n(input.alias));
  return input.allInstances ? [probe] : probe;
}

export function view(result: Probe | Probe[], { color }: Screen): string {
  const line = ({ alias, url, latencyMs, version, keyExpiresAt }: Probe) =>
    `${color.green('ok')}  ${alias} (${url}) answered in ${latencyMs} ms` +
    `${version ? `, n8n ${version}` : ''}${keyExpiresAt ? `, key expires ${formatAge(keyExpiresAt)}` : ''}`;
  return [result].flat().map(line).join('\n');
}

export const idOf = ({ alias }: Probe) => alias;
