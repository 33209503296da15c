import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createUser } from '../support/cli.ts';
import { createStub, page, reply, stubKey } from '../support/stub.ts';
import { consoleOf, patience, startConsole } from './support.ts';

const user = createUser();
const web = {};
beforeAll(async () => {
  Object.assign(web, await startConsole(user));
});
afterAll(() => web.stop());

const api = (command, body, options) => web.send('POST', `/api/${command}`, { body, ...options });
const aliases = async () => (await api('instances/list')).json.result.map(({ alias }) => alias);
/** Stored or compared, and never called. */
const unused = 'http://n8n.invalid';

/** The status of an attempt to add an instance, which must not have worked. */
async function refusedAdd(options) {
  const { status } = await api('instances/add', { alias: 'intruder', url: unused, apiKey: stubKey }, options);
  expect(await aliases()).not.toContain('intruder');
  return status;
}

describe('the fence', () => {
  test('serves nothing without the token', async () => {
    for (const path of [
      '/',
      '/state',
      '/health',
      '/drawing',
      '/favicon.ico',
      '/?token=',
      '/?token=wrong',
      '//',
    ])
      expect((await web.send('GET', path, { withToken: false })).status, path).toBe(401);
    expect(await refusedAdd({ withToken: false })).toBe(401);
    expect(await refusedAdd({ headers: { authorization: `Bearer ${web.token.slice(1)}` } })).toBe(401);
    expect((await web.send('GET', `/?token=${web.token}`, { withToken: false })).status).toBe(200);
  });

  // Only Linux answers on all of 127.0.0.0/8.
  test.runIf(process.platform === 'linux')(
    'listens on 127.0.0.1 only, and checks the address of the caller',
    async () => {
      const hexPort = Number(web.port).toString(16).toUpperCase().padStart(4, '0');
      const listening = ['/proc/net/tcp', '/proc/net/tcp6']
        .filter((table) => existsSync(table))
        .flatMap(
          (table) =>
            readFileSync(table, 'utf8').match(new RegExp(`\\w+(?=:${hexPort} 0+:0000 0A)`, 'g')) ?? [],
        );
      expect(listening).toEqual(['0100007F']);
      expect(await refusedAdd({ localAddress: '127.0.0.2' })).toBe(403);
    },
  );

  test('checks Host', async () => {
    const hosts = [
      'example.com:PORT',
      '127.0.0.1.example.com:PORT',
      'localhost.example.com:PORT',
      '127.0.0.1',
      'localhost:1',
    ];
    for (const host of hosts)
      expect(await refusedAdd({ headers: { host: host.replace('PORT', web.port) } }), host).toBe(403);
    expect((await web.send('GET', '/', { headers: { host: `localhost:${web.port}` } })).status).toBe(200);
  });

  test('checks Origin', async () => {
    for (const origin of [
      'https://example.com',
      'null',
      'http://127.0.0.1',
      `https://127.0.0.1:${web.port}`,
      '',
    ])
      expect(await refusedAdd({ headers: { origin } }), origin).toBe(403);
    expect(
      (await api('instances/list', {}, { headers: { origin: `http://127.0.0.1:${web.port}` } })).status,
    ).toBe(200);
  });

  test.each(['cross-site', 'same-site'])('refuses Sec-Fetch-Site: %s', async (site) => {
    expect(await refusedAdd({ headers: { 'sec-fetch-site': site } })).toBe(403);
  });

  test.each([
    'Forwarded',
    'Via',
    'X-Forwarded-For',
    'X-Forwarded-Host',
    'X-Forwarded-Proto',
    'X-Real-IP',
    'CF-Connecting-IP',
  ])('refuses %s', async (name) => {
    expect(await refusedAdd({ headers: { [name]: '127.0.0.1' } })).toBe(403);
  });

  test('caps a body at 256 KiB, whether or not its length is announced', async () => {
    const full = '{}'.padEnd(256 * 1024);
    const keptOpen = { headers: { connection: 'keep-alive' } };
    expect((await api('instances/list', full)).status).toBe(200);
    expect((await api('instances/list', `${full} `, keptOpen)).status).toBe(413);
    expect((await api('instances/list', [full, ' '], keptOpen)).status).toBe(413);
  });

  test('sends every reply as no-store, under a strict policy', async () => {
    const replies = [
      web.send('GET', '/'),
      api('instances/list'),
      api('nothing'),
      web.send('GET', '/', { withToken: false }),
    ];
    for (const { headers } of await Promise.all(replies)) {
      expect(headers).toMatchObject({ 'cache-control': 'no-store', 'referrer-policy': 'no-referrer' });
      expect(headers['content-security-policy']).toMatch(/^default-src 'none'; .*frame-ancestors 'none'/);
      expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|http/);
      expect(headers['access-control-allow-origin']).toBeUndefined();
    }
  });
});

