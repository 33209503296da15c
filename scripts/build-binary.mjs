// Makes build/n8nctl: the running Node with dist/, templates/ and catalog/ inside. Run the build first.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { wrap } from 'node:module';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { inject } from 'postject';
import { root } from './bundle.mjs';

const output = join(root, 'build');
const work = join(output, 'parts');
const binary = join(output, process.platform === 'win32' ? 'n8nctl.exe' : 'n8nctl');

const filesIn = (folder) =>
  readdirSync(join(root, folder), { recursive: true })
    .map((name) => `${folder}/${name.replaceAll('\\', '/')}`)
    .filter((path) => statSync(join(root, path)).isFile());

function part(name, content) {
  writeFileSync(join(work, name), content);
  return join(work, name);
}

/** V8 compiles a function only when it is first called, so without this the cache would hold next to nothing. */
function compiledInFull(source, filename) {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

function chunkAssets(name) {
  const source = wrap(readFileSync(join(root, 'dist', name), 'utf8'));
  return [
    [`./${name}`, part(name, source)],
    [`./${name}.cache`, part(`${name}.cache`, compiledInFull(source, `./${name}`))],
  ];
}

const codesign = (...args) => process.platform === 'darwin' && execFileSync('codesign', [...args, binary]);

rmSync(work, { recursive: true, force: true });
mkdirSync(work, { recursive: true });
const chunks = readdirSync(join(root, 'dist')).filter((name) => name.endsWith('.cjs'));
const shipped = [...filesIn('templates'), ...filesIn('catalog')].map((path) => [path, join(root, path)]);
const config = {
  main: join(root, 'scripts/binary-main.cjs'),
  output: join(work, 'blob'),
  disableExperimentalSEAWarning: true,
  assets: Object.fromEntries([...chunks.flatMap(chunkAssets), ...shipped]),
};
execFileSync(process.execPath, ['--experimental-sea-config', part('sea.json', JSON.stringify(config))]);

rmSync(binary, { force: true });
copyFileSync(process.execPath, binary);
chmodSync(binary, 0o755);
codesign('--remove-signature');
await inject(binary, 'NODE_SEA_BLOB', readFileSync(config.output), {
  sentinelFuse: 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2',
  machoSegmentName: 'NODE_SEA',
});
codesign('--sign', '-');

copyFileSync(join(root, 'dist/LICENSES.txt'), join(output, 'LICENSES.txt'));
rmSync(work, { recursive: true });
console.log(`${binary} (${Math.round(statSync(binary).size / 1e6)} MB)`);
