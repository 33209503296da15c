import { spawn } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../context.ts';
import { CliError, cancelledError, messageOf } from '../errors.ts';
import { isObject, tryParseJson } from '../json.ts';
import { withLock } from '../store/lock.ts';
import { readIfPresent } from '../store/versioned.ts';
import { type Progress, withProgress } from '../surroundings.ts';
import type { Runtime } from './runtime.ts';

const doneMarker = '.installed';
const sqliteAddon = 'node_modules/sqlite3/build/Release/node_sqlite3.node';

/** Installs this n8n into the cache unless it is there, and gives the path of its start script. */
export async function installN8n(version: string, runtime: Runtime, ctx: Context): Promise<string> {
  const installs = join(ctx.folders.cache, 'n8n');
  const folder = join(installs, version);
  const isDone = () => existsSync(join(folder, doneMarker));

  async function install(progress: Progress): Promise<void> {
    if (isDone()) return;
    ctx.ui.note(`Installing n8n ${version} into ${folder}. This takes a few minutes and about 3 GB, once.`);
    mkdirSync(folder, { recursive: true });
    // Older releases take xlsx from a URL outside npm. Newer ones moved to this package themselves.
    const manifest = {
      private: true,
      dependencies: { n8n: version },
      overrides: { xlsx: 'npm:@e965/xlsx@0.20.3' },
    };
    writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));

    let fetched = 0;
    await npm(['install', '--ignore-scripts', '--loglevel=http'], folder, runtime, ctx, (output) => {
      fetched += output.match(/ fetch GET | http cache /g)?.length ?? 0;
      progress.update(`Installing n8n ${version}: ${fetched} downloads`);
    });
    if (!reuseSqliteAddon(installs, folder)) {
      progress.update('Building SQLite for n8n');
      await npm(['rebuild', 'sqlite3', '--ignore-scripts=false'], folder, runtime, ctx);
    }
    writeFileSync(join(folder, doneMarker), '');
  }

  if (!isDone()) {
    await withProgress(ctx.ui, `Installing n8n ${version}`, (progress) =>
      withLock(folder, () => install(progress), 30 * 60_000, ctx.signal),
    );
  }
  return join(folder, 'node_modules/n8n/bin/n8n');
}

function sqliteVersion(folder: string): unknown {
  const manifest = tryParseJson(readIfPresent(join(folder, 'node_modules/sqlite3/package.json')) ?? '');
  return isObject(manifest) ? manifest.version : undefined;
}

/** The addon uses N-API, so one build serves every Node and saves minutes of compiling. */
function reuseSqliteAddon(installs: string, folder: string): boolean {
  if (existsSync(join(folder, sqliteAddon))) return true;
  const donor = readdirSync(installs)
    .map((name) => join(installs, name))
    .find((other) => existsSync(join(other, doneMarker)) && sqliteVersion(other) === sqliteVersion(folder));
  if (donor) cpSync(join(donor, sqliteAddon), join(folder, sqliteAddon));
  return donor !== undefined;
}

function npm(
  args: string[],
  folder: string,
  runtime: Runtime,
  ctx: Context,
  onOutput?: (text: string) => void,
) {
  const log = join(folder, 'install.log');
  // Under `npm run` these would point the inner npm back at the caller's own package.
  const inherited = Object.entries(ctx.env).filter(
    ([name]) => !/^npm_(package_|lifecycle_|config_(local_prefix|global$|workspace))/i.test(name),
  );
  const child = spawn('npm', [...args, '--no-audit', '--no-fund'], {
    cwd: folder,
    env: { JOBS: 'max', ...Object.fromEntries(inherited), PATH: runtime.searchPath },
    stdio: ['ignore', 'pipe', 'pipe'],
    signal: ctx.signal,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-100_000);
      onOutput?.(text);
    });
  }
  return new Promise<void>((resolve, reject) => {
    child.on('error', (error) => {
      const problem = new CliError(
        'usage',
        `Cannot run npm: ${messageOf(error)}.`,
        'Install npm and put it on PATH.',
      );
      reject(ctx.signal.aborted ? cancelledError() : problem);
    });
    child.on('close', (code) => {
      if (code === 0) return resolve();
      appendFileSync(log, output);
      const said =
        output
          .match(/^npm (error|ERR!) .*/gm)
          ?.slice(0, 4)
          .join('\n') ?? '';
      const needs = args[0] === 'rebuild' ? ' Building SQLite needs python3, make and a C++ compiler.' : '';
      reject(
        new CliError(
          'failed',
          `\`npm ${args[0]}\` failed for n8n.\n${said}`,
          `The full output is in ${log}.${needs}`,
        ),
      );
    });
  });
}
