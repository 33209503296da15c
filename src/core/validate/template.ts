/** The JavaScript between one pair of double braces. */
export interface Piece {
  code: string;
  /** Where `code` starts in the template. */
  start: number;
  isClosed: boolean;
}

function nextUnescaped(text: string, braces: string, from: number): number {
  for (let at = text.indexOf(braces, from); at >= 0; at = text.indexOf(braces, at + 2)) {
    let slashes = 0;
    while (at - slashes > from && text[at - slashes - 1] === '\\') slashes++;
    if (slashes % 2 === 0) return at;
  }
  return -1;
}

/** Splits as n8n does: a piece runs from `{{` to the next `}}` wherever that stands, or else to the end. */
export function piecesOf(template: string): Piece[] {
  const pieces: Piece[] = [];
  for (let open = nextUnescaped(template, '{{', 0); open >= 0; ) {
    const start = open + 2;
    const end = nextUnescaped(template, '}}', start);
    pieces.push({
      code: end < 0 ? template.slice(start) : template.slice(start, end),
      start,
      isClosed: end >= 0,
    });
    open = end < 0 ? -1 : nextUnescaped(template, '{{', end + 2);
  }
  return pieces;
}

/** The template without its pieces. */
export function textAround(template: string, pieces: Piece[]): string {
  let text = '';
  let position = 0;
  for (const { code, start } of pieces) {
    text += `${template.slice(position, start - 2)} `;
    position = start + code.length + 2;
  }
  return text + template.slice(position);
}

/** A piece as a program of the same length, but for a leading "(" where it is an object. */
export function asProgram(code: string): string {
  const unescaped = code.replace('\\}}', ' }}');
  return /^\s*\{/.test(code) ? `(${unescaped})` : unescaped;
}
