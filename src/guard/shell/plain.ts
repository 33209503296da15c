import { forEachChild, parse, type SyntaxNode } from 'unbash';
import { setOf } from './text.ts';

const plainNodes = setOf('Script Statement AndOr Pipeline Command Word Literal SingleQuoted DoubleQuoted');

function isPlainNode(node: SyntaxNode): boolean {
  let isPlain = plainNodes.has(node.type) && !(node.type === 'Statement' && node.background);
  forEachChild(node, (child) => {
    isPlain &&= isPlainNode(child);
  });
  return isPlain;
}

/** Whether the line is only literal words joined by `&&`, `||`, `;` and `|`. Codex's rules see no other. */
export function isPlainLine(source: string): boolean {
  const unquoted = source.replace(/'[^']*'|"[^"$`\\]*"/g, 'x');
  return /^[\w@+=:,./%\s&|;-]*$/.test(unquoted) && !/\|&|\s=/.test(unquoted) && isPlainNode(parse(source));
}
