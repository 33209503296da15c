import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { cache, scratch, start } from '../support/cli.ts';
import { nodeFor, startN8n } from '../support/n8n.ts';
import { serve } from '../support/stub.ts';

const bin = join(cache, 'tools/queue/bin');

async function freePort() {
  const { port, close } = await serve(() => {});
  await close();
  return String(port);
}

/** Starts a server, waits for the line that says it is ready, and gives a function that ends it. */
async function launch([program, ...args], ready, { env = {}, stopWith = 'SIGINT' } = {}) {
  const { child, output, done } = start(program, args, {
    env: { PATH: process.env.PATH, ...env },
    detached: true,
  });
  async function stop() {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, stopWith);
    await done;
  }
  const log = () => output.stdout + output.stderr;
  const hasAnswer = () => ready.test(log()) || child.exitCode !== null;
  await vi.waitUntil(hasAnswer, { timeout: 600_000, interval: 100 }).catch(() => {});
  if (ready.test(log())) return stop;
  await stop();
  throw new Error(`${program} did not start:\n${log()}`);
}

async function startPostgres(port) {
  // PostgreSQL refuses to run as root. In a user namespace it has another id, and can still read the cache.
  const asUser = process.getuid() === 0 ? ['unshare', '--map-user=1000', '--map-group=1000'] : [];
  const data = join(scratch(), 'data');
  const [program, ...args] = [
    ...asUser,
    join(bin, 'initdb'),
    '-D',
    data,
    '-U',
    'n8n',
    '-A',
    'trust',
    '-E',
    'UTF8',
    '--no-sync',
  ];
  const made = await start(program, args, { env: { PATH: process.env.PATH } }).done;
  if (made.code !== 0) throw new Error(`initdb failed:\n${made.stderr}`);
  const server = [join(bin, 'postgres'), '-D', data, '-p', port, '-h', '127.0.0.1', '-k', '', '-F'];
  return launch([...asUser, ...server], /ready to accept connections/);
}

/** A real n8n in queue mode, on its own PostgreSQL and Redis. It has no worker until `startWorker`. */
export async function startQueueMode(version) {
  if (!existsSync(bin)) throw new Error('PostgreSQL and Redis are missing. Run .ci/setup/queue.sh.');
  const stops = [];
  async function stop() {
    while (stops.length > 0) await stops.pop()();
  }
  try {
    const postgresPort = await freePort();
    stops.push(await startPostgres(postgresPort));
    const redisPort = await freePort();
    const redis = [
      join(bin, 'redis-server'),
      '--port',
      redisPort,
      '--bind',
      '127.0.0.1',
      '--save',
      '',
      '--dir',
      scratch(),
    ];
    stops.push(await launch(redis, /Ready to accept connections/));

    const settings = {
      EXECUTIONS_MODE: 'queue',
      N8N_ENCRYPTION_KEY: 'shared-by-main-and-worker',
      DB_TYPE: 'postgresdb',
      DB_POSTGRESDB_HOST: '127.0.0.1',
      DB_POSTGRESDB_PORT: postgresPort,
      DB_POSTGRESDB_USER: 'n8n',
      DB_POSTGRESDB_DATABASE: 'postgres',
      QUEUE_BULL_REDIS_HOST: '127.0.0.1',
      QUEUE_BULL_REDIS_PORT: redisPort,
    };
    const n8n = await startN8n(version, settings);
    stops.push(n8n.stop);

    async function startWorker() {
      const home = scratch();
      const node = nodeFor(version);
      const env = {
        ...settings,
        PATH: `${join(node, '..')}:/usr/bin:/bin`,
        HOME: home,
        N8N_USER_FOLDER: home,
        N8N_RUNNERS_BROKER_PORT: await freePort(),
        N8N_DIAGNOSTICS_ENABLED: 'false',
        N8N_COMMUNITY_PACKAGES_ENABLED: 'false',
        N8N_LICENSE_AUTO_RENEW_ENABLED: 'false',
        N8N_DISABLED_MODULES: 'mcp-registry',
      };
      const script = join(cache, 'n8n', version, 'node_modules/n8n/bin/n8n');
      stops.push(await launch([node, script, 'worker'], /worker is now ready/, { env, stopWith: 'SIGKILL' }));
    }
    return { ...n8n, startWorker, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
