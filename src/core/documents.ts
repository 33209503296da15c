import type { Tags } from 'yaml';
import { CliError, messageOf } from './errors.ts';
import { nestsDeeperThan } from './json.ts';

export const deepestNesting = 200;

/** A document that cannot be parsed. `details.line` is the place, where one is known. */
function unreadable(name: string, cause: string, hint: string, line?: number): CliError {
  return new CliError('usage', `${name} ${cause}.`, hint, {
    code: 'unreadable',
    details: line === undefined ? undefined : { line },
  });
}

const tooDeep = (name: string) =>
  unreadable(
    name,
    `nests more than ${deepestNesting} levels deep`,
    'Flatten it; no real document goes so deep.',
  );

export const isYaml = (name: string, text: string): boolean =>
  /\.ya?ml$/i.test(name) || !(/\.json$/i.test(name) || /^\s*[[{]/.test(text));

interface YamlOptions {
  /** Keeps `01234` and `1.10` as they were typed, for a caller that knows which values are numbers. */
  numbersAsText?: boolean;
}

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

const withoutNumbers = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === 'string' || !/:(int|float)$/.test(tag.tag));

async function parseYaml(text: string, name: string, { numbersAsText }: YamlOptions): Promise<unknown> {
  const { parse, LineCounter, YAMLParseError } = await import('yaml');
  const lineCounter = new LineCounter();
  let value: unknown;
  try {
    const customTags = numbersAsText ? withoutNumbers : null;
    // A lone CR is a line break in YAML 1.2, though not to the library.
    value = parse(text.replace(/\r(?!\n)/g, '\n'), {
      lineCounter,
      customTags,
      prettyErrors: false,
      merge: true,
      logLevel: 'error',
    });
  } catch (error) {
    const line = error instanceof YAMLParseError ? lineCounter.linePos(error.pos[0]).line : undefined;
    const cause = `is not valid YAML${line ? ` at line ${line}` : ''}: ${messageOf(error)}`;
    throw unreadable(
      name,
      cause,
      'Fix the YAML there. Indent with spaces, and quote text that holds ": ".',
      line,
    );
  }
  if (nestsDeeperThan(value, deepestNesting)) throw tooDeep(name);
  return value;
}
