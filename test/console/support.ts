import { request } from 'node:http';
import { expect, vi } from 'vitest';

export const patience = { timeout: 50_000, interval: 25 };

/** Waits for a started command to print the console's URL. */
export async function consoleOf(process) {
  const printed = () => /http:\S+\?token=\w+/.exec(process.output.stdout + process.output.stderr)?.[0];
  await vi.waitFor(() => expect(printed(), process.output.stderr).toBeDefined(), patience);
  const url = printed();
  const { port, searchParams } = new URL(url);
  const token = searchParams.get('token');

  /** One request, with exactly these headers beside Host and the token. A list is sent as chunks. */
  function send(method, path, { body, headers, withToken = true, ...options } = {}) {
    const authorization = withToken && { authorization: `Bearer ${token}` };
    const target = { host: '127.0.0.1', port, method, path, agent: false, ...options };
    return new Promise((resolve, reject) => {
      const outgoing = request({ ...target, headers: { ...authorization, ...headers } }, async (reply) => {
        const text = Buffer.concat(await reply.toArray()).toString();
        const json = reply.headers['content-type']?.includes('json') ? JSON.parse(text) : undefined;
        resolve({ status: reply.statusCode, headers: reply.headers, text, json });
      }).on('error', reject);
      if (!Array.isArray(body)) return outgoing.end(typeof body === 'object' ? JSON.stringify(body) : body);
      for (const chunk of body) outgoing.write(chunk);
      outgoing.end();
    });
  }

  function stop() {
    process.child.kill('SIGINT');
    return process.done;
  }
  return { url, port, token, send, stop, output: process.output };
}

export const startConsole = (user, ...flags) => consoleOf(user.spawn(['console', '--no-open', ...flags]));
