import { type DecimalMark, parseNumber } from './numbers.ts';

/** What spreadsheets and people call such a row, in the languages whose booleans are read and a few more. */
const totalsLabel =
  /^((grand |sub-? ?|sous-)?tota(ls?|le|al)( (g[eé]n[eé]ral|geral|complessivo))?|eindtotaal|(gesamt|zwischen)?(summe|ergebnis)|gesamt|sum|suma|soma|somme|итого|всего|合計|合计|总计|総計)\s*:?$/i;

interface Tally {
  /** NaN once the column has held anything but numbers. */
  sum: number;
  isAlwaysFilled: boolean;
}

/**
 * Gives a function that is shown each record in turn, and tells whether it plainly sums up those before it.
 * A label alone does not: "Total" is also a company.
 */
export function totalsFinder(decimal: DecimalMark | undefined): (record: readonly string[]) => boolean {
  const tallies: Tally[] = [];
  let seen = 0;
  const numberIn = (cell: string) =>
    (decimal !== 'comma' && Number(cell)) || (parseNumber(cell.trim(), decimal)?.value ?? Number.NaN);

  function addsUp(cell: string, index: number): boolean {
    const { sum = Number.NaN } = tallies[index] ?? {};
    // Each value above may have been rounded to cents.
    return (
      Math.abs(sum) > 0 && Math.abs(numberIn(cell) - sum) <= Math.min(0.005 * (seen + 1), Math.abs(sum) / 100)
    );
  }

  function isTotals(record: readonly string[]): boolean {
    const hasGap = tallies.some(({ isAlwaysFilled }, index) => isAlwaysFilled && !record[index]);
    if (totalsLabel.test(record.find(Boolean)?.trim() ?? '')) {
      return record.some(addsUp) || (hasGap && record.some((cell) => /\d/.test(cell)));
    }
    return hasGap && seen > 1 && record.every((cell, index) => !cell || addsUp(cell, index));
  }

  return (record) => {
    if (isTotals(record)) return true;
    seen++;
    record.forEach((cell, index) => {
      tallies[index] ??= { sum: 0, isAlwaysFilled: true };
      const tally = tallies[index];
      if (!cell) tally.isAlwaysFilled = false;
      else if (!Number.isNaN(tally.sum)) tally.sum += numberIn(cell);
    });
    return false;
  };
}
