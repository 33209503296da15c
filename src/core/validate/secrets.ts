import { isObject } from '../json.ts';
import type { Path } from './rules.ts';

export interface Secret {
  /** From the value that was searched. */
  path: Path;
  /** In words, such as "a GitHub token". Never the secret itself. */
  kind: string;
}

const tokens: [kind: string, pattern: RegExp][] = [
  ['an AI provider key', /sk-(?:[\w-]{32,300})/],
  ['a Stripe key', /[sr]k_live_\w{20,300}/],
  ['a GitHub token', /gh[pousr]_\w{36}|github_pat_\w{40}/],
  ['a Slack token', /xox[abprs]-\d[\w-]{20,300}/],
  ['an AWS access key', /AKIA[A-Z0-9]{16}\b/],
  ['a Google API key', /AIza[\w-]{35}/],
  ['a JSON web token', /eyJ[\w-]{10,300}\.eyJ[\w-]{10,2000}\.[\w-]{20,300}/],
  ['a private key', /BEGIN [A-Z ]{0,12}PRIVATE KEY-----(?:\s|\\n){1,4}[\w+/]{40}/],
];
const anyToken = new RegExp(`\\b(?:${tokens.map(([, { source }]) => `(${source})`).join('|')})`, 'g');
const shortestToken = 20;
const shortestPassword = 8;

const secretName =
  /(?:^authorization|api[-_ ]?key|(?:^|access|auth|api|bearer|bot|private|security)[-_ ]?token|secret(?:[-_ ]?key)?|password)$/i;
const secretInUrl =
  /[?&](?:api[-_]?key|key|(?:access_)?token|(?:client_)?secret|password)=([\w.~-]{16,300})(?=&|$)/i;
const placeholder =
  /your|example|placeholder|replace|insert|enter|change|here|redacted|dummy|sample|x{4}|\*{3}|\.{3}|[<[{$]/i;

const looksReal = (value: string, least: number) =>
  value.length >= least &&
  /\d/.test(value) &&
  /[a-z]/i.test(value) &&
  !/\s/.test(value) &&
  !placeholder.test(value);

function kindOf(text: string, name: unknown): string | undefined {
  if (text.length >= shortestToken) {
    anyToken.lastIndex = 0;
    for (let match = anyToken.exec(text); match; match = anyToken.exec(text)) {
      const [token, ...groups] = match;
      if (/\d/.test(token) || token.startsWith('BEGIN')) {
        if (!/your|example|x{6}/i.test(token)) return tokens[groups.findIndex(Boolean)]?.[0];
      }
    }
    if (text.includes('?') && looksReal(secretInUrl.exec(text)?.[1] ?? '', 16)) return 'a key in a URL';
  }
  if (typeof name !== 'string' || !secretName.test(name)) return undefined;
  const value = text.replace(/^=?(?:(?:Bearer|Basic|Token) )?/i, '');
  if (/password$/i.test(name)) return looksReal(value, shortestPassword) ? 'a password' : undefined;
  return looksReal(value, 16) ? 'a key' : undefined;
}

/** Paths are put together on the way back, so that a search which finds nothing allocates nothing. */
function search(value: unknown, key: string | number, name: unknown, found: Secret[]): void {
  const before = found.length;
  if (typeof value === 'string') {
    const kind = kindOf(value, name);
    if (kind) found.push({ path: [], kind });
  } else searchMembers(value, found);
  for (let at = before; at < found.length; at++) {
    const secret = found[at] as Secret;
    secret.path = [key, ...secret.path];
  }
}

function searchMembers(value: unknown, found: Secret[]): void {
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) search(value[index], index, undefined, found);
  } else if (isObject(value)) {
    for (const key in value) {
      const item = value[key];
      const mayHoldOne =
        typeof item === 'string' ? item.length >= shortestPassword : typeof item === 'object';
      // Headers, query fields and assignments are pairs of a name and a value.
      if (mayHoldOne) search(item, key, key === 'value' ? value.name : key, found);
    }
  }
}

/** Finds the keys and passwords that are typed into a node's parameters, or into any other JSON value. */
export function findSecrets(parameters: unknown): Secret[] {
  const found: Secret[] = [];
  searchMembers(parameters, found);
  return found;
}
