import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { codeFolder, compile } from '../bin/chunks.cjs';

/** Saved code is about three times the size of its source. These are mostly data, or start rarely. */
const notWorthSaving = /node_modules[\\/](jq-wasm|@clack|@dagrejs|@decimalturn|chokidar|csv-parse)[\\/]/;

/** Saves each chunk's V8 code beside it, for bin/chunks.cjs. */
export function saveCompiledCode(chunks, dist) {
  // V8 otherwise compiles a function only when it is first called.
  setFlagsFromString('--no-lazy');
  const scripts = chunks
    .filter(({ moduleIds }) => moduleIds && !moduleIds.some((id) => notWorthSaving.test(id)))
    .map(({ fileName, code }) => [fileName, compile(fileName, code)]);
  // It accepts saved code only under the flags that were set when it was saved.
  setFlagsFromString('--lazy');
  mkdirSync(join(dist, codeFolder));
  for (const [name, script] of scripts)
    writeFileSync(join(dist, codeFolder, name), script.createCachedData());
}
