import { isObject } from '../json.ts';
import type { Conditional, Conditions } from './types.ts';

const signs: Record<string, string> = { eq: '=', not: '!=', gt: '>', gte: '>=', lt: '<', lte: '<=' };

function testText(key: string, values: unknown[]): string {
  const name = key === '@version' ? 'typeVersion' : key.replace(/^\//, '');
  const plain = values.filter((value) => !isObject(value)).map((value) => (value === '' ? '""' : value));
  const tests = values
    .flatMap((value) => (isObject(value) && isObject(value._cnd) ? Object.entries(value._cnd) : []))
    .map(([test, target]) => `${name}${signs[test] ?? ` ${test} `}${JSON.stringify(target)}`);
  return [...(plain.length > 0 ? [`${name}=${plain.join('|')}`] : []), ...tests].join(' or ');
}

/** Display conditions in words, such as `sendBody=true and not contentType=raw`, without the `settled` keys. */
export function conditionText({ show, hide }: Conditional, settled: readonly string[] = []): string {
  const texts = (conditions: Conditions = {}) =>
    Object.entries(conditions)
      .filter(([key]) => !settled.includes(key))
      .map(([key, values]) => testText(key, values));
  return [...texts(show), ...texts(hide).map((text) => `not ${text}`)].join(' and ');
}
