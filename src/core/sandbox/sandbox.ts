import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { checkAlias } from '../instances/instance.ts';
import { changeRegistry, readRegistry } from '../instances/registry.ts';
import { tryParseJson } from '../json.ts';
import { makePrivateFolder, writePrivateFile } from '../store/atomic.ts';
import { withLock } from '../store/lock.ts';
import { readIfPresent, refuseNewerFormat } from '../store/versioned.ts';
import { type Env, withProgress } from '../surroundings.ts';
import { poll } from '../time.ts';
import { installN8n } from './install.ts';
import { isServing, type Owner, setUpOwner } from './owner.ts';
import { freePort, isRunning, logFile, type Started, startN8n, stopN8n } from './process.ts';
import { chooseVersion, findRuntime } from './runtime.ts';

const formatVersion = 1;
const highestPort = 65_535;
const startTimeoutMs = 5 * 60_000;

interface SandboxRecord {
  version: typeof formatVersion;
  n8nVersion: string;
  node: string;
  port: number;
  owner: Owner;
  /** Set once the owner and the key exist. */
  ready?: true;
  process?: Started;
}

export interface SandboxStatus {
  alias: string;
  status: 'up' | 'down';
  url?: string;
  n8nVersion?: string;
  pid?: number;
  /** Signs in to the editor. */
  owner?: Owner;
  log?: string;
}

export interface SandboxRequest {
  name: string;
  n8nVersion: string | undefined;
  node: string | undefined;
  port: number | undefined;
  settings: Env;
}

function folderOf(name: string, ctx: Context): string {
  checkAlias(name);
  return join(ctx.folders.state, 'sandboxes', name);
}

const recordFile = (folder: string) => join(folder, 'sandbox.json');
const urlOf = ({ port }: SandboxRecord) => `http://127.0.0.1:${port}`;
const saveRecord = (folder: string, record: SandboxRecord) =>
  writePrivateFile(recordFile(folder), JSON.stringify(record));

function readRecord(folder: string): SandboxRecord | undefined {
  const record = tryParseJson(readIfPresent(recordFile(folder)) ?? '');
  refuseNewerFormat(record, formatVersion, recordFile(folder));
  return record as SandboxRecord | undefined;
}

export function sandboxStatus(name: string, ctx: Context): SandboxStatus {
  const folder = folderOf(name, ctx);
  const record = readRecord(folder);
  if (!record?.ready || !isRunning(record.process)) return { alias: name, status: 'down' };
  const { n8nVersion, owner, process } = record;
  return {
    alias: name,
    status: 'up',
    url: urlOf(record),
    n8nVersion,
    pid: process.pid,
    owner,
    log: logFile(folder),
  };
}

export async function sandboxUp(request: SandboxRequest, ctx: Context): Promise<SandboxStatus> {
  const { name } = request;
  const folder = folderOf(name, ctx);
  if ((request.port ?? 0) > highestPort)
    throw new CliError(
      'usage',
      `--port must be from 1 to ${highestPort}.`,
      'Leave it out to get a free one.',
    );
  const registered = (await readRegistry(ctx)).instances.find(({ alias }) => alias === name);
  if (registered && !registered.sandbox) {
    const message = `The alias "${name}" belongs to an instance that is not a sandbox.`;
    throw new CliError('refused', message, 'Choose another with --name.', { code: 'conflict' });
  }
  await ctx.permit({ effect: 'write', summary: `start an n8n on loopback and register it as "${name}"` });

  await withLock(
    folder,
    () => bringUp(request, folder, registered !== undefined, ctx),
    30 * 60_000,
    ctx.signal,
  );
  return sandboxStatus(name, ctx);
}

