import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { CliError } from '../errors.ts';
import { ownNode } from '../installation.ts';
import { isObject, tryParseJson } from '../json.ts';
import { readIfPresent } from '../store/versioned.ts';
import { type DescribedType, type Description, toNodeType } from './extract.ts';
import type { NodePackage } from './types.ts';

/** An installed npm package that holds nodes. */
export interface PackageFolder {
  folder: string;
  name: string;
  version: string;
  nodeFiles: string[];
}

const readJson = (...path: string[]) => tryParseJson(readIfPresent(join(...path)) ?? '');

function subfolders(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => !entry.isFile()).map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

function asPackage(folder: string): PackageFolder[] {
  const manifest = readJson(folder, 'package.json');
  if (!isObject(manifest) || !isObject(manifest.n8n) || !Array.isArray(manifest.n8n.nodes)) return [];
  return [
    { folder, name: String(manifest.name), version: String(manifest.version), nodeFiles: manifest.n8n.nodes },
  ];
}

/** Where packages may be, given a project, n8n's own package, a node_modules or n8n's user folder. */
function moduleFolders(folder: string): string[] {
  const below = ['node_modules', 'node_modules/n8n/node_modules', 'n8n/node_modules', 'nodes/node_modules'];
  const beside = basename(folder) === 'n8n' ? [dirname(folder)] : [];
  return [folder, ...below.map((path) => join(folder, path)), ...beside];
}

export function findPackages(folder: string): PackageFolder[] {
  const own = asPackage(folder);
  if (own.length > 0) return own;
  return moduleFolders(folder)
    .flatMap(subfolders)
    .flatMap((path) => (basename(path).startsWith('@') ? subfolders(path) : [path]))
    .filter((path) => basename(path).startsWith('n8n-nodes-'))
    .flatMap(asPackage);
}

/** n8n's own packages come with their descriptions as JSON, so none of their code has to run. */
function readPrebuilt({ folder }: PackageFolder): DescribedType[] | undefined {
  const descriptions = readJson(folder, 'dist/types/nodes.json') as Description[] | undefined;
  const known = readJson(folder, 'dist/known/nodes.json') as
    | Record<string, { sourcePath: string }>
    | undefined;
  if (!Array.isArray(descriptions) || !known) return undefined;
  return Object.entries(known).flatMap(([name, { sourcePath }]) => {
    const [first, ...rest] = descriptions.filter((description) => description.name === name);
    if (!first) return [];
    const source = readIfPresent(join(folder, sourcePath)) ?? '';
    const keys = [...source.matchAll(/^\s*'?(\d+(?:\.\d+)?)'?: new /gm)].map((match) => Number(match[1]));
    return { descriptions: [first, ...rest], classVersions: keys.length > 0 ? keys : undefined };
  });
}

const loader = `
const types = process.argv.slice(1).map((file) => {
  const node = new (require(file)[require('node:path').basename(file).split('.')[0]])();
  if (!node.nodeVersions) return { descriptions: [node.description] };
  return {
    descriptions: Object.values(node.nodeVersions).map((each) => ({ ...node.description, ...each.description })),
    classVersions: Object.keys(node.nodeVersions).map(Number),
  };
});
process.stdout.write('\\n' + JSON.stringify(types), () => process.exit());`;

/** Loads the classes as n8n does, in a process of their own that inherits no variable, and so no key. */
async function loadClasses(found: PackageFolder, searched: string[]): Promise<DescribedType[]> {
  const node = ownNode();
  if (!node) {
    const message = `The standalone binary cannot load the code of ${found.name}.`;
    throw new CliError('usage', message, 'Run this command with n8nctl installed from npm.');
  }
  const files = found.nodeFiles.map((file) => join(found.folder, file));
  const env = { NODE_PATH: searched.flatMap(moduleFolders).join(delimiter) };
  try {
    const options = { env, cwd: found.folder, maxBuffer: 256 * 1024 * 1024, timeout: 120_000 };
    const { stdout } = await promisify(execFile)(node, ['-e', loader, ...files], options);
    return JSON.parse(stdout.slice(stdout.lastIndexOf('\n')));
  } catch (error) {
    const cause =
      /^\w*Error\b.*/m.exec((error as { stderr?: string }).stderr ?? '')?.[0] ?? 'it gave no answer';
    throw new CliError(
      'usage',
      `Cannot load the nodes of ${found.name}: ${cause}`,
      'Build the package and install its dependencies, or add the folder of your n8n as another --from.',
    );
  }
}

/** `searched` are the folders in which the package's own imports, such as n8n-workflow, may be found. */
export async function readPackage(found: PackageFolder, searched: string[]): Promise<NodePackage> {
  const described = readPrebuilt(found) ?? (await loadClasses(found, searched));
  return {
    name: found.name,
    version: found.version,
    types: described.map((type) => toNodeType(found.name, type)),
  };
}
