import { readFileSync } from 'node:fs';
import { join } from 'node:path';

interface SingleExecutable {
  isSea(): boolean;
  getRawAsset(key: string): ArrayBuffer;
}

const sea = process.getBuiltinModule('node:sea') as SingleExecutable;

// Bundled code sits in dist/; under test this file is read from src/core/.
const packageRoot = () => join(__dirname, __dirname.endsWith('core') ? '../..' : '..');

/** Reads a shipped file of templates/ or catalog/, by its path from the package root. */
export function readAsset(path: string): Buffer {
  return sea.isSea() ? Buffer.from(sea.getRawAsset(path)) : readFileSync(join(packageRoot(), path));
}

/** The absolute words that start this very n8nctl, for crontabs, hooks and host settings. */
export function ownCommand(): [program: string, ...args: string[]] {
  return sea.isSea() ? [process.execPath] : [process.execPath, join(packageRoot(), 'bin', 'n8nctl.cjs')];
}

/** The Node.js that runs n8nctl; undefined in the standalone binary, which cannot run other scripts. */
export const ownNode = (): string | undefined => (sea.isSea() ? undefined : process.execPath);
