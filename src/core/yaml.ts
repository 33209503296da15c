import {
  Composer,
  type CST,
  Document,
  isCollection,
  isNode,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  type Scalar,
  type Tags,
  visit,
} from 'yaml';
import { messageOf } from './errors.ts';

/** The parser keeps some 350 bytes for each token. */
const mostTokens = 5_000_000;
/** Each alias is looked for among all the others. */
const mostAliases = 1000;

export interface YamlOptions {
  /** Keeps `01234` and `1.10` as they were typed, for a caller that knows which values are numbers. */
  numbersAsText?: boolean;
}

/** Its message follows the file's name. */
export class YamlFault extends Error {
  readonly hint: string;
  readonly line: number | undefined;

  constructor(message: string, hint: string, line?: number) {
    super(message);
    this.hint = hint;
    this.line = line;
  }
}

const tooManyAliases = () =>
  new YamlFault(
    `repeats parts through more than ${mostAliases} YAML aliases`,
    'Write the values out, or use JSON.',
  );

function refuseTooManyTokens(text: string): void {
  // A character makes two tokens at most.
  if (text.length < mostTokens / 2) return;
  let tokens = 0;
  for (const _ of new Lexer().lex(text)) {
    if (++tokens <= mostTokens) continue;
    throw new YamlFault(
      'is past the limit for YAML of 5 million tokens (about 500,000 lines)',
      'Split it, or use JSON.',
    );
  }
}

const withoutNumbers = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === 'string' || !/:(int|float)$/.test(tag.tag));

/** JSON has no infinity, and would round a long id. */
const isSpoiltNumber = ({ value, source = '' }: Scalar) =>
  typeof value === 'number' &&
  (!Number.isFinite(value) || (/^-?\d{16,}$/.test(source) && String(value) !== source));

type Invalid = (offset: number | undefined, cause: string, hint: string) => YamlFault;

/** Refuses what is YAML but has no JSON form, and keeps as text the numbers that have none. */
function fitForJson(document: Document, invalid: Invalid): void {
  let aliases = 0;
  visit(document, {
    Alias() {
      if (++aliases > mostAliases) throw tooManyAliases();
    },
    Scalar(_, scalar) {
      if (isSpoiltNumber(scalar)) scalar.value = scalar.source;
    },
    Map(_, { items }) {
      const keys = new Set<unknown>();
      for (const { key } of items) {
        const offset = isNode(key) ? key.range?.[0] : undefined;
        if (isCollection(key))
          throw invalid(offset, 'a key is not text', 'Put a value that starts with {{ in quotes.');
        if (isScalar(key) && keys.size === keys.add(key.value).size)
          throw invalid(
            offset,
            'a key comes twice, and keys must be unique',
            'Remove or rename one of them.',
          );
      }
    },
  });
}

/** The syntax tree. Depth is checked on the way, since V8 can abort where the next step runs out of stack. */
function* syntaxOf(text: string, lines: LineCounter, deepest: number): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the value that is being read.
    if (parser.stack.length > deepest + 2) throw new RangeError();
  }
  yield* parser.end();
}

/** The value of one YAML document. Throws a `YamlFault`, or a RangeError where it nests deeper than `deepest`. */
export function readYaml(text: string, deepest: number, { numbersAsText }: YamlOptions): unknown {
  refuseTooManyTokens(text);
  const lines = new LineCounter();
  const invalid: Invalid = (offset, cause, hint) => {
    const line = offset === undefined ? undefined : lines.linePos(offset).line;
    return new YamlFault(`is not valid YAML${line ? ` at line ${line}` : ''}: ${cause}`, hint, line);
  };
  // The library's own check for unique keys compares each with every other.
  const composer = new Composer({
    customTags: numbersAsText ? withoutNumbers : null,
    merge: true,
    uniqueKeys: false,
  });
  // A lone CR is a line break in YAML 1.2, though not to the library.
  const syntax = syntaxOf(text.replace(/\r(?!\n)/g, '\n'), lines, deepest);
  const [document = new Document(), second] = composer.compose(syntax, true);

  const [error] = document.errors;
  if (error)
    throw invalid(
      error.pos[0],
      error.message,
      'Fix the YAML there. Indent with spaces, and quote text that holds ": ".',
    );
  if (second)
    throw invalid(
      second.range[0],
      'a second document starts',
      'Keep one in each file: remove the --- between them.',
    );
  // To the library this is only a warning, and `password: !abc` is empty.
  const tagged = document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (tagged) throw invalid(tagged.pos[0], 'a tag is not known', 'Put a value that starts with ! in quotes.');
  fitForJson(document, invalid);
  try {
    return document.toJS({ maxAliasCount: mostAliases + 1 });
  } catch (thrown) {
    if (/Excessive alias/.test(messageOf(thrown))) throw tooManyAliases();
    throw invalid(
      undefined,
      messageOf(thrown),
      'Put a value that starts with * in quotes, or define its anchor first.',
    );
  }
}
