import { expect, test } from 'vitest';
import { dispatch } from '../../src/commands/kit/dispatch.ts';
import { defineCommand } from '../../src/core/command.ts';
import { scratch } from '../support/cli.ts';
import { createStub } from '../support/stub.ts';

const deleting = (effect) =>
  defineCommand({
    path: ['things', 'tidy'],
    effect,
    input: {},
    load: async () => ({
      run: async (_, ctx) =>
        (await ctx.n8n()).perform({
          effect: 'destructive',
          summary: 'delete it',
          method: 'DELETE',
          path: '/things/1',
        }),
    }),
  });

const sessionFor = (stub, ui = {}) => ({
  env: { ...stub.env, N8NCTL_HOME: scratch() },
  cwd: scratch(),
  ui: { debug() {}, ...ui },
  signal: new AbortController().signal,
  options: {},
});

test('the client refuses an operation above the declared effect', async () => {
  await expect(dispatch(deleting('write'), {}, sessionFor(await createStub()))).rejects.toThrow(
    'is declared as write',
  );
});

test('on a terminal, a destructive call asks first and heeds the answer', async () => {
  const stub = await createStub();
  const questions = [];
  const answering = (answer) =>
    sessionFor(stub, { interactive: true, confirm: async (question) => questions.push(question) && answer });

  await expect(dispatch(deleting('destructive'), {}, answering(false))).rejects.toMatchObject({
    exitCode: 4,
  });
  stub.on('DELETE /api/v1/things/1', { id: '1' });
  expect((await dispatch(deleting('destructive'), {}, answering(true))).result).toEqual({ id: '1' });
  expect(questions).toEqual(Array(2).fill(`Delete it on 127.0.0.1:${stub.port}?`));
});
