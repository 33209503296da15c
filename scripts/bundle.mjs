import { resolve } from 'node:path';
import { rolldown } from 'rolldown';
import { libraryTrims } from './library-trims.mjs';
import { plugins } from './plugins.mjs';

export const root = resolve(import.meta.dirname, '..');

/** Bundles entries of src/ with every library that they use, and returns the written chunks. */
export async function bundle(input, output) {
  const build = await rolldown({
    cwd: root,
    input,
    platform: 'node',
    plugins: [...plugins(), libraryTrims],
    // jsonc-parser's "main" is a UMD file whose requires no bundler can follow.
    resolve: { mainFields: ['module', 'main'] },
    transform: { target: 'node20.19' },
  });
  const written = await build.write({
    format: 'cjs',
    // import() of a built-in module would start Node's ESM loader, which costs more than the module.
    dynamicImportInCjs: false,
    minify: { compress: true, mangle: { keepNames: true } },
    comments: false,
    ...output,
  });
  await build.close();
  return written.output;
}
