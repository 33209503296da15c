import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished } from 'vitest';
import { launcher } from '../support/cli.ts';

export const largestReply = 24_000;

/** The official client, on a server that this user starts. It is closed when the test ends. */
export async function connect(user, flags = [], { env, cwd = user.cwd, command, ...clientOptions } = {}) {
  const [program, ...args] = command ?? [process.execPath, launcher, 'mcp', 'start', ...flags];
  const client = new Client({ name: 'test', version: '1' }, clientOptions);
  await client.connect(
    new StdioClientTransport({ command: program, args, cwd, env: { ...user.env, ...env } }),
  );
  onTestFinished(() => client.close());

  /** Gives { isError, json, notes, text }, and holds every reply to the size limit. */
  async function call(name, args = {}, options = undefined) {
    const result = await client.callTool({ name, arguments: args }, { timeout: 240_000, ...options });
    expect(Buffer.byteLength(JSON.stringify({ jsonrpc: '2.0', id: 1000, result }))).toBeLessThan(
      largestReply,
    );
    const [json, { notes } = { notes: [] }] = result.content.map(({ text }) => JSON.parse(text));
    return { isError: result.isError, json, notes, text: JSON.stringify(result) };
  }

  return {
    client,
    call,
    /** The result of a call that must succeed. */
    async ok(name, args) {
      const { isError, json, text } = await call(name, args);
      expect(isError, text).toBe(false);
      return json;
    },
    /** The error of a call that must fail. */
    async error(name, args) {
      const { isError, json, text } = await call(name, args);
      expect(isError, text).toBe(true);
      return json.error;
    },
    async tools() {
      const { tools } = await client.listTools();
      return Object.fromEntries(tools.map((tool) => [tool.name, tool]));
    },
  };
}

/** The part that the first marker in a value names. */
export const partIn = (value) => /\[n8nctl-shortened[^\]]* part ([\w-]+)\]/.exec(JSON.stringify(value))?.[1];

/** The opening exchange and then these requests, as a script pipes them in: without a last line end. */
export function piped(...requests) {
  const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'sh', version: '1' } };
  return [
    { id: 0, method: 'initialize', params: hello },
    { method: 'notifications/initialized' },
    ...requests.map(([method, params], index) => ({ id: index + 1, method, params })),
  ]
    .map((message) => JSON.stringify({ jsonrpc: '2.0', ...message }))
    .join('\n');
}

/** A server's replies, in the order of their requests. */
export const repliesIn = (stdout) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .sort((a, b) => a.id - b.id);
