// Builds dist/ for `npm ci`, `npm pack` and `npm install -g <git URL>`.
const { execFileSync } = require('node:child_process');
const { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } = require('node:fs');
const { basename, join } = require('node:path');

const checkout = realpathSync(join(__dirname, '..'));

function node(...args) {
  // stdout stays free: `npm pack` prints the tarball's name there.
  execFileSync(process.execPath, args, { cwd: checkout, stdio: ['ignore', 2, 2] });
}

// In a global install from git, npm's inner install inherits --global and so fetches no build tools.
function installBuildTools() {
  const local = ['--global=false', '--location=project', `--prefix=${checkout}`];
  node(process.env.npm_execpath, 'ci', '--include=dev', '--ignore-scripts', ...local);
}

// That inner install also links the prefix to npm's temporary clone, which is about to be deleted.
function replaceLinkToTemporaryClone() {
  const { npm_config_global, npm_config_global_prefix, npm_package_name, _PACOTE_NO_PREPARE_ } = process.env;
  if (npm_config_global !== 'true' || _PACOTE_NO_PREPARE_) return;
  if (!basename(checkout).startsWith('git-clone')) return;

  const modules = process.platform === 'win32' ? 'node_modules' : 'lib/node_modules';
  const installed = join(npm_config_global_prefix, modules, npm_package_name);
  const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (isLink && realpathSync(installed) === checkout) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}

if (!existsSync(join(checkout, 'node_modules/rolldown'))) installBuildTools();
node('scripts/build.mjs');
replaceLinkToTemporaryClone();
