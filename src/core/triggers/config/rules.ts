import type { ErrorObject } from 'ajv';
import { messageOf } from '../../errors.ts';
import { isObject, type JsonObject } from '../../json.ts';
import { didYouMean } from '../../suggest.ts';
import { parseDuration } from '../../time.ts';
import { scheduleOf } from '../sources/schedule.ts';
import { zoneOf } from '../sources/zone.ts';
import checkShape from './triggers.schema.json?validator';

export interface Problem {
  /** The keys that lead to the place in the file. */
  at: string[];
  /** Continues a sentence that starts with the place. It never repeats a value that may be a secret. */
  message: string;
  suggestion: string;
}

interface Kind {
  needs: string[];
  takes: string[];
}

const timing = ['cron', 'every', 'catchUp', 'catchUpLimit', 'payload'];
const command = ['cwd', 'env', 'timeoutMs', 'expectExitCode', 'captureChars'];
const hookSecrets = ['token', 'tokenEnv', 'secret', 'secretEnv'];

/** A field that no kind lists belongs to all of them. */
const sourceKinds: Record<string, Kind> = {
  schedule: { needs: ['sink'], takes: timing },
  webhook: { needs: ['sink'], takes: [...hookSecrets, 'maxBodyBytes', 'dedupeWindowMs'] },
  watch: { needs: ['sink', 'path'], takes: ['debounceMs', 'pollMs', 'ignore'] },
  procedure: { needs: ['command'], takes: [...command, ...timing] },
};

const sinkKinds: Record<string, Kind> = {
  workflow: { needs: ['workflow'], takes: ['instance', 'node', 'draft', 'timeoutMs'] },
  http: { needs: ['url'], takes: ['method', 'headers', 'headersEnv', 'timeoutMs'] },
  session: {
    needs: ['host'],
    takes: ['program', 'preset', 'prompt', 'policy', 'cwd', 'timeoutMs', 'captureChars'],
  },
  procedure: { needs: ['command'], takes: command },
};

const typeNames: Record<string, string> = {
  string: 'text',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping of names to values',
};

const problem = (at: string[], message: string, suggestion: string): Problem => ({ at, message, suggestion });

function typeAdvice(type: string, value: unknown, wanted = 'text'): string {
  if (value === null)
    return type === 'array' ? 'Add an entry, or write [].' : 'Give it a value, or remove it.';
  if (type === 'string' && wanted.startsWith('text')) return 'Put the value in quotes.';
  return /^(\d+|true|false)$/.test(String(value)) && typeof value === 'string'
    ? 'Remove the quotes.'
    : 'Change the value.';
}

function shapeProblem({ keyword, instancePath, params, parentSchema, data, message }: ErrorObject): Problem {
  const at = instancePath.split('/').slice(1);
  const wanted = parentSchema?.description;
  switch (keyword) {
    case 'additionalProperties': {
      const key = params.additionalProperty;
      const guess = didYouMean(key, Object.keys(parentSchema?.properties));
      return problem([...at, key], 'is not a known field', guess || 'Remove it, or check its indentation.');
    }
    case 'required':
      return problem(at, `needs "${params.missingProperty}"`, 'Add it.');
    case 'enum': {
      const guess = didYouMean(String(data), params.allowedValues);
      return problem(at, `must be one of ${params.allowedValues.join(', ')}`, guess || 'Choose one of them.');
    }
    case 'type':
      return problem(
        at,
        `must be ${wanted ?? typeNames[params.type]}`,
        typeAdvice(params.type, data, wanted),
      );
    default:
      return problem(at, wanted ? `must be ${wanted}` : String(message), 'Change the value.');
  }
}

function* kindProblems(item: JsonObject, at: string[], kinds: Record<string, Kind>): Generator<Problem> {
  const fieldsOf = ({ needs, takes }: Kind) => [...needs, ...takes];
  const kind = kinds[item.kind as string] as Kind;
  for (const key of kind.needs) {
    if (!(key in item)) yield problem(at, `needs "${key}", since its kind is ${item.kind}`, 'Add it.');
  }
  for (const key of Object.keys(item)) {
    const owners = Object.keys(kinds).filter((name) => fieldsOf(kinds[name] as Kind).includes(key));
    if (owners.length === 0 || owners.includes(item.kind as string)) continue;
    const advice = `It belongs to the kind ${owners.join(' or ')}.`;
    yield problem([...at, key], `does not apply to the kind ${item.kind}`, advice);
  }
}

function isTimezone(timezone: string): boolean {
  try {
    zoneOf(timezone);
    return true;
  } catch {
    return false;
  }
}

