import { readFileSync } from 'node:fs';
import { CliError, fileError, systemCode } from '../errors.ts';
import { isObject } from '../json.ts';

/** The file's text, or undefined where there is no such file. */
export function readIfPresent(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw fileError(error, `read ${path}`);
  }
}

/** Every stored format has a `version`. One from a later release must be neither misread nor rewritten. */
export function refuseNewerFormat(stored: unknown, supported: number, path: string): void {
  if (isObject(stored) && typeof stored.version === 'number' && stored.version > supported) {
    throw new CliError(
      'usage',
      `${path} was written by a newer n8nctl (format ${stored.version}; this one reads up to ${supported}).`,
      'Upgrade n8nctl. The file was left as it is.',
      { code: 'newer_format' },
    );
  }
}
