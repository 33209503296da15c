import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { bundle, root } from './bundle.mjs';

const dir = join(root, 'dist');

rmSync(dir, { recursive: true, force: true });
await bundle(
  { main: 'src/main.ts' },
  { dir, entryFileNames: '[name].cjs', chunkFileNames: '[name]-[hash].cjs' },
);
