import { Chalk } from 'chalk';
import { diffWordsWithSpace, structuredPatch } from 'diff';
import { oneLine, shorten } from '../../core/text.ts';
import type { Screen } from '../../core/view.ts';
import type { Difference } from '../../core/workflows/diff.ts';
import type { WorkflowNode } from '../../core/workflows/types.ts';

/** Diffing takes time quadratic in how much has changed; past these, the two sides are shown whole. */
const mostChangedLines = 2000;
const mostChangedWords = 100;

const signs = { added: '+', removed: '-', changed: '~', renamed: '~' } as const;

function paintFor({ color }: Screen) {
  const chalk = new Chalk({ level: color.isColorSupported ? 2 : 0 });
  const colours = { '+': color.green, '-': color.red, '~': color.yellow };
  return {
    line: (sign: keyof typeof colours, text: string) => colours[sign](`${sign} ${text}`),
    word: { '-': chalk.bgAnsi256(52), '+': chalk.bgAnsi256(22) },
    context: color.dim,
  };
}

type Paint = ReturnType<typeof paintFor>;

/** A changed line as its two versions, with the words that differ marked. */
function changedPair(before: string, after: string, paint: Paint): string[] {
  const words = diffWordsWithSpace(before, after, { maxEditLength: mostChangedWords });
  if (!words) return [paint.line('-', before), paint.line('+', after)];
  const side = (sign: '-' | '+') => {
    const own = words.filter(({ added, removed }) => !(sign === '-' ? added : removed));
    return paint.line(
      sign,
      own.map(({ value, added, removed }) => (added || removed ? paint.word[sign](value) : value)).join(''),
    );
  };
  return [side('-'), side('+')];
}

function hunkLines(lines: string[], paint: Paint): string[] {
  const signAt = (index: number) => lines[index]?.[0];
  const textAt = (index: number) => lines[index]?.slice(1) ?? '';
  const shown: string[] = [];
  for (let index = 0; index < lines.length; index++) {
    const sign = signAt(index);
    const isOneForOne =
      sign === '-' && signAt(index - 1) !== '-' && signAt(index + 1) === '+' && signAt(index + 2) !== '+';
    if (isOneForOne) shown.push(...changedPair(textAt(index), textAt(++index), paint));
    else if (sign === '-' || sign === '+') shown.push(paint.line(sign, textAt(index)));
    else shown.push(paint.context(`  ${textAt(index)}`));
  }
  return shown;
}

const textOf = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
const isMultiline = (value: unknown) => typeof value === 'string' && value.includes('\n');

function valueLines({ before, after }: Difference, paint: Paint): string[] {
  const whole = (sign: '-' | '+', value: unknown) =>
    value === undefined
      ? []
      : textOf(value)
          .split('\n')
          .map((line) => paint.line(sign, line));
  if (before === undefined || after === undefined) return [...whole('-', before), ...whole('+', after)];
  if (!isMultiline(before) && !isMultiline(after)) {
    // Quotes show the difference between the text "1" and the number 1.
    const show = typeof before === typeof after ? textOf : JSON.stringify;
    return changedPair(show(before), show(after), paint);
  }
  const options = { context: 2, maxEditLength: mostChangedLines };
  const patch = structuredPatch('', '', `${textOf(before)}\n`, `${textOf(after)}\n`, '', '', options);
  if (!patch) return [...whole('-', before), ...whole('+', after)];
  return patch.hunks.flatMap(({ newStart, lines }) => [
    paint.context(`@@ line ${newStart}`),
    ...hunkLines(lines, paint),
  ]);
}

function linesOf(difference: Difference, paint: Paint): string[] {
  const { change, part, node, path, before, after } = difference;
  const heading = (text: string) => paint.line(signs[change], oneLine(text));
  if (part === 'connection') return [heading(`connection ${path}`)];
  if (change === 'renamed') return [heading(`node "${before}" is renamed to "${after}"`)];
  if (path === undefined) return [heading(`node "${node}" (${((after ?? before) as WorkflowNode).type})`)];

  const place = node === undefined ? path : `node "${node}": ${path}`;
  const value = after ?? before ?? null;
  if (change !== 'changed' && !isMultiline(value))
    return [heading(`${place} = ${shorten(textOf(value), 200)}`)];
  return [heading(place), ...valueLines(difference, paint).map((line) => `    ${line}`)];
}

export function differenceText(differences: readonly Difference[], screen: Screen): string {
  const paint = paintFor(screen);
  return differences.flatMap((difference) => linesOf(difference, paint)).join('\n');
}
