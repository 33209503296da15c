import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bundle } from '../../scripts/bundle.mjs';
import { writeAtomically } from '../../src/core/store/atomic.ts';
import { acquireLock } from '../../src/core/store/lock.ts';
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

test('a lock lets one process in at a time, also when many wait for a holder that is killed', async () => {
  const folder = scratch();
  const [module, counter] = [join(folder, 'lock.cjs'), join(folder, 'counter')];
  await bundle('src/core/store/lock.ts', { file: module });
  writeFileSync(counter, '');
  const locked = (work) => {
    const script = `const fs = require('node:fs'), [, module, file] = process.argv;
      require(module).withLock(file, async () => { ${work} })`;
    return start(process.execPath, ['-e', script, module, counter], { env: {} });
  };
  const holder = locked(`console.log('held'); await new Promise((end) => setTimeout(end, 60_000))`);
  await new Promise((resolve) => holder.child.stdout.once('data', resolve));
  const append = `const text = fs.readFileSync(file); await new Promise((end) => setTimeout(end, 20));
    fs.writeFileSync(file, text + 'x')`;
  const waiters = Array.from({ length: 6 }, () => locked(append).done);
  await sleep(300);
  expect(readFileSync(counter, 'utf8')).toBe('');
  holder.child.kill('SIGKILL');
  await Promise.all(waiters);
  expect([readFileSync(counter, 'utf8'), readdirSync(folder)]).toEqual(['xxxxxx', ['counter', 'lock.cjs']]);
});

test("another machine's lock holds until it lapses", async () => {
  const path = join(scratch(), 'file');
  const theirs = join(`${path}.lock`, '.n8nctl-4194304-elsewhere-a.tmp');
  await writeAtomically(theirs, '');
  await expect(acquireLock(path, { waitMs: 30 })).rejects.toMatchObject({ code: 'locked' });
  utimesSync(theirs, 0, 0);
  (await acquireLock(path, { waitMs: 30_000 }))();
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
