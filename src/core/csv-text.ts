// Spreadsheets run a cell that starts with one of these. Text that already looks escaped is escaped once
// more, so that reading a cell back is never a guess.
const formulaStart = /^'*[=+\-@\t\r＝＋－＠]/;

export const escapeFormula = (text: string): string => (formulaStart.test(text) ? `'${text}` : text);

export const unescapeFormula = (text: string): string =>
  text.startsWith("'") && formulaStart.test(text) ? text.slice(1) : text;
