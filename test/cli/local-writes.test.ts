import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bundle } from '../../scripts/bundle.mjs';
import { writeAtomically } from '../../src/core/store/atomic.ts';
import { createUser, launcher, scratch, start } from '../support/cli.ts';

test('a write that runs out of room leaves the old file, and says so', async () => {
  const user = createUser();
  await user.register('prod', { url: 'https://n8n.example.com', key: 'a-key-that-must-not-be-lost' });
  const before = readFileSync(join(user.home, 'instances.json'), 'utf8');

  // The size limit cuts a write short as a full disk does: the first call succeeds in part.
  const update = ['instances', 'update', 'prod', '--description', 'x'.repeat(5000)];
  const limited = ['-c', 'ulimit -f 1; exec "$@"', 'bash', process.execPath, launcher, ...update];
  expect(await start('bash', limited, { env: user.env }).done).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Cannot write'),
  });
  expect(readFileSync(join(user.home, 'instances.json'), 'utf8')).toBe(before);
  expect(readdirSync(user.home)).toEqual(['instances.json']);
});

test('kill -9 at any moment leaves the old file or the new one', async () => {
  const folder = scratch();
  const [module, target] = [join(folder, 'atomic.cjs'), join(folder, 'target')];
  await bundle('src/core/store/atomic.ts', { file: module });
  const size = 4_000_000;
  const writer = `
    const { writeAtomically } = require(process.argv[1]);
    for (let n = 0; ; n++) {
      await writeAtomically(process.argv[2], Buffer.alloc(${size}, n % 2 ? 'a' : 'b'));
      if (n === 0) require('node:fs').writeSync(1, 'writing');
    }`;

  for (const delay of [0, 3, 7, 12, 18, 25]) {
    const { child, done } = start(process.execPath, ['-e', `(async () => {${writer}})()`, module, target], {
      env: {},
    });
    await new Promise((resolve) => child.stdout.once('data', resolve));
    await sleep(delay);
    child.kill('SIGKILL');
    await done;
    const content = readFileSync(target);
    expect(content.equals(Buffer.alloc(size, content[0]))).toBe(true);
  }
});

test('a link stays a link, and a file keeps its mode', async () => {
  const [real, link] = [join(scratch(), 'real'), join(scratch(), 'link')];
  writeFileSync(real, 'old');
  chmodSync(real, 0o664);
  symlinkSync(real, link);
  await writeAtomically(link, 'new');
  expect([readFileSync(real, 'utf8'), statSync(real).mode & 0o777, lstatSync(link).isSymbolicLink()]).toEqual(
    ['new', 0o664, true],
  );
});
