import type { AnyNode } from 'acorn';
import { literalText, memberName, syntaxNodes } from './javascript.ts';
import { asProgram, piecesOf } from './template.ts';

/** A node that is named in `$('…')`, `$node['…']`, `$node.name` or `$items('…')`. */
export interface NodeReference {
  name: string;
  /** The string literal with its quotes, or the bare name after `$node.`. */
  start: number;
  end: number;
  /** Inside a try block. */
  isGuarded: boolean;
}

const mention = /\$(?:(?:items)?\s*\(|node\s*\[)\s*(['"`])(?:([^\\\n]{0,200}?)\1)?|\$node\s*\??\.([\w$]*)/g;

/** A quick look that spares most code the parser: false means that it names no node outside `names`. */
export function mayNameOthers(code: string, names: ReadonlySet<string>): boolean {
  mention.lastIndex = 0;
  for (let match = mention.exec(code); match; match = mention.exec(code)) {
    if (!names.has(match[2] ?? match[3] ?? '')) return true;
  }
  return false;
}

const isNamed = (node: AnyNode | null | undefined, name: string) =>
  node?.type === 'Identifier' && node.name === name;

/** Scraping code often has a `$` of its own. */
function bindsDollar(node: AnyNode): boolean {
  if ('params' in node && node.params.some((parameter) => isNamed(parameter, '$'))) return true;
  return (
    ('id' in node && isNamed(node.id, '$')) ||
    (node.type === 'AssignmentExpression' && isNamed(node.left, '$'))
  );
}

function namingPart(
  node: AnyNode,
  hasOwnDollar: boolean,
): [part: AnyNode | undefined, name: string | undefined] {
  if (node.type === 'CallExpression') {
    const isLookup = isNamed(node.callee, '$items') || (isNamed(node.callee, '$') && !hasOwnDollar);
    if (isLookup) return [node.arguments[0], literalText(node.arguments[0])];
  } else if (node.type === 'MemberExpression') {
    if (isNamed(node.object, '$node') || memberName(node.object) === '$node')
      return [node.property, memberName(node)];
  }
  return [undefined, undefined];
}

/** The references in JavaScript, in order. Comments and the insides of strings do not count. */
export function referencesInCode(code: string): NodeReference[] {
  const nodes = [...syntaxNodes(code)];
  const hasOwnDollar = nodes.some(([node]) => bindsDollar(node));
  return nodes
    .flatMap(([node, isGuarded]) => {
      const [part, name] = namingPart(node, hasOwnDollar);
      return part && name ? { name, start: part.start, end: part.end, isGuarded } : [];
    })
    .sort((a, b) => a.start - b.start);
}

/** The references between the double braces of a text. */
export const referencesInTemplate = (template: string): NodeReference[] =>
  piecesOf(template).flatMap(({ code, start }) => {
    const program = asProgram(code);
    const shift = start - (program.length > code.length ? 1 : 0);
    return referencesInCode(program).map((found) => ({
      ...found,
      start: found.start + shift,
      end: found.end + shift,
    }));
  });

/** The references in any parameter's text: an expression, code, or SQL or HTML with double braces. */
export function findNodeReferences(text: string): NodeReference[] {
  if (!text.includes('$')) return [];
  const inCode = text.startsWith('=') ? [] : referencesInCode(text);
  return inCode.length > 0 ? inCode : referencesInTemplate(text);
}

/** The text with each of these references, given in order, pointed at the name that `rename` gives for it. */
export function rewriteReferences(
  text: string,
  references: NodeReference[],
  rename: (name: string) => string | undefined,
): string {
  let result = '';
  let position = 0;
  for (const { name, start, end } of references) {
    const renamed = rename(name);
    if (renamed === undefined) continue;
    const isBare = !/['"`]/.test(text.charAt(start));
    const quote = text[start] === '"' ? '"' : "'";
    // "}}" would end the expression, even inside a string.
    const escaped = JSON.stringify(renamed).slice(1, -1).replaceAll('}}', '}\\u007d');
    const literal = quote + (quote === '"' ? escaped : escaped.replaceAll("'", "\\'")) + quote;
    const before = text.slice(position, start);
    result += isBare ? `${before.replace(/(\?\.)\s*$|\.\s*$/, '$1')}[${literal}]` : before + literal;
    position = end;
  }
  return result + text.slice(position);
}

/** A parameter's text with every reference to the node `from` pointed at `to`. */
export const renameNodeReferences = (text: string, from: string, to: string): string =>
  rewriteReferences(text, findNodeReferences(text), (name) => (name === from ? to : undefined));
