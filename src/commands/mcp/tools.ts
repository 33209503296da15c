import { dirname } from 'node:path';
import type { Tool } from '@modelcontextprotocol/server';
import {
  commandName,
  defineHandler,
  type Effect,
  exceeds,
  type Field,
  type Fields,
  type Spec,
} from '../../core/command.ts';
import type { Session } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { toolName } from '../../guard/tools.ts';
import { globalFields } from '../kit/fields.ts';
import type { Offer } from './spec.ts';
import { withArgumentNames } from './wording.ts';

/** A command as one server offers it. */
export interface OfferedTool {
  name: string;
  spec: Spec;
  /** The only arguments that a call may give. */
  fields: Fields;
  /** The most that those arguments can make it do. */
  effect: Effect;
}

interface Limits {
  effect: Effect;
  files: readonly NonNullable<Field['path']>[];
}

// Brief, since the server's instructions explain these once, in place of every tool.
export const callFields = {
  instance: { ...globalFields.instance, help: 'Instance alias' },
  dryRun: { type: 'boolean', help: '' },
} as const;
const columnsField = { type: 'list', commas: true, help: 'Fields of each row; * for all' } as const;

function limitsOf({ readOnly, allowDestructive }: Offer, cwd: string): Limits {
  if (readOnly && allowDestructive) {
    throw new CliError(
      'usage',
      '--read-only and --allow-destructive contradict each other.',
      'Use one of them.',
    );
  }
  // Desktop apps start a server in the root folder, which would put every file inside the working folder.
  const isRoot = dirname(cwd) === cwd;
  return {
    effect: readOnly ? 'read' : allowDestructive ? 'destructive' : 'write',
    files: isRoot ? [] : readOnly ? ['read'] : ['read', 'write'],
  };
}

/** `--write` saves over the files that the other arguments name. */
const fileAccessOf = (key: string, field: Field) => (key === 'write' ? 'write' : field.path);

/** The field as far as the limits allow it; undefined where they leave nothing of it. */
function withinLimits(key: string, field: Field, limits: Limits): Field | undefined {
  if (field.mcp === false || field.peopleOnly) return undefined;
  const access = fileAccessOf(key, field);
  if (access && !limits.files.includes(access)) return undefined;
  if (!field.raises || !exceeds(field.raises, limits.effect)) return field;
  return field.raisesUnless && { ...field, raises: undefined, choices: field.raisesUnless };
}

function offerTool(spec: Spec, limits: Limits): OfferedTool | undefined {
  if (spec.peopleOnly || spec.live || exceeds(spec.effect, limits.effect)) return undefined;
  const fields: Record<string, Field> = {};
  let { effect } = spec;
  for (const [key, declared] of Object.entries(spec.input)) {
    const field = withinLimits(key, declared, limits);
    if (!field) {
      // A default would still be used, out of the caller's sight.
      if (declared.required || (declared.path && declared.default)) return undefined;
      continue;
    }
    // Errors name a positional argument by its placeholder.
    fields[key] = field.positional ? { ...field, placeholder: key } : field;
    if (field.raises && exceeds(field.raises, effect)) effect = field.raises;
  }
  const tool = { name: toolName(spec), spec, fields, effect };
  if (!spec.local) fields.instance = callFields.instance;
  if (!onlyReads(tool)) fields.dryRun = callFields.dryRun;
  if (takesColumns(spec)) fields.columns = columnsField;
  return tool;
}

export const takesColumns = ({ path }: Spec): boolean => path[1] === 'list';

/** MCP's sense of it, which local files count towards. */
const onlyReads = ({ effect, fields }: OfferedTool): boolean =>
  effect === 'read' && !Object.entries(fields).some(([key, field]) => fileAccessOf(key, field) === 'write');

const toolsetsOf = (offer: Offer) => ['core', ...(offer.toolsets ?? [])];

export function offeredTools(offer: Offer, { tree, cwd }: Pick<Session, 'tree' | 'cwd'>): OfferedTool[] {
  const limits = limitsOf(offer, cwd);
  const toolsets = toolsetsOf(offer);
  return tree.commands
    .filter(({ toolset }) => toolset && (toolsets.includes(toolset) || toolsets.includes('all')))
    .flatMap((spec) => offerTool(spec, limits) ?? []);
}

/** What to tell an agent that calls a command which this server does not offer. Undefined for other names. */
export function whyWithheld(name: string, offer: Offer, session: Pick<Session, 'tree' | 'cwd'>) {
  const spec = session.tree.commands.find((candidate) => toolName(candidate) === name);
  if (!spec) return undefined;
  const widest = { toolsets: ['all'], readOnly: false, allowDestructive: true };
  if (!offeredTools(widest, session).some((tool) => tool.name === name))
    return `Ask the user to run \`n8nctl ${commandName(spec)}\` in a terminal.`;
  const isInToolsets = toolsetsOf(offer).some((toolset) => toolset === spec.toolset || toolset === 'all');
  const needs = [
    !isInToolsets && `with --toolsets ${spec.toolset}`,
    offer.readOnly && spec.effect !== 'read' && 'without --read-only',
    !offer.allowDestructive && spec.effect === 'destructive' && 'with --allow-destructive',
  ].filter(Boolean);
  const how = needs.join(' and ') || 'without --read-only';
  return `It is offered only if the user starts this server ${how}.`;
}

function valueSchema(field: Field) {
  const text = { type: 'string', ...(field.choices && { enum: [...field.choices] }) };
  const schemas = {
    string: text,
    duration: text,
    boolean: { type: 'boolean' },
    integer: { type: 'integer' },
    list: { type: 'array', items: text },
    // Any JSON value. Some model APIs refuse a list of types.
    json: {},
  };
  return schemas[field.type];
}

function propertyOf(field: Field, fields: Fields) {
  const help = withArgumentNames(field.help, fields);
  const form = /[=:]/.test(field.placeholder ?? '') ? `, as ${field.placeholder}` : '';
  // The help of a field that is on by default describes its --no- flag.
  const description = field.default === true ? `If false: ${help}` : help + form;
  return {
    ...valueSchema(field),
    ...(description && { description }),
    ...(field.default !== undefined && { default: field.default }),
  };
}

/** The tool as `tools/list` gives it. Hints that equal MCP's defaults, or have no meaning, are left out. */
export function definitionOf(tool: OfferedTool): Tool {
  const { name, spec, fields, effect } = tool;
  const entries = Object.entries(fields);
  const required = entries.filter(([, field]) => field.required).map(([key]) => key);
  return {
    name,
    description: withArgumentNames(spec.summary, fields),
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(entries.map(([key, field]) => [key, propertyOf(field, fields)])),
      ...(required.length > 0 && { required }),
    },
    annotations: {
      readOnlyHint: onlyReads(tool),
      ...(!onlyReads(tool) && { destructiveHint: effect === 'destructive' }),
      // By default, Codex runs a write unasked if it is marked as closed.
      ...(spec.local && effect === 'read' && { openWorldHint: false }),
    },
  };
}

export const list = defineHandler({
  run: (offer: Offer, ctx) =>
    offeredTools(offer, ctx).map((tool) => ({
      ...definitionOf(tool),
      toolset: tool.spec.toolset,
      effect: tool.effect,
    })),
  columns: [{ key: 'name' }, { key: 'toolset' }, { key: 'effect' }, { key: 'description' }],
  idOf: ({ name }) => name,
});