function* timingProblems(source: JsonObject, at: string[]): Generator<Problem> {
  const { cron, every, timezone } = source as Record<string, string | undefined>;
  if (cron && every !== undefined) yield problem([...at, 'every'], 'stands beside "cron"', 'Keep only one.');
  if (source.kind === 'schedule' && !cron && every === undefined) {
    yield problem(at, 'needs "cron" or "every"', 'Add cron: "0 9 * * *" or every: 6h.');
  }
  const isMisnamed = timezone !== undefined && !isTimezone(timezone);
  if (isMisnamed) {
    const guess = didYouMean(timezone, Intl.supportedValuesOf('timeZone'));
    yield problem([...at, 'timezone'], 'is not a time zone', guess || 'Use a name such as Europe/Berlin.');
  }
  if (every !== undefined && (parseDuration(every) ?? 0) < 1000) {
    yield problem([...at, 'every'], 'must be an interval of 1s or more', 'Write it as 30s, 5m, 6h or 2d.');
  }
  if (!cron) return;
  const advice = 'The five fields are minute, hour, day, month and weekday, as in "30 9 * * 1-5".';
  try {
    if (!/^(@\w+|\S+(\s+\S+){4})$/.test(cron.trim())) throw new Error('it does not have five fields');
    if (scheduleOf(isMisnamed ? { cron } : source)?.after(Date.now()) === undefined)
      throw new Error('no such day ever comes');
  } catch (error) {
    const cause = messageOf(error).replace(/^CronPattern: |\.$/g, '');
    yield problem([...at, 'cron'], `cannot be used: ${cause}`, advice);
  }
}

function* sinkProblems(sink: JsonObject, at: string[], source: JsonObject): Generator<Problem> {
  yield* kindProblems(sink, at, sinkKinds);
  if (sink.kind === 'session' && !sink.prompt && !source.prompt) {
    yield problem(at, 'needs "prompt", here or on its source', 'Add prompt: "Triage this: {{payload}}".');
  }
  for (const field of ['headers', 'headersEnv']) {
    for (const [name, value] of Object.entries(sink[field] ?? {})) {
      if (/^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~\x80-\xff]*$/.test(value)) continue;
      const advice = 'Use a name without spaces, and a value in ASCII on one line.';
      yield problem([...at, field, name], 'cannot be sent as a header', advice);
    }
  }
  if (typeof sink.url !== 'string') return;
  const url = URL.canParse(sink.url) ? new URL(sink.url) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    yield problem([...at, 'url'], 'must be an HTTP or HTTPS URL', 'Start it with https:// or http://.');
  } else if (url.username || url.password) {
    yield problem([...at, 'url'], 'holds a user name or password', 'Send an Authorization header instead.');
  }
}

function* sourceProblems(source: JsonObject, at: string[]): Generator<Problem> {
  yield* kindProblems(source, at, sourceKinds);
  yield* timingProblems(source, at);
  if (source.kind === 'webhook' && hookSecrets.filter((key) => key in source).length !== 1) {
    const advice = 'Add tokenEnv: NAME for a token, or secretEnv: NAME for a signature.';
    yield problem(at, `needs exactly one of ${hookSecrets.join(', ')}`, advice);
  }
  const { quietHours } = source;
  const padded = (time: unknown) => String(time).padStart(5, '0');
  if (isObject(quietHours) && padded(quietHours.from) === padded(quietHours.to)) {
    yield problem([...at, 'quietHours'], 'ends when it starts', 'For no runs at all, set enabled: false.');
  }
  for (const key of ['sink', 'onFailure', 'onSuccess']) {
    const sink = source[key];
    if (isObject(sink)) yield* sinkProblems(sink, [...at, key], source);
  }
}

/** Everything that keeps a parsed file from being used. */
export function problemsOf(document: unknown): Problem[] {
  const problems = checkShape(document) ? [] : (checkShape.errors ?? []).map(shapeProblem);
  if (!isObject(document) || !Array.isArray(document.sources)) return problems;

  // The remaining rules rely on a source's shape.
  const misshapen = new Set(problems.flatMap(({ at }) => (at[0] === 'sources' ? at[1] : [])));
  const ids = new Set<unknown>();
  for (const [index, source] of document.sources.entries()) {
    const at = ['sources', String(index)];
    if (misshapen.has(String(index))) continue;
    if (ids.has(source.id))
      problems.push(problem([...at, 'id'], `repeats "${source.id}"`, 'Give each source an id of its own.'));
    ids.add(source.id);
    problems.push(...sourceProblems(source, at));
  }
  return problems;
}
