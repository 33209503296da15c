import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hasToken } from '../../src/core/triggers/sources/delivery.ts';
import { createHub, hook, receiver, token, until } from './hub.ts';

test('the listener accepts only what is authentic, well-formed and new', async () => {
  const sink = await receiver();
  const signed = hook('signed', sink.url, { token: undefined, secretEnv: 'SECRET' });
  const unset = hook('unset', sink.url, { token: undefined, tokenEnv: 'UNSET' });
  const hub = createHub({ sources: [hook('ci', sink.url), signed, unset] }, { SECRET: 'signing-secret' });
  const daemon = await hub.serve('-v');
  const signature = (body) => ({
    'x-hub-signature-256': `sha256=${createHmac('sha256', 'signing-secret').update(body).digest('hex')}`,
  });
  const padded = (bytes) => `"${'x'.repeat(bytes - 2)}"`;
  const delivery = { 'x-trigger-token': token, 'x-github-delivery': 'd1' };

  const cases = [
    [401, 'ci', {}, {}],
    [401, 'ci', {}, { 'x-trigger-token': `${token}x` }],
    [401, 'unset', {}, { 'x-trigger-token': '' }],
    [401, 'signed', '{"a":2}', signature('{"a":1}')],
    [401, 'signed', {}, { 'x-trigger-token': 'signing-secret' }],
    [404, 'other'],
    [400, 'ci', '{"a":'],
    [400, 'ci', Buffer.from([0x22, 0xe9, 0x22])],
    [400, 'ci', `${'['.repeat(5000)}${']'.repeat(5000)}`],
    [413, 'ci', padded(65_537)],
    ['queued', 'ci', padded(65_536)],
    ['queued', 'signed', '{"a":1}', signature('{"a":1}')],
    ['queued', `ci?token=${token}`, { id: 'e1', echo: token }, {}],
    ['deduped', 'ci', { id: 'e1' }],
    ['queued', 'ci', { id: 'e1' }, delivery],
    ['deduped', 'ci', {}, delivery],
    ['queued', 'ci', '{"id":12345678901234567890}'],
    ['queued', 'ci', '\ufeff{"id":12345678901234567891}'],
  ];
  const answers = [];
  for (const [, ...request] of cases) answers.push(await daemon.post(...request));
  expect(answers.map(({ code, status }) => (code === 202 ? status : code))).toEqual(
    cases.map(([first]) => first),
  );

  const accepted = answers.filter(({ status }) => status === 'queued').map(({ runId }) => runId);
  await until(() => sink.events.length === accepted.length);
  expect(sink.events.map(({ runId }) => runId).sort()).toEqual(accepted.sort());
  expect(sink.requests.some(({ text }) => text.includes('{"id":12345678901234567891}'))).toBe(true);

  // Two events about one order may share its id, so the second is not thrown away.
  const repeat = await hub.json('retry', answers.find(({ status }) => status === 'deduped').runId);
  expect(sink.events.at(-1)).toMatchObject({ runId: repeat.id, payload: { id: 'e1' } });

  const others = ['/hook/ci', '/', '/state', '/run/ci', '/health'].map((path) => fetch(daemon.url + path));
  expect((await Promise.all(others)).map(({ status }) => status)).toEqual([405, 404, 404, 404, 200]);
  const { code, stderr } = await daemon.stop();
  expect(code).toBe(0);
  expect(stderr + readFileSync(hub.ledger, 'utf8')).not.toContain(token);
});

test.each(['utf8', 'latin1'])('a token with accents is known in a header sent as %s', (encoding) => {
  const sent = Buffer.from('pässwört', encoding).toString('latin1');
  for (const headers of [{ 'x-trigger-token': sent }, { authorization: `Bearer ${sent}` }])
    expect(['pässwört', 'passwort'].map((secret) => hasToken(headers, '', secret))).toEqual([true, false]);
});

test('a full queue answers 429, and SIGTERM lets the run end and keeps the queue', async () => {
  let release;
  const gate = new Promise((resolve) => {
    release = resolve;
  });
  const sink = await receiver(() => gate);
  const hub = createHub({ queueLimit: 2, sources: [hook('ci', sink.url)] });
  const daemon = await hub.serve();
  const codes = [];
  for (const n of [1, 2, 3, 4]) codes.push((await daemon.post('ci', { n })).code);
  expect(codes).toEqual([202, 202, 202, 429]);

  const stopped = daemon.stop();
  await until(() => daemon.output.stderr.includes('Stopping'));
  release();
  expect((await stopped).code).toBe(0);
  expect((await hub.history()).map(({ status }) => status)).toEqual(['queued', 'queued', 'succeeded']);
  await hub.json('run');
  expect(sink.events.map(({ payload }) => payload.n)).toEqual([1, 2, 3]);
});

test('a changed file is taken up, a broken one is not, and a pause holds at once', async () => {
  const sink = await receiver();
  const hub = createHub({ sources: [hook('one', sink.url)] });
  const daemon = await hub.serve();
  hub.configure({ sources: [hook('two', sink.url), hook('three', sink.url)] });
  await until(() => daemon.output.stderr.includes('Reloaded'));
  expect((await daemon.post('one')).code).toBe(404);

  const good = readFileSync(hub.path('triggers.yaml'), 'utf8');
  hub.configure('sources: [');
  await until(() => daemon.output.stderr.includes('Not reloaded'));
  expect((await daemon.post('two')).status).toBe('queued');

  hub.configure(good);
  await hub.json('pause');
  await hub.json('resume', 'two');
  expect((await daemon.post('two')).status).toBe('queued');
  expect(await daemon.post('three')).toMatchObject({ status: 'skipped', reason: 'The source is paused.' });
});

test("an instance's policy binds an HTTP sink from the moment that it is set", async () => {
  const sink = await receiver();
  const hub = createHub({ sources: [hook('ci', `${sink.url}/webhook/orders`)] });
  const daemon = await hub.serve();
  await daemon.post('ci');
  await until(() => sink.events.length);
  await hub.user.register('prod', { url: sink.url, key: 'key-0123456789abcdef' }, '--policy', 'read-only');
  await daemon.post('ci');
  await until(() => daemon.output.stderr.includes('policy read-only'));
  expect(sink.events).toHaveLength(1);
});
