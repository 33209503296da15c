import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { cache, createUser } from './cli.ts';

export const newest = '2.41.1';
export const middle = '2.8.4';
export const oldest = '1.123.81';

/** N8NCTL_TEST_VERSIONS=2.41.1 narrows the tests that run on every version. */
export const versions = process.env.N8NCTL_TEST_VERSIONS?.split(',') ?? [newest, middle, oldest];

/** Where `.ci/run` puts Node 24, unless N8NCTL_TEST_NODE24 names another. */
export const node24 = process.env.N8NCTL_TEST_NODE24 ?? join(cache, 'tools/node24/bin/node');

/** The Node that runs this n8n: 2.41 needs Node 24. */
export const nodeFor = (version) => (version === newest && existsSync(node24) ? node24 : process.execPath);

/** Starts a fresh real n8n through `sandbox up`. `settings` are n8n's environment variables. */
export async function startN8n(version, settings = {}) {
  // Installing needs the machine's npm configuration.
  const owner = createUser({ ...process.env, N8N_URL: '', N8NCTL_INSTANCE: '', N8NCTL_AGENT_POLICY: '' });
  const asOwner = { env: { N8NCTL_HOME: owner.home } };
  const flags = Object.entries(settings).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
  const up = () =>
    owner.json(['sandbox', 'up', '--n8n-version', version, '--node', nodeFor(version), ...flags], asOwner);
  const { url, pid, owner: login } = await up();
  const key = JSON.parse(readFileSync(join(owner.home, 'instances.json'), 'utf8')).instances[0].key.value;

  return {
    version,
    url,
    key,
    pid,
    login,
    env: { N8N_URL: url, N8N_API_KEY: key },
    /** The public API without n8nctl in between, for setting up and for checking. Throws unless 2xx. */
    async api(method, path, body) {
      const response = await fetch(`${url}/api/v1${path}`, {
        method,
        headers: { 'x-n8n-api-key': key, 'content-type': 'application/json' },
        body: body && JSON.stringify(body),
      });
      const text = await response.text();
      if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
      return text ? JSON.parse(text) : undefined;
    },
    /** Starts it again, with its data, after it was killed. */
    restart: up,
    stop: () => owner.json(['sandbox', 'down'], asOwner),
  };
}

/** A fresh n8n for the surrounding describe block. The object is filled in before the first test. */
export function useN8n(version, settings) {
  const n8n = {};
  beforeAll(async () => {
    Object.assign(n8n, await startN8n(version, settings));
  });
  afterAll(() => n8n.stop?.());
  return n8n;
}
