// npm run bench -- [SUITE...] [--corpus DIR]
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { join, parse } from 'node:path';
import { parseArgs } from 'node:util';
import { cleanUp } from './harness.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { corpus: { type: 'string' } },
});
const all = readdirSync(join(import.meta.dirname, 'suites')).map((file) => parse(file).name);

for (const signal of ['SIGINT', 'SIGTERM'])
  process.on(signal, () => cleanUp().finally(() => process.exit(130)));
console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`);

for (const name of positionals.length > 0 ? positionals : all) {
  console.log(`\n== ${name}`);
  const suite = await import(`./suites/${name}.mjs`);
  try {
    await suite.run(values);
  } finally {
    await cleanUp();
  }
}
