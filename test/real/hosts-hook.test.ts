import { expect, test } from 'vitest';
import { everydayCases } from '../guard/cases.ts';
import { installHook } from '../guard/installed.ts';
import { createUser } from '../support/cli.ts';

test('every everyday line gets its verdict through the installed hook', async () => {
  const hook = await installHook(createUser());
  expect(await hook.relabel(everydayCases)).toEqual(everydayCases);
});
