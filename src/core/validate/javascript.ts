import { Script } from 'node:vm';
import { type AnyNode, type Options, parse } from 'acorn';

// Code is parsed here and never run.

const options: Options = {
  ecmaVersion: 'latest',
  allowReturnOutsideFunction: true,
  allowAwaitOutsideFunction: true,
  allowHashBang: false,
};

export interface SyntaxFault {
  cause: string;
  line: number;
}

function compiles(code: string): boolean {
  try {
    // V8 only checks the syntax of a method. A statement cannot follow one, so a stray } does not pass.
    new Script(`({ async body() {${code}\n} })`);
    return true;
  } catch {
    return false;
  }
}

/** V8 is much the faster parser, but knows only the syntax of the running Node, so acorn has the last word. */
function findFault(code: string): SyntaxFault | undefined {
  if (compiles(code)) return undefined;
  try {
    parse(code, options);
    return undefined;
  } catch (fault) {
    const { message, loc } = fault as SyntaxError & { loc?: { line: number } };
    const cause = message.replace(/ \(\d+:\d+\)$/, '');
    return { cause: cause.charAt(0).toLowerCase() + cause.slice(1), line: loc?.line ?? 1 };
  }
}

/** Nodes get copied with their code. What is remembered is bounded, for the MCP server's sake. */
const sound = new Set<string>();
const mostRemembered = 2000;
const longestRemembered = 8000;

/** Why this is not the body of an async function. */
export function syntaxFault(code: string): SyntaxFault | undefined {
  if (sound.has(code)) return undefined;
  const fault = findFault(code);
  if (sound.size >= mostRemembered) sound.clear();
  if (!fault && code.length <= longestRemembered) sound.add(code);
  return fault;
}

/** Every node of the code's syntax tree, each with whether a try block holds it; none if it does not parse. */
export function* syntaxNodes(code: string): Generator<[node: AnyNode, isGuarded: boolean]> {
  const pending: [AnyNode, boolean][] = [];
  try {
    pending.push([parse(code, options), false]);
  } catch {
    return;
  }
  for (let entry = pending.pop(); entry; entry = pending.pop()) {
    yield entry;
    const [node, isGuarded] = entry;
    for (const child of Object.values(node).flat()) {
      if (typeof child?.type !== 'string') continue;
      pending.push([child, isGuarded || (node.type === 'TryStatement' && child === node.block)]);
    }
  }
}

/** The text of a string literal, or of a template that has no placeholders. */
export function literalText(node: AnyNode | undefined): string | undefined {
  if (node?.type === 'Literal') return typeof node.value === 'string' ? node.value : undefined;
  const isPlain = node?.type === 'TemplateLiteral' && node.expressions.length === 0;
  return isPlain ? (node.quasis[0]?.value.cooked ?? undefined) : undefined;
}

/** The name in `a.name` or `a['name']`. */
export function memberName(node: AnyNode): string | undefined {
  if (node.type !== 'MemberExpression') return undefined;
  return !node.computed && node.property.type === 'Identifier'
    ? node.property.name
    : literalText(node.property);
}
