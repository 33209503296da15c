// What libraries do on loading, for features that n8nctl does not use. Their versions are pinned.
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const empty = () => 'module.exports = {};';

const replacing = (text, replacement) => (code, file) => {
  if (!code.includes(text)) throw new Error(`${file} no longer holds ${text}.`);
  return code.replace(text, replacement);
};

const withoutNodeHttp = replacing("require('node:http')", '{ maxHeaderSize: 16384 }');

/** Marks each top-level zod schema as free of side effects, so that those which nothing uses are dropped. */
const pureSchemas = (code) =>
  code.replace(/^(const \w+Schema = )(.*|[\s\S]*?^\S.*);$/gm, '$1/* @__PURE__ */ (() => $2)();');

const trims = {
  // Half of undici's client is for FormData and HTTP/2.
  'undici/lib/web/fetch/body.js': empty,
  'undici/lib/dispatcher/client-h2.js': empty,
  // It needs node:http only for a constant, and for bodies that are streams.
  'undici/lib/core/util.js': withoutNodeHttp,
  'undici/lib/dispatcher/client.js': withoutNodeHttp,
  // For subcommands that are programs of their own.
  'commander/lib/command.js': replacing("require('node:child_process')", '{}'),
  // Touching process.stdout builds it. n8nctl decides on colour itself.
  'picocolors/picocolors.js': replacing('(p.stdout || {}).isTTY', 'false'),
  // The MCP SDK builds 170 schemas as it loads, and a server needs a few.
  '@modelcontextprotocol/core/dist/schemas-BYQFHtSy.mjs': pureSchemas,
  // A copy of ajv, for elicitation and the high-level server.
  '@modelcontextprotocol/server/dist/shimsNode.mjs': () =>
    'export const { process } = globalThis; export class DefaultJsonSchemaValidator {}',
};

/** Loading node:assert builds process.stderr, so it waits until an assertion fails. */
const lazyAssert = (code) =>
  code.replace("require('node:assert')", "((ok, message) => ok || require('node:assert')(ok, message))");

export const libraryTrims = {
  name: 'library-trims',
  transform: {
    filter: { id: /node_modules/ },
    handler(code, id) {
      const file = id.replaceAll('\\', '/').split('node_modules/').at(-1);
      const trimmed = trims[file]?.(code, file) ?? code;
      return file.startsWith('undici/') ? lazyAssert(trimmed) : trimmed;
    },
  },
  // undici holds two builds of its HTTP parser and uses one, so each stays a file of its own.
  resolveId: {
    filter: { id: /llhttp(_simd)?-wasm\.js$/ },
    handler(request, importer) {
      const fileName = `${basename(request, '.js')}.cjs`;
      this.emitFile({ type: 'asset', fileName, source: readFileSync(join(dirname(importer), request)) });
      return { id: `./${fileName}`, external: 'absolute' };
    },
  },
};
