import type { Context } from './context.ts';
import type { Column, Screen } from './view.ts';

export const effects = ['read', 'write', 'destructive'] as const;
export type Effect = (typeof effects)[number];

export const exceeds = (effect: Effect, limit: Effect): boolean =>
  effects.indexOf(effect) > effects.indexOf(limit);

interface FieldValues {
  string: string;
  boolean: boolean;
  integer: number;
  /** Typed as `30s` or `2h`; the handler gets milliseconds. */
  duration: number;
  /** A repeatable flag, or the remaining positional arguments. */
  list: string[];
  /** JSON text. Callers that hold a value, such as MCP, may pass the value itself. */
  json: string;
}

/** One argument or flag. Its key is camelCase; the flag is the key in kebab-case. */
export interface Field {
  type: keyof FieldValues;
  help: string;
  required?: true;
  positional?: true;
  /** A positional that may also be given as its flag. */
  orFlag?: true;
  short?: string;
  /** Another long spelling of the flag, without its dashes. */
  alias?: string;
  /** The word that stands for the value in help, such as `FILE`. */
  placeholder?: string;
  choices?: readonly string[];
  /** As a user would type it. A boolean that defaults to true is offered as `--no-<flag>`. */
  default?: string | number | boolean;
  /** The least integer, or number of milliseconds, allowed; 0 unless given. */
  min?: number;
  /** A list whose values are also split at commas. */
  commas?: true;
  /** The value names local files. Dispatch applies the path rules to it before the handler runs. */
  path?: 'read' | 'write';
  /** Where shell completion finds values, apart from `choices` and `path`. */
  complete?: 'instance' | 'workflow' | 'tag' | 'credential' | 'table' | 'template' | 'trigger';
  /** Giving this field lifts the call to at least this effect... */
  raises?: Effect;
  /** ...unless its value is one of these, in any letter case. */
  raisesUnless?: readonly string[];
  /** Giving this field makes the call one for people only. */
  peopleOnly?: true;
  /** False keeps the field out of the MCP tool. */
  mcp?: false;
}

export type Fields = Readonly<Record<string, Field>>;

type Value<F extends Field> = F extends { type: 'string'; choices: readonly (infer Choice)[] }
  ? Choice
  : FieldValues[F['type']];

/** What a handler receives for a set of fields. */
export type InputOf<F extends Fields> = {
  -readonly [K in keyof F]: F[K] extends { required: true } | { default: string | number | boolean }
    ? Value<F[K]>
    : Value<F[K]> | undefined;
};

export type RawInput = Readonly<Record<string, unknown>>;

/** A stream is gathered into an array before it reaches a view; a live one comes as arrays of one. */
type Gathered<Out, Result = Awaited<Out>> = Result extends AsyncIterable<infer Item> ? Item[] : Result;
type Row<Out, Result = Gathered<Out>> = Result extends readonly (infer Item)[] ? Item : Result;

/** The lazily loaded half of a command. It returns data, and never prints it. */
export interface Handler<In = never, Out = unknown> {
  /** A list may be an AsyncIterable, which is written as it arrives. */
  run: (input: In, ctx: Context) => Out;
  /** The result as people read it. Its strings are already free of control characters. */
  view?(result: Gathered<NoInfer<Out>>, screen: Screen): string;
  /** A file's text that takes the view's place, and reaches a pipe as it is. */
  document?(result: Awaited<NoInfer<Out>>): string | undefined;
  /** The default columns of `table` and `csv` output. */
  columns?: readonly Column<Row<NoInfer<Out>>>[];
  /** What `-o id` prints, where that is not the `id` field. */
  idOf?(row: Row<NoInfer<Out>>): string | string[] | null | undefined;
  /** Makes JSON the default format: always, or where the output is not a terminal. */
  prefersJson?: 'always' | 'piped';
  /** Shown on a terminal in place of an empty table. */
  empty?: string;
  /** One function for each of the spec's `formats`. */
  formats?: Record<string, { render(result: Gathered<NoInfer<Out>>): string }['render']>;
}

export interface Spec<F extends Fields = Fields, In = never, Out = unknown> {
  path: readonly [noun: string, verb?: string];
  /** Other spellings of the last word of the path. */
  aliases?: readonly string[];
  summary: string;
  /** What the summary leaves out, for help and the reference. */
  details?: string;
  /** Command lines without the leading `n8nctl`. A test parses each one. */
  examples: readonly [string, ...string[]];
  effect: Effect;
  /** Denied to agents and absent from MCP. */
  peopleOnly?: true;
  /** The MCP toolset that offers this command; false for none. */
  toolset: string | false;
  /** Talks to no instance, so `--instance` means nothing to it. */
  local?: true;
  /** Returns a list, and takes `--all-instances` to run on every instance at once. */
  fleet?: true;
  /** Runs until stopped: each row and message is written at once. */
  live?: true;
  /** Left out of help, completion and the reference. */
  hidden?: true;
  /** Values of `--output` that only this command has. */
  formats?: readonly string[];
  input: F;
  load(): Promise<Handler<In, Out>>;
}

export interface Noun {
  name: string;
  aliases?: readonly string[];
  summary: string;
}

export interface CommandTree {
  nouns: readonly Noun[];
  commands: readonly Spec[];
}

const allInstances = { type: 'boolean', help: 'Ask every registered instance' } as const;

/** Checks, at compile time, that the handler needs no input that the fields do not give. */
export function defineCommand<const F extends Fields, Out>(spec: Spec<F, InputOf<F>, Out>): Spec {
  return (spec.fleet ? { ...spec, input: { ...spec.input, allInstances } } : spec) as Spec;
}

/** Types a handler that shares its file with others. */
export const defineHandler = <In, Out>(handler: Handler<In, Out>): Handler<In, Out> => handler;

export const commandName = (spec: Spec): string => spec.path.join(' ');

export function flagName(key: string, field: Field): string {
  const kebab = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return field.default === true ? `--no-${kebab}` : `--${kebab}`;
}

export const placeholderOf = (key: string, field: Field): string =>
  field.placeholder ?? key.replace(/[A-Z]/g, '_$&').toUpperCase();

/** The field as the user knows it: `--wait-timeout` or `WORKFLOW`. */
export const fieldLabel = (key: string, field: Field): string =>
  field.positional ? placeholderOf(key, field) : flagName(key, field);

/** Whether the caller set the field to something other than its resting value. */
export function isGiven(field: Field, value: unknown): boolean {
  if (value === undefined || value === null) return false;
  return field.type === 'boolean' ? value !== (field.default ?? false) : true;
}

/** The effect of one call, `--dry-run` aside. */
export function effectOf(spec: Spec, input: RawInput): Effect {
  let effect = spec.effect;
  for (const [key, field] of Object.entries(spec.input)) {
    if (!field.raises || !exceeds(field.raises, effect) || !isGiven(field, input[key])) continue;
    const value = String(input[key]).toLowerCase();
    if (!field.raisesUnless?.some((exempt) => exempt.toLowerCase() === value)) effect = field.raises;
  }
  return effect;
}

export const isPeopleOnly = (spec: Spec, input: RawInput): boolean =>
  spec.peopleOnly ??
  Object.entries(spec.input).some(([key, field]) => field.peopleOnly && isGiven(field, input[key]));
