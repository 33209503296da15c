// Writes docs/reference from the command declarations. With --check, only says whether it is current.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { bundle, root } from './bundle.mjs';

const scratch = join(root, 'build/reference');
await bundle(
  { reference: 'src/commands/reference.ts' },
  { dir: scratch, entryFileNames: '[name].cjs', chunkFileNames: '[hash].cjs' },
);
const pages = createRequire(import.meta.url)(join(scratch, 'reference.cjs')).referencePages();
rmSync(scratch, { recursive: true });

const folder = join(root, 'docs/reference');
const present = existsSync(folder) ? readdirSync(folder) : [];
const isCurrent = (name) =>
  present.includes(name) && readFileSync(join(folder, name), 'utf8') === pages[name];
const outdated = [...new Set([...present, ...Object.keys(pages)])].filter((name) => !isCurrent(name));

if (!process.argv.includes('--check')) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const [name, text] of Object.entries(pages)) writeFileSync(join(folder, name), text);
} else if (outdated.length > 0) {
  console.error(`docs/reference is out of date (${outdated.join(', ')}). Run \`npm run docs\`.`);
  process.exitCode = 1;
}