describe('what a request can reach', () => {
  test.each(['workflows/delete', 'api', 'trigger/init', 'constructor'])('is not %s', async (command) => {
    expect((await api(command)).status).toBe(404);
  });

  test.each(['apiKeyCommand', 'apiKeyEnv', 'caFile', 'headerEnv'])('is not the field %s', async (field) => {
    const { status, json } = await api('instances/add', { alias: 'other', url: unused, [field]: 'x' });
    expect([status, json.error.message]).toEqual([
      400,
      `The console does not offer "${field}" for instances add.`,
    ]);
  });

  test('is no file', async () => {
    user.write('flow.json', { nodes: [] });
    for (const workflow of ['flow.json', './flow.json', '-']) {
      const { json } = await web.send('GET', `/drawing?workflow=${workflow}`);
      expect(json.error.message).toBe('"workflow" must be an id.');
    }
  });

  test.each(['{', '[]', '{"alias":"a","url":"http://a","apiKey":5}'])(
    'is refused for the body %s',
    async (body) => {
      expect((await api('instances/add', body)).status).toBe(400);
    },
  );
});

test('a key is kept by a blank edit, needed again for a new URL, and never sent back', async () => {
  const stub = await createStub();
  const added = await api('instances/add', { alias: 'prod', url: stub.url, apiKey: stubKey });
  expect(added.json.result.apiKey).toBe('****wxyz');

  const edited = await api('instances/update', {
    alias: 'prod',
    url: stub.url,
    apiKey: '',
    description: 'Live',
  });
  const moved = await api('instances/update', { alias: 'prod', url: unused, apiKey: '' });
  expect(moved.json.error.code).toBe('no_key');

  stub.on('GET /api/v1/workflows', page([])).on('GET /', reply(404));
  const tested = await api('instances/test', { alias: 'prod' });
  expect(tested.json.result).toMatchObject({ ok: true, url: stub.url });
  expect(stub.requests[0].headers['x-n8n-api-key']).toBe(stubKey);

  stub.on('GET /api/v1/workflows', reply(400, { message: `bad key ${stubKey}` }));
  const echoed = await api('instances/test', { alias: 'prod' });
  expect(echoed.text).toContain('bad key');
  for (const { text } of [added, edited, moved, tested, echoed]) expect(text).not.toContain(stubKey);
  expect(await user.json(['instances', 'list'])).toMatchObject([{ alias: 'prod', description: 'Live' }]);
});

describe('the command', () => {
  test('gives the browser a URL that works once, has a new token, and exits 0 on Ctrl-C', async () => {
    const browser = join(
      user.cwd,
      user.write('browser', '#!/bin/sh\necho "$1" > opened.tmp; mv opened.tmp opened\n'),
    );
    chmodSync(browser, 0o755);
    const second = await consoleOf(user.spawn(['console'], { env: { BROWSER: browser } }));
    onTestFinished(second.stop);
    await expect.poll(() => existsSync(join(user.cwd, 'opened')), patience).toBe(true);
    const { search } = new URL(readFileSync(join(user.cwd, 'opened'), 'utf8'));
    const visit = () => second.send('GET', `/${search}`, { withToken: false });

    expect(search).not.toContain(second.token);
    expect((await visit()).headers.location).toBe(`/?token=${second.token}`);
    expect((await visit()).status).toBe(401);
    expect(second.token).not.toBe(web.token);
    expect((await second.stop()).code).toBe(0);
  });

  test('names a port that is taken or impossible', async () => {
    for (const [port, cause] of [
      [web.port, 'it is in use'],
      ['70000', 'ports end at 65535'],
    ]) {
      const { code, stderr } = await user.run(['console', '--no-open', '--port', port]);
      expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
    }
  });

  test('is denied to agents, and starts nothing in a dry run', async () => {
    expect((await user.run(['console'], { env: { N8NCTL_AGENT_POLICY: 'default' } })).code).toBe(4);
    expect(await user.json(['console', '--dry-run'])).toMatchObject({ dryRun: true });
  });
});
