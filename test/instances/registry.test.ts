import { chmodSync, linkSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { normaliseUrl } from '../../src/core/instances/instance.ts';
import { createUser, root } from '../support/cli.ts';
import { createStub, page, serve } from '../support/stub.ts';

const key = 'a-long-secret-key-for-prod-9876';
const prod = { url: 'https://n8n.example.com/team/api/v1/', key };
const registryOf = (user) => join(user.home, 'instances.json');
const storedIn = (user) => JSON.parse(readFileSync(registryOf(user), 'utf8'));

test('the registry is private, and output shows no more than the end of a secret', async () => {
  const user = createUser({ GATE: 'gateway-secret-value-4321' });
  const added = await user.register('prod', { ...prod, key: `${key}\r\n` }, '--header-env', 'CF-Access=GATE');
  expect(added).toMatchObject({
    url: 'https://n8n.example.com/team',
    default: true,
    apiKey: '****9876',
    headers: { 'cf-access': '****4321' },
  });
  expect([user.home, registryOf(user)].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(storedIn(user)).toMatchObject({ version: 1, instances: [{ key: { value: key } }] });
});

test('a registry that 0.1.0 wrote opens whole, also after an editor gave it a BOM and CRLF', async () => {
  const user = createUser();
  const text = readFileSync(join(root, 'test/fixtures/home-1/instances.json'), 'utf8');
  user.write('../home/instances.json', `\ufeff${text.replaceAll('\n', '\r\n')}`);
  expect(await user.json(['instances', 'list'])).toMatchObject([
    {
      alias: 'prod',
      apiKey: '****abcd',
      description: 'Café',
      headers: { 'x-gate': '****efgh' },
      policy: 'no-destructive',
    },
    { alias: 'ci', apiKey: '$CI_KEY', default: true },
    { alias: 'vault', keySource: 'command', policy: 'read-only' },
  ]);
  await user.json(['instances', 'use', 'ci']);
  expect(storedIn(user).instances).toMatchObject(JSON.parse(text).instances);
});

test('an update keeps the key, but a new URL needs it again and drops what belonged to the old server', async () => {
  const user = createUser();
  await user.register('prod', prod, '--header', 'X-Gate: open', '--webhook-url', 'https://hooks.example.com');
  await user.json(['instances', 'update', 'prod', '--description', 'Live']);
  expect(storedIn(user).instances[0]).toMatchObject({
    key: { value: key },
    description: 'Live',
    headers: { 'x-gate': 'open' },
  });

  const move = ['instances', 'update', 'prod', '--url', 'https://other.example.com'];
  expect((await user.run(move)).code).toBe(2);
  const moved = await user.json([...move, '--api-key-stdin'], { stdin: key });
  expect([moved.headers, moved.webhookUrl]).toEqual([undefined, undefined]);
});

test('20 parallel adds lose none, and the first that remains takes over as the default', async () => {
  const user = createUser();
  await user.register('first', prod);
  await Promise.all(Array.from({ length: 20 }, (_, n) => user.register(`n${n}`, prod)));
  const { instances } = storedIn(user);
  expect(instances.length).toBe(21);
  expect((await user.json(['instances', 'remove', 'first'])).newDefault).toBe(instances[1].alias);
});

test('a corrupt registry is moved aside, and a newer one is left alone', async () => {
  const user = createUser();
  mkdirSync(user.home);
  writeFileSync(registryOf(user), '{"version":1,"instances":[{"al');
  expect((await user.run(['tags', 'create', 'a', '--dry-run'])).code).toBe(2);
  const corrupt = await user.run(['instances', 'list', '-o', 'json']);
  expect([corrupt.json, corrupt.stderr]).toEqual([
    [],
    expect.stringContaining('corrupt (it is not valid JSON)'),
  ]);
  expect(readdirSync(user.home)).toEqual([expect.stringMatching(/^instances\.json\.corrupt-\d{8}T\d{9}Z$/)]);

  writeFileSync(registryOf(user), '{"version":2}');
  const newer = await user.run([
    'instances',
    'add',
    'a',
    '--url',
    prod.url,
    '--api-key-env',
    'KEY',
    '-o',
    'json',
  ]);
  expect([newer.code, newer.error.code, storedIn(user)]).toEqual([2, 'newer_format', { version: 2 }]);
});

test('a registry that cannot be read is an error, and is not taken for corrupt', async () => {
  const user = createUser();
  mkdirSync(registryOf(user), { recursive: true });
  chmodSync(user.home, 0o700);
  expect((await user.run(['instances', 'list'])).code).toBe(2);
  expect(readdirSync(user.home)).toEqual(['instances.json']);
});

test('the registry is refused as an input file under any name', async () => {
  const user = createUser();
  await user.register('prod', prod);
  linkSync(registryOf(user), join(user.cwd, 'innocent.json'));
  for (const file of [registryOf(user), 'innocent.json']) {
    expect((await user.run(['workflows', 'create', '--file', file])).code).toBe(4);
  }
});

test('a key typed as a flag is refused and not repeated', async () => {
  const { code, stderr } = await createUser().run([
    'instances',
    'add',
    'a',
    '--url',
    prod.url,
    `--api-key=${key}`,
  ]);
  expect([code, stderr.includes(key), stderr]).toEqual([
    2,
    false,
    expect.stringContaining('No flag takes a key'),
  ]);
});

test('the instance is chosen by flag, variable, URL pair and default, and keys are never mixed', async () => {
  const stub = await createStub();
  const user = createUser({ FROM_ENV: 'key-from-a-variable' });
  await user.register('stored', { url: `${stub.url}/stored`, key });
  await user.json(['instances', 'add', 'env', '--url', `${stub.url}/env`, '--api-key-env', 'FROM_ENV']);
  await user.json([
    'instances',
    'add',
    'cmd',
    '--url',
    `${stub.url}/cmd`,
    '--api-key-command',
    'echo key-from-a-command',
  ]);
  const pair = { N8N_URL: `${stub.url}/pair`, N8N_API_KEY: 'key-of-the-pair' };

  const cases = [
    [['-i', 'cmd'], { ...pair, N8NCTL_INSTANCE: 'env' }, 'cmd', 'key-from-a-command'],
    [[], { ...pair, N8NCTL_INSTANCE: 'env' }, 'env', 'key-from-a-variable'],
    [[], pair, 'pair', 'key-of-the-pair'],
    [[], { N8N_API_KEY: 'key-of-the-pair' }, 'stored', key],
  ];
  for (const [flags, env, base, sent] of cases) {
    stub.on(`GET /${base}/api/v1/workflows`, page([]));
    await user.json(['workflows', ...flags, 'list'], { env });
    expect(stub.requests.at(-1).headers['x-n8n-api-key']).toBe(sent);
  }
  expect((await user.run(['workflows', 'list'], { env: { N8N_URL: pair.N8N_URL } })).code).toBe(2);
});

test.each([
  'n8n.example.com',
  'ftp://example.com',
  'https://me:secret@example.com',
  'https://example.com/?a=1',
])('the URL %s is refused', (url) => expect(() => normaliseUrl(url, '--url')).toThrow(/--url must/));

test.each(['/', '/api/v1/docs/', '/home/workflows', '/settings/api', '/workflow/YtuCBgkrtDUno1mZ'])(
  'a URL that was copied with %s at its end names the same server',
  (ending) =>
    expect(normaliseUrl(`https://example.com/n8n${ending}`, '--url')).toBe('https://example.com/n8n'),
);

test('a sandbox that is down says so, and its removal names the new default', async () => {
  const user = createUser();
  const { url, close } = await serve(() => {});
  await close();
  const instances = [
    { alias: 'sandbox', url, key: { value: key }, sandbox: true },
    { alias: 'prod', url: prod.url, key: { value: key } },
  ];
  user.write('../home/instances.json', { version: 1, default: 'sandbox', instances });
  expect(await user.run(['tags', 'list'])).toMatchObject({
    code: 6,
    stderr: expect.stringContaining('sandbox up'),
  });
  expect((await user.run(['sandbox', 'down'])).stderr).toContain('The default instance is now prod');
});
