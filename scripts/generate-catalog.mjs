// Writes catalog/nodes.bin from two installs of n8n, with the code behind `n8nctl nodes update`.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { bundle, root } from './bundle.mjs';

const folders = process.argv.slice(2).map((folder) => resolve(folder));
if (folders.length !== 2) {
  console.error('Usage: node scripts/generate-catalog.mjs CURRENT_N8N_FOLDER N8N_1X_FOLDER');
  process.exit(2);
}

const dir = mkdtempSync(join(tmpdir(), 'n8nctl-catalog-'));
try {
  await bundle({ generate: 'src/core/nodes/generate.ts' }, { dir, entryFileNames: '[name].cjs' });
  const { generateCatalog } = createRequire(import.meta.url)(join(dir, 'generate.cjs'));
  const bytes = await generateCatalog(...folders);
  writeFileSync(join(root, 'catalog/nodes.bin'), bytes);
  console.log(`Wrote ${bytes.length} bytes.`);
} finally {
  rmSync(dir, { recursive: true });
}
