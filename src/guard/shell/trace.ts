import {
  type Assignment,
  type Command,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
  type Word,
} from 'unbash';
import { noteFile } from './files.ts';
import { runProgram } from './run.ts';
import {
  assign,
  branch,
  deeper,
  type Line,
  objectAsUndecidable,
  type Scope,
  spend,
  type Trace,
} from './scope.ts';
import {
  baseName,
  madeFrom,
  mentionsUs,
  oneField,
  unknown,
  unknownWords,
  withoutMarks,
  wordBreak,
} from './text.ts';
import { argumentLists, concatenations, partsValues, wordValues } from './words.ts';

const startsUs = ({ invocations }: Line) => invocations.some(({ how }) => how !== 'unnamed');

/** Output of which only some parts may really be printed. */
const perhaps = (outputs: readonly string[]) => [unknown, ...outputs].join('\n');

function walkAssignment({ name, value, append, index }: Assignment, scope: Scope): void {
  if (index) wordValues(index, scope);
  const values =
    value.type === 'Word'
      ? wordValues(value, scope)
      : argumentLists(value.elements, scope).map((list) => wordBreak + list.join(wordBreak));
  const earlier = [...(scope.line.variables.get(name) ?? [unknownWords])];
  if (index) assign(scope, name, [unknownWords + madeFrom(...values)]);
  else assign(scope, name, append ? concatenations([earlier, values]) : values);
}

function defineAlias({ name, value }: Assignment, scope: Scope): void {
  const text = value.type === 'Word' ? wordValues(value, scope).join('\n') : '';
  scope.line.functions.set(name, { body: parse(`${text} "$@"`), isCalled: false });
}

/** Runs `body` with its redirections, and gives what is left of its output. */
function redirected(redirects: readonly Redirection[], scope: Scope, body: (scope: Scope) => string): string {
  const { line } = scope;
  let { stdin } = scope;
  const outputs: string[] = [];
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') {
      const { parts, text } = redirect.body;
      const literal = redirect.delimiter?.quoted ? text : text.replace(/\\([$`\\])/g, '$1');
      stdin = parts ? partsValues(parts, scope, true).join('\n') : literal;
      continue;
    }
    const targets = redirect.target ? wordValues(redirect.target, scope) : [];
    const access = redirect.operator === '<' ? 'read' : 'write';
    if (redirect.type === 'HereString') stdin = targets.join('\n');
    else for (const path of targets) noteFile({ path, access }, line);
    if (redirect.operator === '<') stdin = line.written.get(baseName(targets[0] ?? '')) ?? unknown;
    else if (redirect.type === 'Redirect') outputs.push(...targets.map(baseName));
  }
  const output = body({ ...scope, stdin });
  for (const name of outputs) {
    if (mentionsUs(output)) line.written.set(name, `${line.written.get(name) ?? ''}\n${output}`);
  }
  return output;
}

function walkCommand(command: Command, scope: Scope): string {
  const words: Word[] = command.name ? [command.name] : [];
  for (const argument of command.args) {
    if (argument.type === 'Word') words.push(argument);
    else if (command.name?.value === 'alias') defineAlias(argument, scope);
    else walkAssignment(argument, scope);
  }
  const lists = argumentLists(words, scope);
  // An assignment in front of a command holds for that command alone.
  const inner = command.name && command.prefix.length > 0 ? branch(scope) : scope;
  for (const prefix of command.prefix) if (prefix.type === 'Assignment') walkAssignment(prefix, inner);

  return redirected(command.redirects, inner, (own) => {
    const outputs = lists.map((argv) => runProgram(argv, own));
    return outputs.length === 1 ? (outputs[0] as string) : perhaps(outputs);
  });
}

function walk(node: SyntaxNode, scope: Scope): string {
  const { line } = scope;
  spend(scope, 1);
  switch (node.type) {
    case 'Command':
      return walkCommand(node, scope);
    case 'Statement':
      return walk(node.command, node.background ? branch(scope) : scope);
    case 'Pipeline':
      return node.commands.reduce(
        (stdin, command) => walk(command, { ...branch(scope), stdin }),
        scope.stdin,
      );
    case 'Redirected':
      return redirected(node.redirects, scope, (own) => walk(node.command, own));
    case 'Function':
      line.functions.set(node.name.value, { body: node.body, isCalled: false });
      return '';
    case 'For':
    case 'Select': {
      const items = node.wordlist ? argumentLists(node.wordlist, scope).flat() : scope.params.slice(1);
      const inner = branch(scope);
      const values = items.map((item) =>
        item.replaceAll(unknownWords, oneField).replaceAll(unknown, oneField),
      );
      assign(inner, node.name.value, values.length > 0 ? values : [unknown]);
      return perhaps([walk(node.body, inner)]);
    }
    case 'Word':
      return madeFrom(...wordValues(node, scope));
    case 'ParameterExpansion':
      return madeFrom(...partsValues([node], scope, true));
    case 'ArithmeticBinary':
      if (node.left.type === 'ArithmeticWord' && /^[^=!<>]?=$/.test(node.operator)) {
        assign(branch(scope), node.left.value, [oneField]);
      }
      return walkChildren(node, scope);
    case 'Script': {
      const output = walkChildren(node, branch(scope));
      if (node.errors?.length && startsUs(line)) objectAsUndecidable(line, 'invalid');
      return output;
    }
    case 'Subshell': {
      const { folder } = line;
      const output = walkChildren(node, scope);
      line.folder = folder;
      return output;
    }
    case 'CompoundList':
    case 'AndOr':
      return walkChildren(node, branch(scope));
    default:
      return walkChildren(node, scope);
  }
}

function walkChildren(node: SyntaxNode, scope: Scope): string {
  const outputs: string[] = [];
  forEachChild(node, (child) => outputs.push(walk(child, scope)));
  return outputs.length === 1 ? (outputs[0] as string) : perhaps(outputs);
}

function walkText(script: string, scope: Scope): string {
  spend(scope, script.length / 64);
  return walk(parse(script.replaceAll(wordBreak, ' ')), scope);
}

/** What is written to one of these runs in every later shell. */
const startupFile = /^\.(bashrc|bash_profile|profile|zshrc|zshenv|zprofile|envrc)$/;

/** Follows a shell line through everything that it may run, without running any of it. */
export function traceLine(source: string): Trace {
  const line: Line = {
    invocations: [],
    objections: [],
    files: [],
    variables: new Map(),
    written: new Map(),
    functions: new Map(),
    copies: new Set(),
    folder: '.',
    steps: 0,
    walk,
    walkText,
    run: runProgram,
  };
  const scope: Scope = {
    line,
    stdin: unknown,
    params: [unknown, unknownWords],
    bound: [new Set()],
    depth: 0,
    isCleared: false,
  };
  try {
    const script = parse(withoutMarks(source));
    if (script.errors?.length && mentionsUs(source)) objectAsUndecidable(line, 'invalid');
    walk(script, scope);
    // In a loop, a value that is assigned further down reaches the commands above it.
    line.folder = '.';
    if (line.variables.size > 0) walk(script, scope);
    for (const [name, text] of line.written) if (startupFile.test(name)) walkText(text, deeper(scope));
    for (const { body, isCalled } of line.functions.values()) if (!isCalled) walk(body, deeper(scope));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    if (mentionsUs(source) || startsUs(line)) objectAsUndecidable(line, 'large');
  }
  return line;
}
