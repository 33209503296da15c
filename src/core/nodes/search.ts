import { distance } from 'fastest-levenshtein';
import { shortName, type TypeSummary } from './types.ts';

/** Words in lower case, with camelCase taken apart and a plural "s" dropped. */
const wordsOf = (text: string): string[] =>
  text
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean)
    .map((word) => word.replace(/(?<=\w\w[^s])s$/, ''));

const fillers = new Set(['a', 'an', 'the', 'to', 'in', 'on', 'from', 'with', 'for', 'of', 'node']);

const isRetired = ({ hidden, removed }: TypeSummary) => Boolean(hidden || removed);

/** Two swapped letters count as one slip. */
function isSlip(word: string, name: string): boolean {
  if (Math.abs(word.length - name.length) > 2) return false;
  const apart = distance(word, name);
  const sorted = (text: string) => [...text].sort().join('');
  return apart <= 1 || (apart === 2 && (word.length > 7 || sorted(word) === sorted(name)));
}

function toVocabulary(summary: TypeSummary) {
  const label = wordsOf(summary.label);
  const wholes = [label.join(''), wordsOf(shortName(summary.type)).join('')];
  return {
    label,
    wholes,
    names: [...label, ...wholes],
    aliases: wordsOf([shortName(summary.type), ...summary.aliases].join(' ')),
    actions: wordsOf(summary.actions.join(' ')),
  };
}

type Vocabulary = ReturnType<typeof toVocabulary>;
const vocabularies = new WeakMap<TypeSummary, Vocabulary>();

function wordScore(word: string, { names, aliases, actions }: Vocabulary): number {
  if (names.includes(word)) return 10;
  if (aliases.includes(word)) return 6;
  if (names.some((name) => name.startsWith(word) || (word.length > 3 && name.includes(word)))) return 5;
  if (actions.includes(word)) return 4;
  return word.length > 3 && names.some((name) => isSlip(word, name)) ? 2 : 0;
}

function score(summary: TypeSummary, words: string[]): { matched: number; points: number } {
  const vocabulary = vocabularies.get(summary) ?? toVocabulary(summary);
  vocabularies.set(summary, vocabulary);
  const { label, wholes } = vocabulary;
  const scores = words.map((word) => wordScore(word, vocabulary));
  const isExact = wholes.includes(words.join(''));
  const unasked = label.filter((word) => !words.includes(word)).length;

  return {
    matched: isExact ? words.length : scores.filter(Boolean).length,
    points: scores.reduce((sum, each) => sum + each, 0) + (isExact ? 20 : 0) - unasked / 2,
  };
}

/** The types that match the most words of the query, best first. An empty query gives them all. */
export function searchTypes(summaries: readonly TypeSummary[], query: string): TypeSummary[] {
  if (query.trim() === '') return [...summaries];
  const all = wordsOf(query.replace(/\S*n8n-nodes-[\w-]+\./, '')).slice(0, 20);
  const words = all.some((word) => !fillers.has(word)) ? all.filter((word) => !fillers.has(word)) : all;
  const scored = summaries.map((summary) => ({ summary, ...score(summary, words) }));
  const most = Math.max(1, ...scored.map(({ matched }) => matched));
  return scored
    .filter(({ matched, points }) => matched === most || (matched > 0 && matched === most - 1 && points >= 9))
    .sort((a, b) => Number(isRetired(a.summary)) - Number(isRetired(b.summary)) || b.points - a.points)
    .map(({ summary }) => summary);
}
