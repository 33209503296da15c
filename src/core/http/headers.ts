import { splitPair } from '../body.ts';
import { CliError } from '../errors.ts';
import type { Env } from '../surroundings.ts';

export interface HeaderFlags {
  header: string[] | undefined;
  headerEnv: string[] | undefined;
}

export const isSecretHeader = (name: string): boolean =>
  /auth|cookie|token|secret|key|sign|pass|credential|session|jwt|hmac/i.test(name);

/** The headers of --header and --header-env, with lower-case names. */
export function readHeaderFlags(flags: HeaderFlags, env: Env): [name: string, value: string][] {
  const typed = (flags.header ?? []).map((line) =>
    splitPair(line, '--header', /^[^:=]+=/.test(line) ? '=' : ':'),
  );
  const fromEnv = (flags.headerEnv ?? []).map((pair): [string, string] => {
    const [name, variable] = splitPair(pair, '--header-env');
    const value = env[variable];
    if (!value)
      throw new CliError('usage', `The variable for the header ${name} is not set.`, 'Export it first.');
    return [name, value];
  });
  return [...typed, ...fromEnv].map(([name, value]) => {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t\x20-\x7e]/.test(value.trim())) {
      throw new CliError(
        'usage',
        'A header is not valid.',
        'Use a one-word name, and a value of plain ASCII on one line.',
      );
    }
    return [name.toLowerCase(), value.trim()];
  });
}
