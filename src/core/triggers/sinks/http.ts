import { CliError } from '../../errors.ts';
import { registryFile } from '../../folders.ts';
import { TransportError } from '../../http/failure.ts';
import { isOk, send } from '../../http/transport.ts';
import { type Registry, readRegistry } from '../../instances/registry.ts';
import { stampOf } from '../../store/stamp.ts';
import type { Env } from '../../surroundings.ts';
import type { HttpSink } from '../config/types.ts';
import type { Result } from '../ledger/run.ts';
import { type Job, withPayload } from './job.ts';

const keptChars = 1000;

function headersOf(sink: HttpSink, env: Env): Record<string, string> {
  const headers: Record<string, string> = { 'content-type': 'application/json' };
  for (const [name, value] of Object.entries(sink.headers ?? {})) headers[name.toLowerCase()] = value;
  for (const [name, variable] of Object.entries(sink.headersEnv ?? {})) {
    const value = env[variable]?.trim();
    if (!value) throw new CliError('usage', `${variable} is not set.`, `The header ${name} needs it.`);
    headers[name.toLowerCase()] = value;
  }
  return headers;
}

let known: { stamp: string; registry: Registry } | undefined;

async function currentRegistry(ctx: Job['ctx']): Promise<Registry> {
  const stamp = stampOf(registryFile(ctx.folders));
  if (known?.stamp !== stamp) known = { stamp, registry: await readRegistry(ctx) };
  return known.registry;
}

/** A plain request to an instance's webhook runs a workflow there, so that instance's policy binds it. */
async function heedInstancePolicy(url: URL, ctx: Job['ctx']): Promise<void> {
  for (const { alias, policy, url: base, webhookUrl } of (await currentRegistry(ctx)).instances) {
    const isThere = [base, webhookUrl].some((prefix) => prefix && url.href.startsWith(`${prefix}/`));
    if (policy && isThere)
      await (await ctx.n8n(alias)).permit({ effect: 'write', summary: `call ${url.pathname}` });
  }
}

export async function sendEvent(sink: HttpSink, { run, payload, ctx, signal, masks }: Job): Promise<Result> {
  const url = new URL(sink.url);
  await heedInstancePolicy(url, ctx);
  try {
    const reply = await send({
      url,
      method: sink.method?.toUpperCase() ?? 'POST',
      headers: headersOf(sink, ctx.env),
      body: withPayload({ source: run.source, runId: run.id }, payload),
      timeoutMs: sink.timeoutMs,
      signal,
      route: { env: ctx.env },
    });
    return {
      httpStatus: reply.status,
      output: masks.text(reply.body.toString('utf8', 0, 8 * keptChars)).slice(0, keptChars) || undefined,
      error: isOk(reply) ? undefined : `${url.host} answered ${reply.status}.`,
    };
  } catch (error) {
    if (!(error instanceof TransportError)) throw error;
    // Its hint speaks of instances and flags.
    return { error: error.message, timedOut: error.code === 'timeout' || undefined };
  }
}
