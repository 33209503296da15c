import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundle, root } from './bundle.mjs';
import { chunkGroups } from './chunk-groups.mjs';
import { saveCompiledCode } from './compiled-code.mjs';
import { licenceNotices } from './licences.mjs';

const dir = join(root, 'dist');

rmSync(dir, { recursive: true, force: true });
const chunks = await bundle(
  { main: 'src/main.ts' },
  {
    dir,
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    codeSplitting: { groups: chunkGroups },
  },
);
writeFileSync(join(dir, 'LICENSES.txt'), licenceNotices(chunks));
saveCompiledCode(chunks, dir);