async function bringUp(
  request: SandboxRequest,
  folder: string,
  isRegistered: boolean,
  ctx: Context,
): Promise<void> {
  const found = readRecord(folder);
  const kept = found?.ready ? found : undefined;
  if (kept && request.n8nVersion !== undefined && request.n8nVersion !== kept.n8nVersion) {
    const message = `The sandbox "${request.name}" holds data of n8n ${kept.n8nVersion}.`;
    throw new CliError('refused', message, 'Take it down first, or start another with --name.', {
      code: 'conflict',
    });
  }
  if (kept && !isRegistered) {
    const message = `The sandbox "${request.name}" has lost its alias, and with it the key.`;
    throw new CliError('refused', message, 'Take it down, then start it again.', { code: 'conflict' });
  }
  if (kept && isRunning(kept.process)) {
    if ((request.port ?? kept.port) !== kept.port || Object.keys(request.settings).length > 0)
      ctx.ui.warn(
        'It was up already, so --port and --env were not applied. Take it down with --keep-data first.',
      );
    return;
  }
  if (!kept) await discard(folder);

  const runtime = findRuntime(request.node ?? kept?.node, ctx.env);
  const version = chooseVersion(request.n8nVersion ?? kept?.n8nVersion, runtime);
  const script = await installN8n(version, runtime, ctx);
  const port = await (request.port
    ? freePort(request.port)
    : freePort(kept?.port ?? 0).catch(() => freePort(0)));
  const owner = kept?.owner ?? {
    email: 'owner@example.com',
    password: `Sb1-${randomBytes(9).toString('hex')}`,
  };
  const record: SandboxRecord = {
    ...kept,
    version: formatVersion,
    n8nVersion: version,
    node: runtime.path,
    port,
    owner,
  };

  makePrivateFolder(folder);
  const launch = { script, version, runtime, folder, port, settings: request.settings };
  const started = await startN8n(launch, (process) => saveRecord(folder, { ...record, process }));
  try {
    await withProgress(ctx.ui, `Starting n8n ${version}`, () =>
      waitUntilServing(urlOf(record), started, folder, ctx),
    );
    await register(
      request.name,
      record,
      kept ? undefined : await setUpOwner(urlOf(record), owner, ctx.signal),
      ctx,
    );
    await saveRecord(folder, { ...record, process: started, ready: true });
  } catch (error) {
    await stopN8n(started, false);
    throw error;
  }
}

async function waitUntilServing(url: string, started: Started, folder: string, ctx: Context): Promise<void> {
  const state = await poll(
    async () => {
      if (await isServing(url, ctx.signal)) return 'serving';
      return isRunning(started) ? undefined : 'gone';
    },
    { timeoutMs: startTimeoutMs, intervalMs: 400, signal: ctx.signal },
  );
  if (state === 'serving') return;
  const lastLines = (readIfPresent(logFile(folder)) ?? '').trim().split('\n').slice(-5).join('\n');
  const what = state === 'gone' ? 'exited while it was starting' : 'did not start in time';
  throw new CliError('unreachable', `n8n ${what}.\n${lastLines}`, `Its log is ${logFile(folder)}.`);
}

function register(alias: string, record: SandboxRecord, newKey: string | undefined, ctx: Context) {
  return changeRegistry(ctx, `register the sandbox "${alias}"`, ({ instances }) => {
    const settings = {
      url: urlOf(record),
      description: `Scratch n8n ${record.n8nVersion}`,
      sandbox: true as const,
    };
    const existing = instances.find((instance) => instance.alias === alias);
    if (existing) Object.assign(existing, settings, newKey && { key: { value: newKey } });
    else if (newKey) instances.push({ alias, key: { value: newKey }, ...settings });
  });
}

async function discard(folder: string): Promise<void> {
  await stopN8n(readRecord(folder)?.process, false);
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

export async function sandboxDown(name: string, keepData: boolean, ctx: Context): Promise<SandboxStatus> {
  const folder = folderOf(name, ctx);
  await ctx.permit({
    effect: 'write',
    summary: `stop the sandbox "${name}"${keepData ? '' : ' and delete its data'}`,
  });
  await withLock(folder, async () => {
    if (keepData) return stopN8n(readRecord(folder)?.process, true);
    await discard(folder);
    await changeRegistry(ctx, `forget the sandbox "${name}"`, (registry) => {
      registry.instances = registry.instances.filter(({ alias, sandbox }) => !(sandbox && alias === name));
    });
  });
  return sandboxStatus(name, ctx);
}
