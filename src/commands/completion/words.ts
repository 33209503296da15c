/** A command line that is still being typed, which a shell parser would refuse. */
interface TypedLine {
  /** The finished words, without their quotes. */
  words: string[];
  /** The word at the cursor; empty after a space. */
  current: string;
  /** The quote that is still open there. */
  quote: '' | '"' | "'";
}

const piece = /(\s+)|'([^']*)('?)|"((?:[^"\\]|\\.?)*)("?)|\\(.?)|([^\s'"\\]+)/gs;

export function splitLine(line: string): TypedLine {
  const words: string[] = [];
  let current: string | undefined;
  let quote: TypedLine['quote'] = '';
  for (const [, space, single, singleEnd, double, doubleEnd, escaped, bare] of line.matchAll(piece)) {
    if (escaped === '\n') continue;
    if (space) {
      if (current !== undefined) words.push(current);
      current = undefined;
      continue;
    }
    current = (current ?? '') + (single ?? double?.replace(/\\([$`"\\]|$)/g, '$1') ?? escaped ?? bare);
    quote = singleEnd === '' ? "'" : doubleEnd === '' ? '"' : '';
  }
  return { words, current: current ?? '', quote };
}

/** Bash puts a completion on the line as it is, so it must be made plain text for the quote that is open. */
export function quoteForBash(text: string, quote: TypedLine['quote']): string {
  // Readline closes the quote itself, unless the completion ends in one.
  const closed = (quoted: string) => (quoted.endsWith(quote) ? quoted + quote : quoted);
  if (quote === "'") return closed(text.replaceAll("'", `'\\''`));
  if (quote === '"') return closed(text.replace(/[$`"\\]/g, '\\$&').replaceAll('!', '"\\!"'));
  return text.replace(/[^\w@%+=:,./\-\u00a1-\uffff]/g, '\\$&');
}
