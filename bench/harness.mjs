import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '..');
export const cache = process.env.N8NCTL_CACHE ?? join(homedir(), '.cache/n8nctl');
export const node24 = process.env.N8NCTL_TEST_NODE24 ?? join(cache, 'tools/node24/bin/node');
export const n8nctl = [process.execPath, join(root, 'bin/n8nctl.cjs')];
export const bareNode = { name: 'node -e 0', argv: [process.execPath, '-e', '0'] };

const cleanUps = [];
export const afterSuite = (step) => cleanUps.push(step);
export async function cleanUp() {
  while (cleanUps.length > 0) await cleanUps.pop()();
}

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'n8nctl-bench-'));
  afterSuite(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A bare environment. Above all it lacks NODE_EXTRA_CA_CERTS, which triples Node 20's start-up. */
export function cleanEnv(extra = {}) {
  const home = scratch();
  return {
    PATH: process.env.PATH,
    HOME: home,
    N8NCTL_HOME: join(home, 'n8nctl'),
    N8NCTL_CACHE: cache,
    ...extra,
  };
}

/** Installs a peer from npm into the cache, once, and gives its package folder. */
export function peer(name, version) {
  const folder = join(cache, 'peers', `${name.replace('/', '-')}@${version}`);
  const installed = join(folder, 'node_modules', name);
  if (!existsSync(installed)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{"private":true}');
    const args = ['install', '--ignore-scripts', '--prefix', folder, `${name}@${version}`];
    execFileSync('npm', args, { stdio: ['ignore', 2, 2] });
  }
  return installed;
}

/** A fresh real n8n for this suite, with these environment variables: { url, key, env, api(method, path, body) }. */
export function sandbox(version = '2.41.1', settings = {}) {
  const env = { ...process.env, N8NCTL_HOME: scratch(), N8NCTL_CACHE: cache };
  const flags = Object.entries(settings).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
  const cli = (...args) =>
    execFileSync(n8nctl[0], [n8nctl[1], 'sandbox', ...args], { env, stdio: ['ignore', 'pipe', 2] });
  cli('up', '--n8n-version', version, '--node', existsSync(node24) ? node24 : process.execPath, ...flags);
  afterSuite(() => cli('down'));

  const [{ url, key }] = JSON.parse(readFileSync(join(env.N8NCTL_HOME, 'instances.json'), 'utf8')).instances;
  async function api(method, path, body) {
    const headers = { 'x-n8n-api-key': key.value, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.status === 204 ? undefined : response.json();
  }
  return { url, key: key.value, env: { N8N_URL: url, N8N_API_KEY: key.value }, api };
}

/** Runs a contender once. It is { argv, env, cwd, stdin, exitCode }, or { run } for an async function. */
export async function timeOnce({ name, run, argv, env, cwd, stdin, exitCode = 0 }) {
  const started = performance.now();
  if (run) await run();
  else {
    const child = spawn(argv[0], argv.slice(1), { env: env ?? { PATH: process.env.PATH }, cwd });
    child.stdin.on('error', () => {}).end(stdin);
    child.stdout.resume();
    const stderr = child.stderr.toArray();
    const code = await new Promise((settle, reject) => child.on('close', settle).on('error', reject));
    if (code !== exitCode) throw new Error(`${name} exited ${code}: ${Buffer.concat(await stderr)}`);
  }
  return performance.now() - started;
}

/** The most memory that a Node contender held, in MB. */
export async function peakMemoryMb(contender) {
  const file = join(scratch(), 'peak');
  const preload = `--require ${JSON.stringify(join(root, 'bench/peak-memory.cjs'))}`;
  await timeOnce({ ...contender, env: { ...contender.env, NODE_OPTIONS: preload, PEAK_MEMORY_FILE: file } });
  return Math.round(Number(readFileSync(file, 'utf8')) / 1024);
}

/**
 * Times the contenders in turn, after one warm-up round, and prints each median with its ratio to the
 * first contender. A contender's `before` runs untimed ahead of each run. Gives the medians, in order.
 */
export async function compare(title, contenders, { runs = 21 } = {}) {
  const times = contenders.map(() => []);
  for (let round = 0; round <= runs; round++) {
    for (const [index, contender] of contenders.entries()) {
      await contender.before?.();
      const ms = await timeOnce(contender);
      if (round > 0) times[index].push(ms);
    }
  }
  const medians = times.map((samples) => samples.sort((a, b) => a - b)[Math.floor(runs / 2)]);
  console.log(`\n${title} (median of ${runs})`);
  for (const [index, { name }] of contenders.entries()) {
    const ratio = (medians[index] / medians[0]).toFixed(2);
    console.log(`  ${name.padEnd(52)} ${medians[index].toFixed(1).padStart(9)} ms ${ratio.padStart(8)}x`);
  }
  return medians;
}

/** Prints a figure beside its target: { atLeast } or { atMost }. */
export function target(name, figure, { atLeast, atMost }) {
  const isMet = atLeast === undefined ? figure <= atMost : figure >= atLeast;
  const goal = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  console.log(`  ${isMet ? 'met   ' : 'MISSED'} ${name}: ${Number(figure.toFixed(2))} (target: ${goal})`);
}
