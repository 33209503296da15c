import {
  defineCommand,
  type Effect,
  type Field,
  type Fields,
  type InputOf,
  type Noun,
  type Spec,
} from '../../../core/command.ts';
import { bodyFields, limitField } from '../../kit/fields.ts';

/** What a verb declares for itself. Its handler also gets the fields that the helper adds. */
type Declared<Own extends Fields, Added extends Fields, Out> = Pick<
  Spec<Own, InputOf<Added & Own>, Out>,
  'input' | 'load'
> &
  Partial<Omit<Spec, 'path' | 'effect' | 'input' | 'load'>>;

type Argument = { type: 'string'; positional: true; required: true; help: string };

interface ResourceNoun<Key extends string> extends Noun {
  singular: string;
  /** The key of the argument that names one. */
  key: Key;
  /** A name for examples, as it is typed in a shell. */
  sample: string;
  /** What names one besides its id. */
  namedBy?: string;
  complete?: Field['complete'];
  toolset: string;
}

/** Declares the verbs of a noun, so that the usual ones have the same effect, fields and wording everywhere. */
export function defineResource<const Key extends string>(resource: ResourceNoun<Key>) {
  const { singular, key, sample, namedBy = 'exact name', complete, toolset, ...noun } = resource;
  const help = `Id or ${namedBy} of the ${singular}`;
  const argument = { type: 'string', positional: true, required: true, complete, help } as Argument;
  const one = { [key]: argument } as Record<Key, Argument>;

  function verb<const Added extends Fields>(name: string, added: Added, usual: Partial<Spec>) {
    const examples = [`${noun.name} ${name}${key in added ? ` ${sample}` : ''}`];
    return <const Own extends Fields, Out>(own: Declared<Own, Added, Out>): Spec => {
      const input = { ...added, ...own.input };
      const spec = { path: [noun.name, name], examples, toolset, ...usual, ...own, input };
      return defineCommand(spec as unknown as Spec<Fields, InputOf<Fields>>);
    };
  }

  const custom =
    <const Added extends Fields>(added: Added) =>
    <const Own extends Fields, Out>(
      name: string,
      own: Declared<Own, Added, Out> & { effect: Effect; summary: string },
    ) =>
      verb(name, added, {})(own);

  const listing: Partial<Spec> = {
    aliases: ['ls'],
    summary: `List ${singular}s`,
    effect: 'read',
    fleet: true,
  };
  return {
    noun,
    list: verb('list', { limit: limitField }, listing),
    get: verb('get', one, { aliases: ['show'], summary: `Show a ${singular}`, effect: 'read' }),
    create: verb('create', {}, { summary: `Create a ${singular}`, effect: 'write' }),
    update: verb('update', one, { summary: `Change a ${singular}`, effect: 'write' }),
    delete: verb('delete', one, { aliases: ['rm'], summary: `Delete a ${singular}`, effect: 'destructive' }),
    /** Another verb, whose first argument names one of the resource. */
    onOne: custom(one),
    /** Another verb, which takes only its own fields. */
    other: custom({}),
  };
}

export const projectField = { type: 'string', help: 'Project id or name for what is created' } as const;
export const projectFilter = { type: 'string', help: 'Only in this project, by id or name' } as const;
export const destinationField = {
  type: 'string',
  required: true,
  alias: 'project',
  placeholder: 'PROJECT',
  help: 'Id or exact name of the project to move it to',
} as const;
/** Where the arguments cover the whole body, a tool call has no use for one. */
export const nameBodyFields = {
  file: { ...bodyFields.file, mcp: false },
  data: { ...bodyFields.data, mcp: false },
  set: { ...bodyFields.set, mcp: false },
} as const;
export const nameArgument = { type: 'string', positional: true, orFlag: true, help: 'Its name' } as const;
export const newNameField = { type: 'string', help: 'Its new name' } as const;
