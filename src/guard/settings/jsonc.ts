import { createScanner, getNodeValue, type Node, parseTree } from 'jsonc-parser';
import { isObject } from '../../core/json.ts';

// jsonc-parser's own `modify` moves or drops the comments beside an entry that it adds or removes.

type Splice = [start: number, end: number, text: string];
type Member = [key: string | undefined, value: unknown];

interface Source {
  text: string;
  indent: string;
  eol: string;
}

const endOf = (node: Node) => node.offset + node.length;

function marginAt({ text }: Source, offset: number): string {
  const line = text.slice(text.lastIndexOf('\n', offset) + 1, offset);
  return /^[ \t]*/.exec(line)?.[0] ?? '';
}

const print = ({ indent, eol }: Source, value: unknown, margin: string) =>
  JSON.stringify(value, null, indent).replaceAll('\n', eol + margin);

/** Where the space in front of `offset` begins. */
function spaceBefore(text: string, offset: number): number {
  let start = offset;
  while (/\s/.test(text.charAt(start - 1))) start--;
  return start;
}

function commaAfter({ text }: Source, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function memberOf(child: Node): [key: string | undefined, value: Node] {
  const [key, value] = child.type === 'property' ? (child.children ?? []) : [undefined, child];
  return [key?.value, value as Node];
}

const isSame = (node: Node, value: unknown) => JSON.stringify(getNodeValue(node)) === JSON.stringify(value);

/** Keeps the members that are already in the wanted order, removes the others, and appends what is left. */
function containerSplices(source: Source, node: Node, wanted: Member[]): Splice[] {
  const { text, eol, indent } = source;
  const splices: Splice[] = [];
  const kept: Node[] = [];
  const removed: Node[] = [];
  for (const child of node.children ?? []) {
    const [key, value] = memberOf(child);
    const next = wanted[kept.length];
    const stays = next && (key === undefined ? isSame(value, next[1]) : key === next[0]);
    if (stays) splices.push(...valueSplices(source, value, next[1]));
    (stays ? kept : removed).push(child);
  }
  const added = wanted.slice(kept.length);

  for (const child of removed) {
    const comma = commaAfter(source, child);
    const space = spaceBefore(text, child.offset);
    const hasOwnLine = /^,?[ \t]*\r?\n/.test(text.slice(endOf(child)));
    splices.push([hasOwnLine ? space : child.offset, endOf(child), '']);
    if (comma !== undefined) splices.push([comma, comma + 1, '']);
  }

  const last = kept.at(-1);
  const comma = last && commaAfter(source, last);
  if (added.length === 0) {
    const wasLast = last === node.children?.at(-1);
    return comma === undefined || wasLast ? splices : [...splices, [comma, comma + 1, '']];
  }
  if (last && comma === undefined) splices.push([endOf(last), endOf(last), ',']);

  const margin = marginAt(source, node.offset);
  const lines = added.map(([key, value]) => {
    const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
    return eol + margin + indent + label + print(source, value, margin + indent);
  });
  const close = endOf(node) - 1;
  return [...splices, [spaceBefore(text, close), close, lines.join(',') + eol + margin]];
}

function valueSplices(source: Source, node: Node, value: unknown): Splice[] {
  if (isSame(node, value)) return [];
  if (node.type === 'object' && isObject(value)) return containerSplices(source, node, Object.entries(value));
  if (node.type === 'array' && Array.isArray(value)) {
    const items = value.map((item): Member => [undefined, item]);
    return containerSplices(source, node, items);
  }
  return [[node.offset, endOf(node), print(source, value, marginAt(source, node.offset))]];
}

/** Valid JSON or JSONC text, changed as little as it takes to hold `value` with its keys in order. */
export function patchJsonc(text: string, value: unknown): string {
  const source = {
    text,
    indent: /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ',
    eol: text.includes('\r\n') ? '\r\n' : '\n',
  };
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) return `${text.replace(/[^\n]$/, `$&${source.eol}`)}${print(source, value, '')}${source.eol}`;

  let patched = '';
  let position = 0;
  const splices = valueSplices(source, root, value).sort((a, b) => a[0] - b[0]);
  for (const [start, end, replacement] of splices) {
    patched += text.slice(position, start) + replacement;
    position = end;
  }
  return patched + text.slice(position);
}
