import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { registryFile } from '../folders.ts';
import { isLoopback } from '../http/transport.ts';
import { probeInstance } from '../instances/probe.ts';
import { findInstance, type Registry } from '../instances/registry.ts';
import { valueAt } from '../json.ts';
import { capabilitiesOf } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { keyScopes } from '../n8n/scopes.ts';
import { count, shellWord, someOf } from '../text.ts';
import { loadConfig } from '../triggers/config/load.ts';
import { placeOf } from '../triggers/config/place.ts';
import { checkKey } from './key.ts';

export interface Check {
  /** `config`, `guard`, or the alias of an instance. */
  subject: string;
  check: string;
  status: 'ok' | 'warning' | 'failed';
  detail: string;
  hint?: string | undefined;
}

type Result = Omit<Check, 'subject' | 'check'>;

const ok = (detail: string): Result => ({ status: 'ok', detail });
const warning = (detail: string, hint: string): Result => ({ status: 'warning', detail, hint });
export const failed = (detail: string, hint: string): Result => ({ status: 'failed', detail, hint });

/** Runs a check. An error that the user can act on is its result. */
export async function attempt(
  subject: string,
  check: string,
  work: () => Promise<Result[]> | Result[],
): Promise<Check[]> {
  const results = await (async () => work())().catch((error) => {
    if (!(error instanceof CliError) || error.kind === 'cancelled') throw error;
    return [failed(error.message, error.hint)];
  });
  return results.map((result) => ({ subject, check, ...result }));
}

export function checkRegistry({ folders }: Context, { instances }: Registry): Result[] {
  const file = registryFile(folders);
  const names = existsSync(folders.config) ? readdirSync(folders.config) : [];
  const setAside = names.filter((name) => name.startsWith(`${basename(file)}.corrupt-`));
  return [
    ok(`${count(instances.length, 'instance')} in ${file}`),
    ...setAside.map((name) =>
      warning(
        `A corrupt registry was set aside as ${join(folders.config, name)}.`,
        'It may hold keys. Take what you need from it, and delete it.',
      ),
    ),
  ];
}

export function checkEnvironment({ env }: Context, registry: Registry): Result[] {
  const results: Result[] = [];
  if (env.N8NCTL_INSTANCE) {
    results.push(ok(`N8NCTL_INSTANCE selects ${findInstance(registry, env.N8NCTL_INSTANCE).alias}`));
  } else if (env.N8N_URL && registry.default) {
    const detail = `N8N_URL is set, so commands without -i go there and not to ${registry.default}.`;
    results.push(warning(detail, 'Unset it unless you mean that.'));
  }
  if (
    env.N8N_API_KEY &&
    !env.N8N_URL &&
    !registry.instances.some(({ key }) => valueAt(key, 'env') === 'N8N_API_KEY')
  ) {
    results.push(warning('N8N_API_KEY is not used, since N8N_URL is not set.', 'Set both, or neither.'));
  }
  if (env.NODE_TLS_REJECT_UNAUTHORIZED === '0') {
    const hint = 'Unset it, and give the instance its CA with --ca-file.';
    results.push(warning('NODE_TLS_REJECT_UNAUTHORIZED=0 turns off the checking of certificates.', hint));
  }
  return results;
}

export function checkModes(ctx: Context): Result[] {
  if (process.platform === 'win32') return [];
  const { config, state } = ctx.folders;
  const places = [
    { path: registryFile(ctx.folders), closed: 0o077, holds: 'API keys', rate: failed },
    { path: placeOf(undefined, ctx).file, closed: 0o022, holds: 'commands to run', rate: failed },
    { path: config, closed: 0o022, holds: 'the configuration', rate: failed },
    { path: state, closed: 0o077, holds: 'copies of workflows', rate: warning },
  ];
  const faults = places.flatMap(({ path, closed, holds, rate }) => {
    const mode = (statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o777;
    if ((mode & closed) === 0) return [];
    const detail = `${path} holds ${holds}, and is open to other users (mode ${mode.toString(8)}).`;
    return rate(detail, `Run: chmod go-rwx ${shellWord(path)}`);
  });
  return faults.length > 0 ? faults : [ok('Closed to other users')];
}

export async function checkTriggerFile(ctx: Context): Promise<Result[]> {
  const place = placeOf(undefined, ctx);
  if (!existsSync(place.file)) return [];
  return [ok(`${count((await loadConfig(place)).sources.size, 'source')} in ${place.file}`)];
}

/** What the commands of every day need. Administration needs more, and says so when it is tried. */
const everydayScopes = Object.entries({
  workflow: 'list read create update delete activate deactivate',
  execution: 'list read retry stop delete',
  tag: 'list create',
  workflowTags: 'update',
  credential: 'list',
  dataTable: 'list read',
}).flatMap(([resource, verbs]) => verbs.split(' ').map((verb) => `${resource}:${verb}`));

async function checkScopes(n8n: N8n): Promise<Result[]> {
  const server = await capabilitiesOf(n8n);
  const described = server.described
    ? []
    : [
        warning(
          'It serves no description of its API, so n8nctl has to try what it accepts.',
          'Let /api/v1/openapi.yml through any gateway.',
        ),
      ];
  const scopes = await keyScopes(n8n);
  if (!scopes) return [ok("Cannot tell: this n8n does not list a key's scopes"), ...described];

  const needed = everydayScopes.filter(
    (scope) => n8n.instance.policy !== 'read-only' || /:(list|read)$/.test(scope),
  );
  const lacking = needed.filter((scope) => !scopes.includes(scope));
  const hint = 'Commands that need those exit 5. If you want them, create a key that has them.';
  return [
    lacking.length > 0
      ? warning(`The key lacks ${someOf(lacking, 20)}.`, hint)
      : ok(count(scopes.length, 'scope')),
    ...described,
  ];
}

/** `alias` is undefined for the instance that N8N_URL names. */
export async function checkInstance(ctx: Context, alias: string | undefined): Promise<Check[]> {
  const subject = alias ?? 'N8N_URL';
  let answering: N8n | undefined;
  const connection = await attempt(subject, 'connection', async () => {
    const n8n = await ctx.n8n(alias);
    const { url, latencyMs, version } = await probeInstance(n8n).catch((error) => {
      // It answers and knows the key, which only lacks a scope.
      if (error instanceof CliError && error.code === 'forbidden') answering = n8n;
      throw error;
    });
    answering = n8n;
    const isPlain = url.startsWith('http:') && !isLoopback(new URL(url));
    return [
      ok(`${url} answered in ${latencyMs} ms${version ? `, n8n ${version}` : ''}`),
      ...(isPlain
        ? [warning('The key travels unencrypted.', 'Use https, unless the network is private.')]
        : []),
    ];
  });
  const n8n = answering;
  if (!n8n) return connection;
  const key = await attempt(subject, 'key', () =>
    checkKey(n8n, Date.now()).map(({ cause, hint }) => warning(cause, hint)),
  );
  return [...connection, ...key, ...(await attempt(subject, 'scopes', () => checkScopes(n8n)))];
}
