import { existsSync } from 'node:fs';

const longestStemBytes = 100;
const reservedOnWindows = /^(con|prn|aux|nul|com\d|lpt\d)$/;

/** Two names with one folded form may be one file on macOS or Windows. */
export const folded = (name: string): string => name.normalize('NFKC').toUpperCase().toLowerCase();

/** The name as the disk spells it, if the file exists. A copy made on macOS may have decomposed its accents. */
export const spellingIn = (pathOf: (name: string) => string, name: string): string | undefined =>
  [name, name.normalize('NFD'), name.normalize()].find((spelling) => existsSync(pathOf(spelling)));

/** Letters and digits of any script, joined by hyphens. */
function slugOf(name: string, fallback: string): string {
  const words =
    name
      .normalize('NFKC')
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  const { read } = new TextEncoder().encodeInto(words.join('-'), new Uint8Array(longestStemBytes));
  const slug = words.join('-').slice(0, read).replace(/-$/, '').normalize();
  return reservedOnWindows.test(slug) ? `${slug}-${fallback}` : slug || fallback;
}

/** Gives a function that hands out file names without an ending, each unlike the others and the `taken` ones. */
export function stemMaker(fallback: string, taken: Iterable<string> = []): (name: string) => string {
  const used = new Set([...taken].map(folded));
  const counts = new Map<string, number>();
  return (name) => {
    const slug = slugOf(name, fallback);
    let number = counts.get(slug) ?? 1;
    let stem = slug;
    while (used.has(folded(stem))) stem = `${slug}-${++number}`;
    counts.set(slug, number);
    used.add(folded(stem));
    return stem;
  };
}

/** The oldest of several namesakes gets the plain name, whatever order the server lists them in. */
export const oldestFirst = <T extends { id: string; createdAt?: string }>(items: readonly T[]): T[] =>
  items.toSorted((a, b) => (`${a.createdAt} ${a.id}` < `${b.createdAt} ${b.id}` ? -1 : 1));
