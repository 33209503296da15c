import { execFileSync, spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { CliError, messageOf, systemCode } from '../errors.ts';
import type { Env } from '../surroundings.ts';
import { poll } from '../time.ts';
import type { Runtime } from './runtime.ts';

/** A process id alone may have passed to another program since; with its start time it cannot. */
export interface Started {
  pid: number;
  since: string;
}

const withoutOutboundCalls = {
  N8N_DIAGNOSTICS_ENABLED: 'false',
  N8N_VERSION_NOTIFICATIONS_ENABLED: 'false',
  N8N_VERSION_NOTIFICATIONS_WHATS_NEW_ENABLED: 'false',
  N8N_TEMPLATES_ENABLED: 'false',
  N8N_DYNAMIC_BANNERS_ENABLED: 'false',
  N8N_COMMUNITY_PACKAGES_ENABLED: 'false',
  N8N_VERIFIED_PACKAGES_ENABLED: 'false',
  N8N_LICENSE_AUTO_RENEW_ENABLED: 'false',
};

/** Checks that the port is free, or finds a free one for 0. */
export function freePort(port: number): Promise<number> {
  return new Promise((resolve, reject) => {
    const server = createServer().once('error', (error) => {
      const cause = systemCode(error) === 'EADDRINUSE' ? 'is in use' : `cannot be used (${messageOf(error)})`;
      reject(
        new CliError('refused', `Port ${port} ${cause}.`, 'Choose another with --port.', {
          code: 'conflict',
        }),
      );
    });
    server.listen(port, '127.0.0.1', () => {
      const { port: found } = server.address() as AddressInfo;
      server.close(() => resolve(found));
    });
  });
}

/** The process's state and its start time. Small Linux images have no `ps`, and other systems no /proc. */
function describeProcess(pid: number): [state?: string, since?: string] {
  if (process.platform === 'linux') {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    return [fields[0], fields[19]];
  }
  const env = { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' };
  const line = execFileSync('ps', ['-o', 'stat=,lstart=', '-p', String(pid)], { env, encoding: 'utf8' });
  const [state, ...since] = line.trim().split(/\s+/);
  return [state, since.join(' ')];
}

function startTimeOf(pid: number): string | undefined {
  try {
    const [state, since] = describeProcess(pid);
    return state?.startsWith('Z') ? undefined : since;
  } catch {
    return undefined;
  }
}

export const isRunning = (started: Started | undefined): started is Started =>
  started !== undefined && startTimeOf(started.pid) === started.since;

export interface Launch {
  script: string;
  version: string;
  runtime: Runtime;
  folder: string;
  port: number;
  settings: Env;
}

export const logFile = (folder: string): string => join(folder, 'n8n.log');

/** n8n starts only once `note` has recorded its process, so that no crash leaves one that nobody knows of. */
export async function startN8n(launch: Launch, note: (started: Started) => Promise<void>): Promise<Started> {
  const { script, version, runtime, folder, port, settings } = launch;
  const [major = 0, minor = 0] = version.split('.').map(Number);
  // Nothing is inherited: the caller's DB_* or N8N_* variables may well describe a real installation.
  const env = {
    PATH: runtime.searchPath,
    HOME: folder,
    N8N_USER_FOLDER: folder,
    N8N_LISTEN_ADDRESS: '127.0.0.1',
    N8N_HOST: '127.0.0.1',
    N8N_PORT: String(port),
    N8N_RUNNERS_BROKER_PORT: String(await freePort(0)),
    N8N_SECURE_COOKIE: 'false',
    ...withoutOutboundCalls,
    // This module fetches a list from the internet. A release that lacks it refuses to start with it named.
    ...((major > 2 || (major === 2 && minor >= 41)) && { N8N_DISABLED_MODULES: 'mcp-registry' }),
    // The newer expression engine needs a native module that is not shipped for older Nodes.
    ...(runtime.major < 22 && { N8N_EXPRESSION_ENGINE: 'legacy' }),
    ...settings,
  };
  const log = openSync(logFile(folder), 'w', 0o600);
  const child = spawn('/bin/sh', ['-c', 'read -r go && exec "$@"', 'sh', runtime.path, script, 'start'], {
    cwd: folder,
    env,
    detached: true,
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  child.unref();
  const pid = child.pid as number;
  const started = { pid, since: startTimeOf(pid) ?? '' };
  try {
    await note(started);
    child.stdin?.write('\n');
  } finally {
    child.stdin?.end();
  }
  return started;
}

/** Ends n8n and its task runners, which share its process group. */
export async function stopN8n(started: Started | undefined, gracefully: boolean): Promise<void> {
  if (!isRunning(started)) return;
  const signalGroup = async (name: NodeJS.Signals) => {
    try {
      process.kill(-started.pid, name);
    } catch {
      // The group has already gone.
    }
    const patience = { timeoutMs: 15_000, signal: new AbortController().signal };
    await poll(async () => !isRunning(started) || undefined, patience);
  };
  if (gracefully) await signalGroup('SIGTERM');
  await signalGroup('SIGKILL');
}
