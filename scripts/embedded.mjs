import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { rolldown } from 'rolldown';

const suffix = '?embedded';
const prefix = '\0embedded:';

/**
 * Bundler and test plugin: `import text from './x.css?embedded'` gives the file as a string, and
 * `./main.ts?embedded` a browser script bundled from that entry. So the standalone binary holds both.
 */
export function embedded() {
  return {
    name: 'embedded',
    enforce: 'pre',
    resolveId(source, importer) {
      if (!source.endsWith(suffix)) return null;
      return `${prefix}${resolve(dirname(importer), source.slice(0, -suffix.length))}.js`;
    },
    async load(id) {
      if (!id.startsWith(prefix)) return null;
      const file = id.slice(prefix.length, -'.js'.length);
      const text = file.endsWith('.ts') ? await browserScript(file) : readFileSync(file, 'utf8');
      // A browser hashes inline text after turning CRLF into LF, as a checkout on Windows would need.
      return `export default ${JSON.stringify(text.replaceAll('\r\n', '\n'))};`;
    },
  };
}

async function browserScript(input) {
  const build = await rolldown({ input, platform: 'browser', transform: { target: 'es2022' } });
  const { output } = await build.generate({ format: 'iife', minify: true, comments: false });
  await build.close();
  return output[0].code;
}
