import { expect, test } from 'vitest';
import { readCredentialData } from '../../src/commands/resources/credential-input.ts';
import { createUser } from '../support/cli.ts';
import { createStub, reply } from '../support/stub.ts';

const secret = 'hunter2-0123456789-zzzz';
const schema = {
  properties: { host: { type: 'string' }, port: { type: 'number' }, password: { type: 'string' } },
  required: ['host'],
};
const create = ['credentials', 'create', 'Shop DB', '--type', 'postgres', '-v'];

async function setUp() {
  const stub = (await createStub()).on('GET /api/v1/credentials/schema/postgres', schema);
  return { stub, user: createUser({ ...stub.env, PASSWORD: secret }) };
}

test('a secret that the server repeats in an error is masked', async () => {
  const { stub, user } = await setUp();
  stub.on('POST /api/v1/credentials', reply(422, { message: `cannot store ${secret}` }));
  const result = await user.run([
    ...create,
    '--set',
    'data.host=1',
    '--set',
    'data.port=5432',
    '--secret-env',
    'password=PASSWORD',
  ]);
  expect(JSON.parse(stub.requests.at(-1).text).data).toEqual({ host: '1', port: 5432, password: secret });
  expect(result.stderr).toContain('cannot store');
  expect(result.stderr).not.toContain(secret);
});

test.each([
  [['--set', 'data.host=db', '--set', `data.password=${secret}`]],
  [['--data', JSON.stringify({ data: { host: 'db', password: secret } })]],
])('takes a secret from %j with a warning, and does not print it', async (args) => {
  const { stub, user } = await setUp();
  stub.on('POST /api/v1/credentials', { id: 'c1', name: 'Shop DB', type: 'postgres' });
  const result = await user.run([...create, ...args]);
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining('shell history') });
  expect(JSON.parse(stub.requests.at(-1).text).data).toEqual({ host: 'db', password: secret });
  expect(result.stdout + result.stderr).not.toContain(secret.slice(-4));
});

test('a tool call takes settings inline, but no secret', async () => {
  const read = (data) => readCredentialData({}, { data }, schema, { confined: true });
  expect(await read({ host: 'db' })).toEqual({ host: 'db' });
  await expect(read({ host: 'db', password: secret })).rejects.toMatchObject({ code: 'secret_in_argument' });
});

test.each([
  [['--secret-env', `password=${secret}`], 'is not set'],
  [['--secret-env', 'pasword=PASSWORD'], 'Did you mean "password"'],
  [['--secret-env', 'port=PASSWORD'], 'must be a number'],
  [['--secret-env', 'password=PASSWORD'], 'also needs: host'],
])('refuses %j without repeating the value', async (args, message) => {
  const { user } = await setUp();
  const result = await user.run([...create, ...args]);
  expect(result.code).toBe(2);
  expect(result.stderr).toContain(message);
  expect(result.stderr).not.toContain(secret);
});

test('a broken YAML file is not quoted', async () => {
  const user = createUser();
  const result = await user.run([
    ...create,
    '--file',
    user.write('db.yaml', `data:\n  password: *${secret}\n`),
  ]);
  expect(result.stderr).toContain('not valid YAML');
  expect(result.stderr).not.toContain(secret);
});
