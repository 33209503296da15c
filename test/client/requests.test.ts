import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { createUser } from '../support/cli.ts';
import { createStub, page, reply, stubKey } from '../support/stub.ts';

const list = 'GET /api/v1/workflows';
const post = ['api', 'POST', '/tags', '--data', '{"name":"a"}', '--yes', '-o', 'json'];
const cut = (_, response) => response.destroy();

async function setUp() {
  const stub = await createStub();
  return { stub, user: createUser(stub.env) };
}

test('every page is followed with its filters, compressed or not, and repeats are dropped', async () => {
  const { stub, user } = await setUp();
  const second = gzipSync(JSON.stringify(page([{ id: 'b' }, { id: 'c' }])));
  stub
    .on(list, page([{ id: 'a' }, { id: 'b' }], 'next+/='))
    .on(list, reply(200, second, { 'content-encoding': 'gzip' }));
  expect((await user.run(['workflows', 'list', '--active', '-o', 'id'])).stdout).toBe('a\nb\nc\n');
  expect(stub.requests[1].query).toMatchObject({ active: 'true', cursor: 'next+/=' });
});

test('a failed page is an error, and a cursor that repeats is too', async () => {
  const { stub, user } = await setUp();
  stub.on(list, page([{ id: 'a' }], 'next')).on(list, reply(500, { message: 'boom' }));
  expect(await user.run(['workflows', 'list', '-o', 'json'])).toMatchObject({ code: 6, stdout: '' });
  stub.on(list, page([{ id: 'a' }], 'same'), { times: 2 });
  expect((await user.run(['workflows', 'list'])).code).toBe(6);
});

test('a read is repeated after a cut connection and after Retry-After', async () => {
  const { stub, user } = await setUp();
  const arrivals = [];
  const noting = (answer) => (request, response) => arrivals.push(Date.now()) && answer(request, response);
  stub
    .on(list, cut)
    .on(list, noting(reply(429, {}, { 'retry-after': '1' })))
    .on(list, noting(reply(200, page([]))));
  expect(await user.json(['workflows', 'list'])).toEqual([]);
  expect(arrivals[1] - arrivals[0]).toBeGreaterThan(950);
});

test.each([
  ['a cut connection', cut, 7],
  ['half a reply', reply(200, '{"id":"1","na'), 7],
  ['a gateway error', reply(502, 'Bad Gateway'), 7],
  ["n8n's own 503", reply(503, { code: 503, message: 'Database is not ready!' }), 6],
  ['a rate limit', reply(429, {}, { 'retry-after': '0' }), 6],
  ['a 200 that is not JSON', reply(200, 'n8n is starting up. Please wait'), 6],
  ['a redirect', reply(307, '', { location: '/api/v1/elsewhere' }), 6],
])('a write is sent once, and is no success after %s', async (_, answer, code) => {
  const { stub, user } = await setUp();
  stub.on('POST /api/v1/tags', answer);
  expect(await user.run(post)).toMatchObject({ code, stdout: '' });
});

test('api reaches only its own instance, and writes only with --yes', async () => {
  const { stub, user } = await setUp();
  for (const path of [
    `${stub.url}/api/v1/tags`,
    '//127.0.0.1/tags',
    '/../../rest/login',
    '/a/%2E%2e/b',
    '/a/.\t./b',
  ]) {
    expect((await user.run(['api', 'GET', path])).code, path).toBe(2);
  }
  expect((await user.run(['api', 'delete', '/tags/1'])).code).toBe(4);
  expect((await user.json(['api', 'DELETE', '/tags/1', '--dry-run'])).dryRun).toBe(true);

  stub.on('GET /api/v1/tags', page([]));
  await user.json(['api', 'GET', '/api/v1/tags?a=1', '--query', "b=it's (a*b)!"]);
  expect(stub.requests[0].url).toBe('/api/v1/tags?a=1&b=it%27s%20%28a%2Ab%29%21');
});

test('api takes the size and start of pages from --query, and names the status of a failed HEAD', async () => {
  const { stub, user } = await setUp();
  stub.on('GET /api/v1/tags', page([])).on('HEAD /api/v1/tags', reply(404, {}));
  await user.json(['api', 'GET', '/tags?limit=7&cursor=abc', '--paginate']);
  expect(stub.requests[0].query).toEqual({ limit: '7', cursor: 'abc' });
  expect((await user.run(['api', 'HEAD', '/tags'])).code).toBe(3);
});

test('a description that a gateway withholds is a fault, and not a server that has none', async () => {
  const { stub, user } = await setUp();
  stub.on('GET /api/v1/docs/swagger-ui-init.js', reply(429, '', { 'retry-after': '3600' }));
  const file = user.write('flow.json', { name: 'a', nodes: [], connections: {} });
  expect((await user.run(['workflows', 'create', '-f', file, '-o', 'json'])).error.code).toBe('rate_limited');
});

test('a key that the server repeats is masked', async () => {
  const { stub, user } = await setUp();
  stub
    .on('GET /api/v1/echo', reply(400, { message: `bad key ${stubKey}` }))
    .on('GET /api/v1/echo', { key: stubKey }, { times: 2 });
  for (const flags of [['-v'], [], ['--jq', '.key | ascii_upcase']]) {
    const { stdout, stderr } = await user.run(['api', 'GET', '/echo', ...flags]);
    expect((stdout + stderr).toLowerCase()).toMatch(/masked:wxyz/);
    expect((stdout + stderr).toLowerCase()).not.toContain(stubKey);
  }
});

test('Ctrl-C ends a waiting request without a stack trace', async () => {
  const { stub, user } = await setUp();
  const { child, done } = user.spawn(['workflows', 'list']);
  stub.on(list, () => child.kill('SIGINT'));
  expect(await done).toMatchObject({
    code: 130,
    stderr: expect.stringMatching(/^Error: Cancelled\.\n.*\n$/),
  });
});
