import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const read = (name) =>
  readFileSync(join(import.meta.dirname, '../fixtures', name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Model-labelled shell lines. `allow` means that the guard has no opinion. */
export const everydayCases = read('guard-cases.jsonl');
export const allCases = [...everydayCases, ...read('guard-more-cases.jsonl')];
