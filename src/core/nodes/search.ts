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

function wordScore(word: string, names: string[], aliases: string[], actions: string[]): number {
  if (names.includes(word)) return 10;
  if (aliases.includes(word)) return 6;
  if (names.some((name) => name.startsWith(word) || (word.length > 3 && name.includes(word)))) return 5;
  if (actions.includes(word)) return 3;
  const slips = word.length > 7 ? 2 : 1;
  return word.length > 3 && names.some((name) => distance(name, word) <= slips) ? 2 : 0;
}

function score(summary: TypeSummary, words: string[]): { matched: number; points: number } {
  const label = wordsOf(summary.label);
  const wholes = [label.join(''), wordsOf(shortName(summary.type)).join('')];
  const names = [...label, ...wordsOf(shortName(summary.type)), ...wholes];
  const [aliases, actions] = [wordsOf(summary.aliases.join(' ')), wordsOf(summary.actions.join(' '))];
  const scores = words.map((word) => wordScore(word, names, aliases, actions));
  const isExact = wholes.includes(words.join(''));
  const unasked = label.filter((word) => !words.includes(word)).length;
  const isRetired = summary.hidden || summary.removed;
  return {
    matched: isExact ? words.length : scores.filter(Boolean).length,
    points:
      scores.reduce((sum, each) => sum + each, 0) + (isExact ? 20 : 0) - unasked / 2 - (isRetired ? 25 : 0),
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
    .sort((a, b) => b.points - a.points)
    .map(({ summary }) => summary);
}
