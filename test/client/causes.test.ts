import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer as createHttpsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { transportError } from '../../src/core/http/failure.ts';
import { createUser, scratch } from '../support/cli.ts';
import { createStub, page, reply, serve, stubKey } from '../support/stub.ts';

const list = 'GET /api/v1/workflows';
const expiredKey = `e30.${Buffer.from('{"exp":1000000000}').toString('base64url')}.signature`;

async function causeOf(env, ...flags) {
  const { code, error } = await createUser(env).run(['instances', 'test', '-o', 'json', ...flags]);
  return [code, error.code];
}

test.each([
  ['a login page', reply(200, '<form><input type="password"></form>'), [6, 'login_page']],
  ['a starting n8n', reply(200, 'n8n is starting up. Please wait'), [6, 'starting']],
  ['a wrong path', reply(404, '<pre>Cannot GET /api/v1/workflows</pre>'), [6, 'wrong_path']],
  ['a redirect', reply(302, '', { location: 'https://sso.example.com/login' }), [6, 'redirect']],
  ['JSON from something else', reply(200, { hello: 'world' }), [6, 'not_n8n']],
  ['a wrong key', reply(401, { message: 'unauthorized' }), [5, 'unauthorized']],
  ['a missing scope', reply(403, { message: 'Forbidden' }), [5, 'forbidden']],
])('%s is named', async (_, answer, cause) => {
  const stub = (await createStub()).on(list, answer);
  expect(await causeOf(stub.env)).toEqual(cause);
});

test('an expired key, a silent server and a closed port are named', async () => {
  const stub = (await createStub()).on(list, reply(401, { message: 'unauthorized' }));
  expect(await causeOf({ ...stub.env, N8N_API_KEY: expiredKey })).toEqual([5, 'key_expired']);

  const silent = await serve(() => {});
  const env = { N8N_URL: silent.url, N8N_API_KEY: stubKey };
  expect(await causeOf(env, '--timeout', '200ms')).toEqual([6, 'timeout']);
  await silent.close();
  expect(await causeOf(env)).toEqual([6, 'connection_refused']);
});

test.each([
  ['ENOTFOUND', {}, 'dns', 'n8n.invalid does not resolve'],
  ['EPERM', {}, 'network', 'sandbox'],
  ['EAI_AGAIN', { CODEX_SANDBOX_NETWORK_DISABLED: '1' }, 'network', 'sandbox'],
])('%s under %j is named', (code, env, cause, words) => {
  const failure = Object.assign(new Error('failed'), { code, hostname: 'n8n.invalid' });
  expect(transportError(failure, new URL('https://n8n.invalid'), false, env)).toMatchObject({
    code: cause,
    message: expect.stringContaining(words),
  });
});

test('a private certificate fails until its CA is given, also through a proxy', async () => {
  const folder = scratch();
  const [keyFile, caFile] = [join(folder, 'key.pem'), join(folder, 'ca.pem')];
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];
  execFileSync('openssl', ['req', '-x509', ...newKey, ...subject, '-keyout', keyFile, '-out', caFile], {
    stdio: 'ignore',
  });
  const stub = await createStub((handle) =>
    createHttpsServer({ key: readFileSync(keyFile), cert: readFileSync(caFile) }, handle),
  );
  const url = `https://127.0.0.1:${stub.port}`;
  expect(await causeOf({ ...stub.env, N8N_URL: url })).toEqual([6, 'tls']);

  const tunnels = [];
  const proxy = await serve(reply(500));
  onTestFinished(proxy.close);
  proxy.server.on('connect', (request, client) => {
    tunnels.push(request.url);
    const server = connect(stub.port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    client
      .on('error', () => {})
      .pipe(server.on('error', () => {}))
      .pipe(client);
  });
  const user = createUser();
  await user.register('private', { url, key: stubKey }, '--ca-file', caFile);
  stub.on(list, page([]), { times: 3 });
  for (const env of [{}, { HTTPS_PROXY: proxy.url }, { HTTPS_PROXY: proxy.url, NO_PROXY: '127.0.0.1' }]) {
    await user.json(['workflows', 'list'], { env });
  }
  expect(tunnels).toEqual([`127.0.0.1:${stub.port}`]);
});

test('plain HTTP goes through HTTP_PROXY, and asks for compression', async () => {
  const proxy = (await createStub()).on(list, page([]));
  const env = { N8N_URL: 'http://n8n.invalid', N8N_API_KEY: stubKey, HTTP_PROXY: proxy.url };
  await createUser(env).json(['workflows', 'list']);
  expect(proxy.requests[0]).toMatchObject({
    url: expect.stringMatching(/^http:\/\/n8n\.invalid\//),
    headers: { 'accept-encoding': 'gzip, br' },
  });
});

test.each(['http', 'https'])('a proxy that wants a login is named, and %s got nothing', async (scheme) => {
  const proxy = await serve(reply(407));
  onTestFinished(proxy.close);
  proxy.server.on('connect', (_, client) => client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n'));
  const env = { N8N_URL: `${scheme}://n8n.invalid`, N8N_API_KEY: stubKey, HTTP_PROXY: proxy.url };
  const { code, error } = await createUser(env).run(['tags', 'create', 'new', '-o', 'json']);
  expect([code, error.code]).toEqual([6, 'proxy']);
  expect(error.hint).toContain('user:password@');
});
