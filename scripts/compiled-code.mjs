import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { codeFolder, codeIndex, compile } from '../bin/chunks.cjs';

/** Saved code is about three times the size of its source. These are mostly data, start rarely, or run long. */
const notWorthSaving = [
  /node_modules[\\/](jq-wasm|@clack|@decimalturn|chokidar|csv-parse|diff|jsonc-parser)[\\/]/,
  /src[\\/](commands|core)[\\/](console|sandbox|data-tables)[\\/](?!spec)/,
  /env-http-proxy-agent/,
];

/** A smaller chunk compiles as fast as its saved code is read. */
const smallestChunk = 3000;

/** Saves each chunk's V8 code beside it, for bin/chunks.cjs. */
export function saveCompiledCode(chunks, dist) {
  // V8 otherwise compiles a function only when it is first called.
  setFlagsFromString('--no-lazy');
  const scripts = chunks
    .filter(({ code = '' }) => code.length >= smallestChunk)
    .filter(
      ({ moduleIds }) =>
        moduleIds && !moduleIds.some((id) => notWorthSaving.some((pattern) => pattern.test(id))),
    )
    .map(({ fileName, code }) => [fileName, compile(fileName, code)]);
  // It accepts saved code only under the flags that were set when it was saved.
  setFlagsFromString('--lazy');
  mkdirSync(join(dist, codeFolder));
  for (const [name, script] of scripts)
    writeFileSync(join(dist, codeFolder, name), script.createCachedData());
  writeFileSync(join(dist, codeIndex), JSON.stringify(scripts.map(([name]) => name)));
}
