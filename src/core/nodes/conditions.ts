import { isObject } from '../json.ts';
import type { Conditional, Conditions } from './types.ts';

function passes(test: string, target: unknown, value: unknown): boolean {
  const number = value as number;
  switch (test) {
    case 'eq':
      return value === target;
    case 'not':
      return value !== target;
    case 'gt':
      return number > Number(target);
    case 'gte':
      return number >= Number(target);
    case 'lt':
      return number < Number(target);
    case 'lte':
      return number <= Number(target);
    case 'between':
      return isObject(target) && number >= Number(target.from) && number <= Number(target.to);
    case 'exists':
      return value !== undefined && value !== null && value !== '';
    case 'includes':
    case 'startsWith':
    case 'endsWith':
      return typeof value === 'string' && value[test](String(target));
    case 'regex':
      return typeof value === 'string' && new RegExp(String(target)).test(value.slice(0, 1000));
    default:
      return false;
  }
}

/** Whether any of the conditions holds for a value, or for the items of a list. */
export function matches(conditions: readonly unknown[], value: unknown): boolean {
  if (conditions.includes(value)) return true;
  for (let at = 0; at < conditions.length; at++) {
    const condition = conditions[at];
    if (typeof condition === 'object' && isObject(condition) && isObject(condition._cnd)) {
      const [test, target] = Object.entries(condition._cnd)[0] ?? [''];
      // An object is compared as a present value that equals nothing.
      const holds = (item: unknown) =>
        passes(test, target, typeof item === 'object' && item ? Number.NaN : item);
      if (Array.isArray(value) ? (value.length > 0 ? value.every(holds) : test === 'not') : holds(value))
        return true;
    } else if (Array.isArray(value) && value.includes(condition)) return true;
  }
  return false;
}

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
