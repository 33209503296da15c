import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { afterAll } from 'vitest';
import { tryParseJson } from '../../src/core/json.ts';

export const root = resolve(import.meta.dirname, '../..');
export const launcher = join(root, 'bin/n8nctl.cjs');
/** Holds installs of n8n and other tools from one run to the next. */
export const cache = process.env.N8NCTL_CACHE ?? join(homedir(), '.cache/n8nctl');

const scratchFolders = [];
afterAll(() => {
  for (const folder of scratchFolders.splice(0)) rmSync(folder, { recursive: true, force: true });
});

/** A new empty folder, removed when the test file ends. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'n8nctl-test-')));
  scratchFolders.push(folder);
  return folder;
}

/** Starts a program. `done` gives { code, signal, stdout, stderr, json, error }. */
export function start(program, args, { stdin, ...options }) {
  const child = spawn(program, args, options);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {});
  if (stdin !== 'open') child.stdin.end(stdin);
  const done = new Promise((settle, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      const result = { code, signal, ...output };
      // Where there is no JSON, the assertion that fails shows what was printed in its place.
      const parsed = (text) => (tryParseJson(text) === undefined ? { output } : JSON.parse(text));
      Object.defineProperty(result, 'json', { get: () => parsed(output.stdout) });
      Object.defineProperty(result, 'error', { get: () => parsed(output.stderr).error ?? { output } });
      settle(result);
    });
  });
  return { child, output, done };
}

/**
 * A user of the built command, with a home and a working folder of their own and nothing inherited.
 * Options of each call: { env, stdin (text, or 'open'), cwd }.
 */
export function createUser(baseEnv = {}) {
  const base = scratch();
  const home = join(base, 'home');
  const cwd = join(base, 'work');
  mkdirSync(cwd);
  const env = {
    PATH: process.env.PATH,
    HOME: base,
    N8NCTL_HOME: home,
    N8NCTL_CACHE: cache,
    ...baseEnv,
  };
  const spawnCli = (args, options = {}) =>
    start(process.execPath, [launcher, ...args], { cwd, ...options, env: { ...env, ...options.env } });
  const run = (args, options) => spawnCli(args, options).done;

  return {
    home,
    cwd,
    env,
    spawn: spawnCli,
    run,
    /** Runs with `-o json`, insists on exit 0, and gives the parsed result. */
    async json(args, options) {
      const result = await run([...args, '-o', 'json'], options);
      if (result.code !== 0) {
        throw new Error(`n8nctl ${args.join(' ')} exited ${result.code}\n${result.stderr}${result.stdout}`);
      }
      return result.json;
    },
    /** Writes text, bytes or JSON into the working folder, and gives the name back. */
    write(name, content) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
      writeFileSync(join(cwd, name), isRaw ? content : JSON.stringify(content, null, 2));
      return name;
    },
    /** Registers a stub or a real n8n: anything with { url, key }. */
    register(alias, { url, key }, ...flags) {
      return this.json(['instances', 'add', alias, '--url', url, '--api-key-stdin', ...flags], {
        stdin: key,
      });
    },
  };
}
