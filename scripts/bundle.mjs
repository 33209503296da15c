import { resolve } from 'node:path';
import { rolldown } from 'rolldown';
import { plugins } from './plugins.mjs';

export const root = resolve(import.meta.dirname, '..');

/**
 * undici's client names its fetch and HTTP/2 code, which is half of its size and is parsed on every
 * start. n8nctl sends no FormData and never allows HTTP/2, so neither can run.
 */
const withoutUnusedUndici = {
  name: 'without-unused-undici',
  load: {
    filter: { id: /undici[\\/]lib[\\/](web[\\/]fetch[\\/]body|dispatcher[\\/]client-h2)\.js$/ },
    handler: () => 'module.exports = {};',
  },
};

/** The MCP SDK loads a copy of ajv for elicitation and for its high-level server, and n8nctl uses neither. */
const withoutSdkAjv = {
  name: 'without-sdk-ajv',
  load: {
    filter: { id: /@modelcontextprotocol[\\/]server[\\/]dist[\\/]shimsNode\.mjs$/ },
    handler: () => 'export const { process } = globalThis; export class DefaultJsonSchemaValidator {}',
  },
};

/** Bundles entries of src/ with every library that they use, and returns the written chunks. */
export async function bundle(input, output) {
  const build = await rolldown({
    cwd: root,
    input,
    platform: 'node',
    plugins: [...plugins(), withoutUnusedUndici, withoutSdkAjv],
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
