import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { createUser } from '../support/cli.ts';
import { serve } from '../support/stub.ts';

export const token = 'hook-token-0123456789';

export const until = (check) => vi.waitUntil(check, { timeout: 50_000, interval: 25 });

export const hook = (id, url, more = {}) => ({
  id,
  kind: 'webhook',
  token,
  sink: { kind: 'http', url },
  ...more,
});

export const procedure = (id, command, more = {}) => ({ id, kind: 'procedure', command, ...more });

/** A zombie has ended too, and a container may have nothing that collects them. */
export function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** An HTTP sink that keeps what it is sent. `answer` may give a status, and may take its time. */
export async function receiver(answer = () => 200) {
  const events = [];
  const requests = [];
  const server = await serve(async (request, response) => {
    requests.push(request);
    events.push(JSON.parse(request.text));
    response.writeHead((await answer(events.at(-1), request)) ?? 200).end('thanks');
  });
  onTestFinished(server.close);
  return { url: server.url, events, requests };
}

/** A user with a trigger file in the working folder, and the state in ./state. */
export function createHub(config, env) {
  const user = createUser(env);
  const path = (name) => join(user.cwd, name);
  const argsOf = (args) => ['trigger', ...args, '--config', 'triggers.yaml'];

  const hub = {
    user,
    path,
    ledger: path('state/ledger.jsonl'),
    configure(settings) {
      const text = typeof settings === 'string' ? settings : stringify({ stateDir: 'state', ...settings });
      renameSync(path(user.write('triggers.new', text)), path('triggers.yaml'));
    },
    run: (...args) => user.run(argsOf(args)),
    json: (...args) => user.json(argsOf(args)),
    history: (...args) => hub.json('history', '--all', ...args),
    lines: (name) =>
      existsSync(path(name)) ? readFileSync(path(name), 'utf8').split('\n').slice(0, -1) : [],
    spawn(...args) {
      const started = user.spawn(argsOf(args));
      onTestFinished(() => kill(started, 'SIGKILL'));
      return started;
    },
    serve: (...args) => listening(hub.spawn('serve', '--listen', '127.0.0.1:0', ...args)),
  };
  hub.configure(config);
  return hub;
}

export function kill(started, signal) {
  started.child.kill(signal);
  return started.done;
}

export async function listening(started) {
  const url = await until(() => {
    if (started.child.exitCode !== null) throw new Error(started.output.stderr);
    return /Listening on (\S+),/.exec(started.output.stderr)?.[1];
  });
  return {
    ...started,
    url,
    stop: () => kill(started, 'SIGTERM'),
    async post(path, body = {}, headers = { 'x-trigger-token': token }) {
      const isRaw = typeof body === 'string' || Buffer.isBuffer(body);
      const request = { method: 'POST', headers, body: isRaw ? body : JSON.stringify(body) };
      const response = await fetch(`${url}/hook/${path}`, request);
      return { code: response.status, ...(await response.json()) };
    },
  };
}
