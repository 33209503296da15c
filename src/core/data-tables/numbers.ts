export type DecimalMark = 'point' | 'comma';

interface ParsedNumber {
  value: number;
  /** The decimal mark that the text shows, by using it or by grouping with the other one. */
  mark: DecimalMark | undefined;
  /** As in 1.234 and 1,234. `value` then takes the mark as the decimal one. */
  mayBeThousands: boolean;
  losesDigits: boolean;
}

const patterns = {
  point: /^([+-]?)(\d*|[1-9]\d{0,2}(?:[,\s'’]\d{3})+)(?:\.(\d+))?(e[+-]?\d+)?$/i,
  comma: /^([+-]?)(\d*|[1-9]\d{0,2}(?:[.\s'’]\d{3})+)(?:,(\d+))?(e[+-]?\d+)?$/i,
};

function parseWith(text: string, mark: DecimalMark): ParsedNumber | undefined {
  const [, sign, grouped = '', fraction, exponent = ''] = patterns[mark].exec(text) ?? [];
  if (!grouped && !fraction) return undefined;
  const whole = grouped.replace(/\D/g, '');
  const value = Number(`${sign}${whole}.${fraction ?? 0}${exponent}`);
  if (!Number.isFinite(value)) return undefined;
  const isLongInteger = !fraction && !exponent && !Number.isSafeInteger(value);
  return {
    value,
    mark: /[.,]/.test(text) ? mark : undefined,
    mayBeThousands: false,
    losesDigits: isLongInteger && String(Math.abs(value)) !== whole,
  };
}

/** A number as people and spreadsheets write it; undefined for any other text. */
export function parseNumber(text: string, mark?: DecimalMark): ParsedNumber | undefined {
  if (mark) return parseWith(text, mark);
  if (!/^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(text)) return parseWith(text, 'point') ?? parseWith(text, 'comma');
  const asDecimal = parseWith(text, text.includes('.') ? 'point' : 'comma') as ParsedNumber;
  return { ...asDecimal, mayBeThousands: true };
}
