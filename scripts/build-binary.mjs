// Makes build/n8nctl: the running Node with dist/, templates/ and catalog/ inside. Run the build first.
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'postject';
import { bundle, root } from './bundle.mjs';

if (process.config.variables.node_shared) {
  console.error(
    `${process.execPath} loads Node from a shared library, so a copy of it cannot stand alone.\n` +
      'Run this with a build from nodejs.org.',
  );
  process.exit(1);
}

const output = join(root, 'build');
const work = join(output, 'parts');
const binary = join(output, process.platform === 'win32' ? 'n8nctl.exe' : 'n8nctl');

const filesIn = (folder) =>
  readdirSync(join(root, folder), { recursive: true })
    .map((name) => `${folder}/${name.replaceAll('\\', '/')}`)
    .filter((path) => statSync(join(root, path)).isFile());

const codesign = (...args) => process.platform === 'darwin' && execFileSync('codesign', [...args, binary]);

const config = {
  main: join(work, 'main.cjs'),
  output: join(work, 'blob'),
  disableExperimentalSEAWarning: true,
  assets: Object.fromEntries(
    ['dist', 'templates', 'catalog'].flatMap(filesIn).map((path) => [path, join(root, path)]),
  ),
};
await bundle('bin/standalone.cjs', { file: config.main });
writeFileSync(join(work, 'sea.json'), JSON.stringify(config));
execFileSync(process.execPath, ['--experimental-sea-config', join(work, 'sea.json')], { stdio: 'pipe' });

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
