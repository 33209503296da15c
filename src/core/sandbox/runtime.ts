import { execFileSync } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { CliError } from '../errors.ts';
import { ownNode } from '../installation.ts';
import type { Env } from '../surroundings.ts';

/** The Node.js that installs and runs n8n. */
export interface Runtime {
  path: string;
  major: number;
  /** The caller's PATH, with this Node's folder first. */
  searchPath: string;
}

/** The releases that n8nctl is tested against, newest first. */
const testedReleases = [
  { version: '2.41.1', leastNode: 24 },
  { version: '2.8.4', leastNode: 20 },
  { version: '1.123.81', leastNode: 20 },
];

export function findRuntime(given: string | undefined, env: Env): Runtime {
  const program = given ?? ownNode() ?? 'node';
  try {
    const script = 'JSON.stringify([process.execPath, process.versions.node])';
    const answer = execFileSync(program, ['-p', script], { env, encoding: 'utf8', stdio: 'pipe' });
    const [path, version] = JSON.parse(answer) as [string, string];
    return {
      path,
      major: Number.parseInt(version, 10),
      searchPath: dirname(path) + delimiter + (env.PATH ?? ''),
    };
  } catch {
    throw new CliError(
      'usage',
      `Cannot run Node.js as "${program}".`,
      'n8n needs Node.js. Name it with --node PATH.',
    );
  }
}

export function chooseVersion(asked: string | undefined, runtime: Runtime): string {
  const version =
    asked ?? testedReleases.find(({ leastNode }) => runtime.major >= leastNode)?.version ?? '2.8.4';
  if (!/^\d+\.\d+\.\d+$/.test(version)) {
    throw new CliError('usage', '--n8n-version must be an exact version.', 'Write it like 2.8.4.');
  }
  const leastNode = testedReleases.find((release) => release.version === version)?.leastNode ?? 0;
  if (runtime.major < leastNode) {
    const message = `n8n ${version} needs Node.js ${leastNode}, and ${runtime.path} is ${runtime.major}.`;
    throw new CliError('usage', message, 'Name a newer one with --node PATH, or leave --n8n-version out.');
  }
  return version;
}
