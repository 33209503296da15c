import { didYouMean } from '../suggest.ts';

const plain = (text: string) => text.toLowerCase().replace(/\s+/g, ' ').trim();

/** The one candidate that differs from the word only in letter case and spaces. */
export function sameApartFromCase(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = plain(word);
  const found = [...candidates].filter((candidate) => plain(candidate) === wanted);
  return found.length === 1 ? found[0] : undefined;
}

const mostGuesses = 50;
const longestName = 200;

/** The node names of one workflow. Guessing compares with all of them, so only the first slips get a guess. */
export class NodeNames extends Set<string> {
  private guesses = 0;

  guess(name: string): { hint: string; certain?: string | undefined } {
    if (++this.guesses > mostGuesses || name.length > longestName) return { hint: '' };
    return { hint: didYouMean(name, this), certain: sameApartFromCase(name, this) };
  }
}
