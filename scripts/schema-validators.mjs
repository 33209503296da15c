import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Ajv from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';

const suffix = '?validator';
const prefix = '\0validator:';

/**
 * Bundler and test plugin: `import check from './x.schema.json?validator'` gives ajv's compiled
 * function for that schema. Compiling at run time would cost about 50 ms on each start.
 */
export function schemaValidators() {
  return {
    name: 'schema-validators',
    enforce: 'pre',
    resolveId(source, importer) {
      if (!source.endsWith(suffix)) return null;
      return `${prefix}${resolve(dirname(importer), source.slice(0, -suffix.length))}.js`;
    },
    load(id) {
      if (!id.startsWith(prefix)) return null;
      const schema = JSON.parse(readFileSync(id.slice(prefix.length, -'.js'.length), 'utf8'));
      const ajv = new Ajv({
        allErrors: true,
        allowUnionTypes: true,
        discriminator: true,
        verbose: schema.$comment?.includes('verbose') ?? false,
        code: { source: true, esm: true },
      });
      return withImports(standaloneCode(ajv, ajv.compile(schema)));
    },
  };
}

// ajv emits require() for its run-time helpers even in ESM mode.
function withImports(code) {
  const imports = [];
  const body = code.replace(/require\("(ajv\/dist\/runtime\/\w+)"\)\.default/g, (_, path) => {
    const name = `helper${imports.length}`;
    imports.push(`import ${name} from '${resolve(import.meta.dirname, '../node_modules', path)}.js';`);
    return `(${name}.default ?? ${name})`;
  });
  return [...imports, body].join('\n');
}
