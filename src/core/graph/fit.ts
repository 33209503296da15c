// An SVG cannot measure or wrap text, so widths are estimated, in average letters of Helvetica.
import stringWidth from 'fast-string-width';
import { oneLine } from '../text.ts';

function widthOf(character: string): number {
  if (/[MWmw@%]/.test(character)) return 1.65;
  if (/[ijlrtfI .,:'/()-]/.test(character)) return 0.6;
  return /[A-Z]/.test(character) ? 1.3 : stringWidth(character);
}

/** The start of the text that fits, in whole characters. */
function headOf(text: string, letters: number): string {
  let head = '';
  let used = 0;
  for (const character of text) {
    used += widthOf(character);
    if (used > letters) break;
    head += character;
  }
  return head;
}

export function fit(text: string, letters: number): string {
  const line = oneLine(text);
  return headOf(line, letters) === line ? line : `${headOf(line, letters - 1.5).trimEnd()}…`;
}

/** One line or two, broken at a space where there is one. */
export function wrap(text: string, letters: number): string[] {
  const line = oneLine(text);
  const head = headOf(line, letters);
  if (head === line) return [line];
  const space = line.lastIndexOf(' ', head.length);
  const end = space > head.length / 3 ? space : head.length;
  return [line.slice(0, end), fit(line.slice(end).trim(), letters)];
}
