import { CliError } from './errors.ts';
import { nestsDeeperThan } from './json.ts';
import type { YamlOptions } from './yaml.ts';

export const deepestNesting = 200;

/** A document that cannot be parsed. `details.line` is the place, where one is known. */
function unreadable(name: string, cause: string, hint: string, line?: number): CliError {
  return new CliError('usage', `${name} ${cause}.`, hint, {
    code: 'unreadable',
    details: line === undefined ? undefined : { line },
  });
}

export const tooDeep = (name: string) =>
  unreadable(
    name,
    `nests more than ${deepestNesting} levels deep`,
    'Flatten it; no real document goes so deep.',
  );

export const isYaml = (name: string, text: string): boolean =>
  /\.ya?ml$/i.test(name) || !(/\.json$/i.test(name) || /^\s*[[{]/.test(text));

/** Parses JSON or YAML, told apart by the name's ending or else by the first character. */
export async function parseDocument(text: string, name: string, options: YamlOptions = {}): Promise<unknown> {
  if (!/\S/.test(text)) throw unreadable(name, 'is empty', 'Check what was meant to fill it.');
  return isYaml(name, text) ? parseYaml(text, name, options) : parseJson(text, name);
}

export async function parseJson(text: string, name: string): Promise<unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw await jsonSyntaxError(text, name);
  }
  if (nestsDeeperThan(value, deepestNesting)) throw tooDeep(name);
  return value;
}

// JSON.parse names no line, and quotes the text around the fault, which may be a secret.
async function jsonSyntaxError(text: string, name: string): Promise<CliError> {
  const { visit, printParseErrorCode } = await import('jsonc-parser');
  const fix = 'Fix the JSON there: double quotes, no comments, no trailing commas, nothing after the end.';
  try {
    const onError = (code: number, _offset: number, _length: number, row: number, column: number) => {
      const problem = printParseErrorCode(code)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase();
      const cause = `is not valid JSON: ${problem} at line ${row + 1}, column ${column + 1}`;
      throw unreadable(name, cause, fix, row + 1);
    };
    visit(text, { onError }, { disallowComments: true });
  } catch (error) {
    return error instanceof CliError ? error : tooDeep(name);
  }
  return unreadable(name, 'is not valid JSON', 'Look for a no-break space or another invisible character.');
}

async function parseYaml(text: string, name: string, options: YamlOptions): Promise<unknown> {
  const { readYaml, YamlFault } = await import('./yaml.ts');
  let value: unknown;
  try {
    value = readYaml(text, deepestNesting, options);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(name);
    throw error instanceof YamlFault ? unreadable(name, error.message, error.hint, error.line) : error;
  }
  if (nestsDeeperThan(value, deepestNesting)) throw tooDeep(name);
  return value;
}
